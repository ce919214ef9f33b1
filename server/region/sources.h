/* sources.h: cursors on the memtables and runs of one store, and their merge. */
#ifndef BASALT_SERVER_REGION_SOURCES_H
#define BASALT_SERVER_REGION_SOURCES_H

#include "common/arena.h"
#include "server/region/view.h"
#include "server/storage/merge.h"

typedef struct {
    union {
        cursor base;
        memtable_cursor in_memory;
        run_cursor in_run;
    };
    bool is_run;
    int64_t max_timestamp_from_here; /* Of this source and all older ones. */
} source;

typedef struct {
    merge cells;
    source *all; /* Newest first. */
    size_t count;
    size_t tried; /* By the search for one row. */
    bool has_markers;
} source_set;

/* Borrows the store. Leaves out the runs that hold nothing as new as `from_timestamp`. */
void sources_open(source_set *set, const store_view *store, uint64_t read_point, int64_t from_timestamp,
                  read_context *context, basalt_arena *arena);
void sources_close(source_set *set);

/* Starts a scan: see merge_seek_row(). */
void sources_seek(source_set *set, basalt_slice row, bool reversed);

/* A search for one row takes in the sources one at a time, newest first, so that it can stop early. */
void sources_begin_search(source_set *set);

/* Tries sources until one has the row, and adds it to the merge. False if none is left that has it. */
bool sources_search_on(source_set *set, basalt_slice row);

/* The whole search, ending on the row's first cell. */
void sources_find_row(source_set *set, basalt_slice row);

/* The newest timestamp in the sources not yet tried, or -1. */
static inline int64_t sources_untried_timestamp(const source_set *set) {
    return set->tried < set->count ? set->all[set->tried].max_timestamp_from_here : -1;
}

#endif
