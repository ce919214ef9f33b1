/* tracker.h: the censuses of one region, and the instant that they share. One thread at a time: see
 * registry.h. */
#ifndef BASALT_SERVER_PAGING_TRACKER_H
#define BASALT_SERVER_PAGING_TRACKER_H

#include "server/paging/census_advance.h"

typedef struct tracker {
    uint64_t region_id; /* First, as the registry's key. */
    region *region;
    memory_budget *memory;
    TAILQ_HEAD(, census) censuses; /* The longest unused first. */
    size_t census_count;

    instant at;   /* Its view is NULL until the region is followed. */
    advance step; /* Under way while `step.to.view` is set. */
    basalt_buffer noted;
    basalt_slice *rows;
    size_t row_capacity;

    /* The keeper's. */
    uint64_t notes_since_saved;
    bool has_unsaved_counts;
    bool is_behind; /* Some segments wait to be counted. */
    uint64_t tended_sequence;
    uint64_t saved_flush;
    int64_t saved_ns;
    table_schema *kept_for; /* A reference to the schema whose kept counts it has. */

    /* The registry's. */
    TAILQ_ENTRY(tracker) link;
    uint64_t turn; /* It is free when this has reached `next_turn`. */
    uint64_t next_turn;
} tracker;

tracker *tracker_new(region *r, memory_budget *memory);
void tracker_free(tracker *t);

/* Brings every census to an instant taken during this call, following the region first if need be.
 * When the effort runs out the work is kept, but no census may be used until a later call has succeeded. */
basalt_status tracker_advance(tracker *t, effort *work, basalt_error *err);

/* Only ends the step that is under way, if any. With `gives_up`, by marking segments stale. */
basalt_status tracker_finish_step(tracker *t, bool gives_up, effort *work, basalt_error *err);

/* Starts from a past instant, whose view it takes over. `noted` must hold the rows written since. */
basalt_status tracker_resume(tracker *t, instant from, basalt_error *err);

/* NULL if it has none. Counts as a use. */
census *tracker_find(tracker *t, basalt_slice identity, int64_t now_ns);

/* Not during a step. May drop the census that is longest unused. */
basalt_status tracker_add(tracker *t, basalt_slice identity, int64_t now_ns, census **out, basalt_error *err);
void tracker_drop(tracker *t, census *c);
void tracker_drop_all(tracker *t);

/* Of those that are not kept, or NULL. */
census *tracker_longest_unused(const tracker *t);

/* Changes with any setting that decides which rows count. */
uint64_t tracker_rules_fingerprint(const table_schema *schema);

#endif
