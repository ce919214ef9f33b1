#include "common/key_range.h"

basalt_key_range basalt_key_range_intersect(basalt_key_range a, basalt_key_range b) {
    if (basalt_slice_compare(b.low, a.low) > 0) a.low = b.low;
    if (b.high.size > 0 && (a.high.size == 0 || basalt_slice_compare(b.high, a.high) < 0)) a.high = b.high;
    return a;
}

basalt_key_range basalt_key_range_of_prefix(basalt_arena *arena, basalt_slice prefix) {
    size_t size = prefix.size;
    while (size > 0 && prefix.data[size - 1] == 0xFF) {
        size--;
    }
    if (size == 0) return (basalt_key_range){.low = prefix};
    uint8_t *high = memcpy(basalt_arena_alloc(arena, size), prefix.data, size);
    high[size - 1]++;
    return (basalt_key_range){prefix, {high, size}};
}

basalt_slice basalt_key_successor(basalt_arena *arena, basalt_slice key) {
    return basalt_slice_of(basalt_arena_text(arena, key), key.size + 1);
}

basalt_key_range basalt_key_range_of_scan(basalt_arena *arena, basalt_slice start, bool include_start,
                                          basalt_slice stop, bool include_stop, bool reversed) {
    basalt_key_range range = {reversed ? stop : start, reversed ? start : stop};
    bool include_low = reversed ? include_stop : include_start;
    bool include_high = reversed ? include_start : include_stop;
    if (range.low.size > 0 && !include_low) range.low = basalt_key_successor(arena, range.low);
    if (range.high.size > 0 && include_high) range.high = basalt_key_successor(arena, range.high);
    return range;
}
