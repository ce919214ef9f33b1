#include "server/region/sources.h"

#include "server/storage/bloom.h"

static void add_memtable(source_set *set, const memtable *table) {
    if (table == NULL) return;
    source *added = &set->all[set->count++];
    memtable_cursor_open(&added->in_memory, table);
    added->is_run = false;
    added->max_timestamp_from_here = memtable_max_timestamp(table);
    set->has_markers |= memtable_has_markers(table);
}

static void add_run(source_set *set, const sorted_run *run, read_context *context) {
    source *added = &set->all[set->count++];
    run_cursor_open(&added->in_run, run, context);
    added->is_run = true;
    added->max_timestamp_from_here = run->cells.max_timestamp;
    set->has_markers |= run->cells.marker_count > 0;
}

void sources_open(source_set *set, const store_view *store, uint64_t read_point, int64_t from_timestamp,
                  read_context *context, basalt_arena *arena) {
    size_t run_count = run_list_count(store->runs);
    size_t most = run_count + (store->active != NULL) + (store->frozen != NULL);
    *set = (source_set){
        .cells = {.sources = basalt_arena_alloc(arena, most * sizeof(cursor *)), .read_point = read_point},
        .all = basalt_arena_alloc(arena, most * sizeof(source)),
    };
    add_memtable(set, store->active);
    add_memtable(set, store->frozen);
    for (size_t i = 0; i < run_count; i++) {
        if (store->runs->runs[i]->cells.max_timestamp >= from_timestamp)
            add_run(set, store->runs->runs[i], context);
    }
    for (size_t i = set->count; i > 1; i--) {
        int64_t older = set->all[i - 1].max_timestamp_from_here;
        if (older > set->all[i - 2].max_timestamp_from_here) set->all[i - 2].max_timestamp_from_here = older;
    }
}

void sources_close(source_set *set) {
    for (size_t i = 0; i < set->count; i++) {
        set->all[i].base.ops->close(&set->all[i].base);
    }
    set->count = 0;
    sources_begin_search(set);
}

void sources_seek(source_set *set, basalt_slice row, bool reversed) {
    for (size_t i = 0; i < set->count; i++) {
        set->cells.sources[i] = &set->all[i].base;
    }
    set->cells.count = set->count;
    set->cells.reversed = reversed;
    merge_seek_row(&set->cells, row);
}

void sources_begin_search(source_set *set) {
    set->tried = 0;
    set->cells.count = 0;
    merge_start_row(&set->cells);
}

bool sources_search_on(source_set *set, basalt_slice row) {
    while (set->tried < set->count) {
        source *next = &set->all[set->tried++];
        if (next->is_run) {
            run_cursor_find_row(&next->in_run, row, bloom_hash(row));
        } else {
            next->base.ops->seek_row(&next->base, row);
        }
        if (next->base.has_row && basalt_slice_equal(next->base.row, row)) {
            set->cells.sources[set->cells.count++] = &next->base;
            return true;
        }
    }
    return false;
}

void sources_find_row(source_set *set, basalt_slice row) {
    sources_begin_search(set);
    while (sources_search_on(set, row)) {
    }
    merge_start_row(&set->cells);
}
