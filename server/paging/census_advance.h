/* census_advance.h: carries a census from one instant to a later one. A blind write cannot know whether it
 * adds a row, so each written row is read at both, and the difference is counted. */
#ifndef BASALT_SERVER_PAGING_CENSUS_ADVANCE_H
#define BASALT_SERVER_PAGING_CENSUS_ADVANCE_H

#include "server/paging/census.h"

typedef struct {
    region *region;
    instant from;
    instant to;
    const basalt_slice *rows; /* Those written between the two, in order and distinct. */
    size_t row_count;
    bool gives_up; /* Marks their segments stale instead of reading them. */
} advance;

/* Goes on from `notes_applied`. Fails only when the effort is spent: a row that cannot be read makes its
 * segment stale, and the recount then reports why. */
basalt_status census_advance(census *c, const advance *step, effort *work, basalt_error *err);

#endif
