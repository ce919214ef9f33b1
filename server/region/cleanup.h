/* cleanup.h: the region's rules, in the form in which flushes and merges are handed them. */
#ifndef BASALT_SERVER_REGION_CLEANUP_H
#define BASALT_SERVER_REGION_CLEANUP_H

#include "server/region/sources.h"
#include "server/region/state.h"
#include "server/storage/compaction.h"

typedef struct {
    bool has_oldest_run;
    bool rewrites_all;
    uint64_t purge_through;
} cleanup_scope;

typedef struct {
    compaction_job job;
    cleanup_scope scope;
    basalt_arena arena;
    rules rules; /* For a family. */

    const index_schema *index; /* For an index. */
    uint32_t salt_bytes;
    merge *entries;
    bool is_on_entry;
    basalt_held_bytes entry_qualifier;
    read_context context;
    source_set indexed_family;
    basalt_buffer indexed_row;
} cleanup;

/* Prepares `job` for one store of `v`, which is borrowed. */
void cleanup_open(cleanup *c, region *r, const view *v, size_t store, cleanup_scope scope);

/* Returns whether an unsettled row may have changed. */
bool cleanup_close(cleanup *c);

#endif
