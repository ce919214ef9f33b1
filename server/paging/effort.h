/* effort.h: how much work a caller will put into counting, in units of about one row scanned. */
#ifndef BASALT_SERVER_PAGING_EFFORT_H
#define BASALT_SERVER_PAGING_EFFORT_H

#include <stdatomic.h>

#include "common/error.h"
#include "server/runtime/timing.h"

enum {
    EFFORT_PER_LOOKUP = 24
};

typedef struct {
    bool may_block;
    int64_t left;
    int64_t deadline_ns;         /* Or 0. */
    const atomic_bool *stopping; /* Or NULL. */
} effort;

/* Asked between steps whose work is kept. BASALT_WOULD_BLOCK once the effort is spent. */
static inline basalt_status effort_check(const effort *work, basalt_error *err) {
    if (work->left <= 0) return basalt_fail(err, BASALT_WOULD_BLOCK, "there is more to count");
    if (work->stopping != NULL && *work->stopping)
        return basalt_fail(err, BASALT_NOT_SERVING, "the server is stopping");
    if (work->deadline_ns == 0 || timing_now_ns() < work->deadline_ns) return BASALT_OK;
    return basalt_fail(err, BASALT_TIMEOUT, "the rows are still being counted; a retry goes on from here");
}

#endif
