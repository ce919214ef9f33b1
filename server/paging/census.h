/* census.h: how many of a region's rows a shape counts, segment by segment, as of one instant.
 * It is a cache: a segment is either exact or known to need counting. One thread at a time. */
#ifndef BASALT_SERVER_PAGING_CENSUS_H
#define BASALT_SERVER_PAGING_CENSUS_H

#include <sys/queue.h>

#include "server/paging/segment_tree.h"
#include "server/paging/walker.h"

typedef struct census {
    shape shape;
    basalt_arena arena;
    segment_tree segments;

    /* Its keeper's. */
    TAILQ_ENTRY(census) link;
    int64_t last_used_ns;
    size_t notes_applied;
    bool is_kept;
    bool has_failed; /* So it is not counted in the background again before its next use. */
} census;

basalt_status census_new(basalt_slice identity, memory_budget *memory, census **out, basalt_error *err);
void census_free(census *c);
size_t census_bytes(const census *c);

/* The rows or entries at which a segment is cut. */
uint32_t census_segment_size(const census *c);

/* Whether every segment that touches the range is exact at that time. */
bool census_is_ready(const census *c, basalt_key_range range, int64_t now_ms);

/* Makes it so, reading through `w`, which is attached to the census's instant. With `asked_only`, leaves
 * alone what no query has asked for. When the effort runs out the work done is kept, and `resume_from`, if
 * given, says where it stopped. */
basalt_status census_count(census *c, walker *w, basalt_key_range range, bool asked_only,
                           basalt_buffer *resume_from, basalt_error *err);

/* Counts a row in, as surveyed. The caller then calls segment_changed(). */
void census_add_row(census *c, segment *s, const row_survey *row);

/* Takes out the rows that had ended by `now_ms`, and says whether there were any. */
bool census_expire(segment *s, int64_t now_ms);

/* Joins a segment that has just lost its last row to an empty one before it. `s` may be gone afterwards. */
void census_join_if_empty(census *c, segment *s);

void census_mark_stale(census *c, segment *s);
void census_mark_unsettled_stale(census *c);

/* For when any row may have changed. */
void census_forget_counts(census *c);

#endif
