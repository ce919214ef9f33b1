#include "client/lib/scan_route.h"

/* Replaces a bound by `key` if that is tighter. `inward` is 1 for a low bound and -1 for a high one. */
static void tighten(ProtobufCBinaryData *bound, protobuf_c_boolean *included, basalt_slice key, int inward) {
    if (key.size == 0) return;
    int order = bound->len == 0 ? 1 : inward * basalt_slice_compare(key, basalt_slice_of_bytes(*bound));
    bool key_is_included = inward > 0;
    if (order < 0 || (order == 0 && key_is_included)) return;
    *bound = basalt_bytes_of(key);
    *included = key_is_included;
}

void basalt_scan_route_init(basalt_scan_route *route, basalt_arena *arena, Pb__Scan *scan,
                            basalt_slice prefix) {
    *route = (basalt_scan_route){.scan = scan};
    basalt_key_range keys = basalt_key_range_of_prefix(arena, basalt_arena_copy(arena, prefix));
    int direction = scan->reversed ? -1 : 1;
    tighten(&scan->start_row, &scan->include_start_row, scan->reversed ? keys.high : keys.low, direction);
    tighten(&scan->stop_row, &scan->include_stop_row, scan->reversed ? keys.low : keys.high, -direction);
}

void basalt_scan_route_free(basalt_scan_route *route) {
    basalt_buffer_free(&route->start_row);
    basalt_buffer_free(&route->region_exit);
}

basalt_place basalt_scan_route_place(const basalt_scan_route *route) {
    const Pb__Scan *scan = route->scan;
    return (basalt_place){
        .row = basalt_slice_of_bytes(scan->start_row),
        .just_before = scan->reversed && (scan->start_row.len == 0 || !scan->include_start_row),
    };
}

void basalt_scan_route_move(basalt_scan_route *route, basalt_slice row, bool included) {
    route->scan->start_row = basalt_bytes_of(basalt_buffer_set(&route->start_row, row));
    route->scan->include_start_row = included;
}

void basalt_scan_route_enter(basalt_scan_route *route, const basalt_region *region) {
    basalt_buffer_set(&route->region_exit, route->scan->reversed ? region->keys.low : region->keys.high);
}

static bool stops_within(const Pb__Scan *scan, basalt_slice edge) {
    if (scan->stop_row.len == 0) return false;
    int order = basalt_slice_compare(basalt_slice_of_bytes(scan->stop_row), edge);
    if (scan->reversed) return order >= 0;
    return order < 0 || (order == 0 && !scan->include_stop_row);
}

bool basalt_scan_route_leave(basalt_scan_route *route) {
    basalt_slice edge = basalt_buffer_slice(&route->region_exit);
    if (edge.size == 0 || stops_within(route->scan, edge)) return false;
    basalt_scan_route_move(route, edge, !route->scan->reversed);
    return true;
}
