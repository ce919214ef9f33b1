/* markers.h: what delete markers hide. A part of the rules; only rules.c and history.c use it. */
#ifndef BASALT_SERVER_REGION_MARKERS_H
#define BASALT_SERVER_REGION_MARKERS_H

#include "server/region/rules.h"

#define RULES_NO_MARK ((rules_mark){.timestamp = -1})

static inline rules_mark rules_mark_of(const stored_cell *cell) {
    return (rules_mark){cell->timestamp, cell->sequence, cell->type, cell->stamped};
}

static inline void rules_count_waste(rules *r, uint64_t sequence) {
    if (sequence > r->options.flushed_sequence) {
        r->wasted.in_memory++;
    } else {
        r->wasted.in_files++;
    }
}

void rules_marks_add(rules_marks *marks, basalt_arena *arena, rules_mark mark);

/* Whether a marker at this timestamp hides anything, for this read or cleanup. */
bool marker_applies(const rules *r, int64_t timestamp);

/* Whether cleanup may drop a marker, having dropped what it hides. */
bool marker_is_spent(const rules *r, const stored_cell *marker);

/* Reads the family markers with which a row starts, and leaves the merge after them. A read takes only the
 * newest few, and `unread_family_marker` is then the first of the rest. */
void markers_read_family(rules *r);

/* Goes back for the family markers that could hide the current put, and returns to it. */
void markers_read_family_for(rules *r, const stored_cell *put);

/* The marker that hides this put, or NULL. A column or family marker is preferred, since it hides more. */
const rules_mark *markers_hiding(const rules *r, const stored_cell *put);

#endif
