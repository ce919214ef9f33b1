/* lookup.h: finds all of a table's regions: by a scan of hbase:meta or, for hbase:meta itself and the master,
 * by asking the registry. A zeroed look-up is idle. */
#ifndef BASALT_CLIENT_LOOKUP_H
#define BASALT_CLIENT_LOOKUP_H

#include "client/lib/call.h"

typedef struct {
    basalt_call *call; /* NULL while idle. */
    basalt_scanner *scanner;
    basalt_region_map map;
} basalt_lookup;

void basalt_lookup_start(basalt_lookup *lookup, basalt_table *table);

/* BASALT_WOULD_BLOCK until it has ended. On BASALT_OK, `lookup->map` is complete. */
basalt_status basalt_lookup_poll(basalt_lookup *lookup, basalt_table *table, basalt_error *err);

/* Makes it idle, and frees the map. */
void basalt_lookup_stop(basalt_lookup *lookup);

/* A fresh map of the table, whatever its state, for the caller to free. Waits. */
basalt_status basalt_lookup_now(basalt_table *table, basalt_region_map *map, basalt_error *err);

#endif
