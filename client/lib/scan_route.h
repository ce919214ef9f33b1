/* scan_route.h: the keys that a scan has yet to cover, as it goes from region to region. */
#ifndef BASALT_CLIENT_SCAN_ROUTE_H
#define BASALT_CLIENT_SCAN_ROUTE_H

#include "client/lib/region_map.h"
#include "proto/client.pb-c.h"

typedef struct {
    Pb__Scan *scan; /* Its start row moves on. */
    basalt_buffer start_row;
    basalt_buffer region_exit; /* The edge by which the scan will leave the region that it is in. */
} basalt_scan_route;

/* Narrows the bounds of `scan` to `prefix`. */
void basalt_scan_route_init(basalt_scan_route *route, basalt_arena *arena, Pb__Scan *scan,
                            basalt_slice prefix);
void basalt_scan_route_free(basalt_scan_route *route);

basalt_place basalt_scan_route_place(const basalt_scan_route *route);
void basalt_scan_route_move(basalt_scan_route *route, basalt_slice row, bool included);
void basalt_scan_route_enter(basalt_scan_route *route, const basalt_region *region);

/* Moves past the region last entered. False if the scan ends there. */
bool basalt_scan_route_leave(basalt_scan_route *route);

#endif
