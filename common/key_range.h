/* key_range.h: half-open ranges of row keys. An empty bound is no bound, for no row key is empty. */
#ifndef BASALT_COMMON_KEY_RANGE_H
#define BASALT_COMMON_KEY_RANGE_H

#include "common/arena.h"

typedef struct {
    basalt_slice low;  /* Included. */
    basalt_slice high; /* Excluded. */
} basalt_key_range;

static inline bool basalt_key_range_contains(basalt_key_range range, basalt_slice key) {
    if (basalt_slice_compare(key, range.low) < 0) return false;
    return range.high.size == 0 || basalt_slice_compare(key, range.high) < 0;
}

static inline bool basalt_key_range_is_empty(basalt_key_range range) {
    return range.high.size > 0 && basalt_slice_compare(range.low, range.high) >= 0;
}

basalt_key_range basalt_key_range_intersect(basalt_key_range a, basalt_key_range b);

/* The keys that start with `prefix`. The low bound is `prefix` itself; the high one lives in `arena`. */
basalt_key_range basalt_key_range_of_prefix(basalt_arena *arena, basalt_slice prefix);

/* The least key above `key`: itself and a zero byte. */
basalt_slice basalt_key_successor(basalt_arena *arena, basalt_slice key);

/* The keys that a scan covers. When it is reversed, `start` is the high end. */
basalt_key_range basalt_key_range_of_scan(basalt_arena *arena, basalt_slice start, bool include_start,
                                          basalt_slice stop, bool include_stop, bool reversed);

#endif
