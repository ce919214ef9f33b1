/* The filters that choose columns, by their qualifier or by their number. */
#include <stdlib.h>

#include "common/escape.h"
#include "server/filter/node.h"

typedef struct {
    basalt_slice *items;
    size_t count;
} sorted_keys;

static basalt_status open_sorted_keys(filter_node *node, basalt_error *err) {
    (void)err;
    basalt_arena *arena = &node->context->arena;
    sorted_keys *keys = basalt_arena_alloc(arena, sizeof *keys);
    keys->count = node->spec->keys.count;
    keys->items = basalt_arena_alloc(arena, keys->count * sizeof *keys->items);
    for (size_t i = 0; i < keys->count; i++) {
        keys->items[i] = node->spec->keys.items[i];
    }
    qsort(keys->items, keys->count, sizeof *keys->items, basalt_sort_by_slice);
    node->state = keys;
    return BASALT_OK;
}

/* The prefixes are in order, and none starts with another. */
static filter_verdict judge_by_prefixes(filter_node *node, basalt_slice qualifier,
                                        const basalt_slice *prefixes, size_t count) {
    size_t above = 0;
    for (size_t end = count; above < end;) {
        size_t middle = above + (end - above) / 2;
        if (basalt_slice_compare(prefixes[middle], qualifier) <= 0) {
            above = middle + 1;
        } else {
            end = middle;
        }
    }
    if (above > 0 && basalt_slice_starts_with(qualifier, prefixes[above - 1])) return FILTER_INCLUDE;
    return above < count ? filter_node_seek_column(node, prefixes[above]) : FILTER_NEXT_ROW;
}

static filter_verdict prefix_judge_cell(filter_node *node, const basalt_cell *cell) {
    return judge_by_prefixes(node, cell->qualifier, &node->spec->key, 1);
}

const filter_class filter_column_prefix = {
    .traits = TRAIT_KEEPS_SOME_CELLS,
    .seeks = true,
    .judge_cell = prefix_judge_cell,
};

/* Drops each prefix that a shorter one covers. */
static basalt_status prefixes_open(filter_node *node, basalt_error *err) {
    open_sorted_keys(node, err);
    sorted_keys *prefixes = node->state;
    size_t kept = 0;
    for (size_t i = 0; i < prefixes->count; i++) {
        basalt_slice prefix = prefixes->items[i];
        if (i + 1 < prefixes->count && basalt_slice_equal(prefix, prefixes->items[i + 1])) {
            return basalt_fail(err, BASALT_INVALID, "prefix \"%s\" is given twice", basalt_show(prefix).text);
        }
        if (kept == 0 || !basalt_slice_starts_with(prefix, prefixes->items[kept - 1])) {
            prefixes->items[kept++] = prefix;
        }
    }
    prefixes->count = kept;
    return BASALT_OK;
}

static filter_verdict prefixes_judge_cell(filter_node *node, const basalt_cell *cell) {
    const sorted_keys *prefixes = node->state;
    if (prefixes->count == 0) return FILTER_INCLUDE;
    return judge_by_prefixes(node, cell->qualifier, prefixes->items, prefixes->count);
}

const filter_class filter_multiple_column_prefix = {
    .traits = TRAIT_KEEPS_SOME_CELLS,
    .seeks = true,
    .open = prefixes_open,
    .judge_cell = prefixes_judge_cell,
};

static filter_verdict range_judge_cell(filter_node *node, const basalt_cell *cell) {
    const basalt_filter_range *range = &node->spec->columns.range;
    int to_start = node->spec->columns.has_start ? basalt_slice_compare(cell->qualifier, range->start) : 1;
    if (to_start < 0) return filter_node_seek_column(node, range->start);
    if (to_start == 0 && !range->include_start) return FILTER_NEXT_COLUMN;
    int to_stop = node->spec->columns.has_stop ? basalt_slice_compare(cell->qualifier, range->stop) : -1;
    return to_stop < 0 || (to_stop == 0 && range->include_stop) ? FILTER_INCLUDE : FILTER_NEXT_ROW;
}

const filter_class filter_column_range = {
    .traits = TRAIT_KEEPS_SOME_CELLS,
    .seeks = true,
    .judge_cell = range_judge_cell,
};

static filter_verdict pagination_judge_cell(filter_node *node, const basalt_cell *cell) {
    const basalt_filter_node *spec = node->spec;
    if (node->row.count - spec->pagination.offset >= spec->pagination.limit) return FILTER_NEXT_ROW;
    if (node->row.count == 0 && spec->pagination.starts_at_qualifier &&
        basalt_slice_compare(cell->qualifier, spec->pagination.qualifier) < 0) {
        return filter_node_seek_column(node, spec->pagination.qualifier);
    }
    return node->row.count++ < spec->pagination.offset ? FILTER_NEXT_COLUMN : FILTER_INCLUDE_AND_NEXT_COLUMN;
}

const filter_class filter_column_pagination = {
    .traits = TRAIT_KEEPS_SOME_CELLS,
    .judge_cell = pagination_judge_cell,
};

static filter_verdict count_judge_cell(filter_node *node, const basalt_cell *cell) {
    (void)cell;
    node->finished = ++node->row.count > node->spec->limit;
    return node->finished ? FILTER_NEXT_COLUMN : FILTER_INCLUDE_AND_NEXT_COLUMN;
}

static void count_reset(filter_node *node) {
    node->finished = false;
}

const filter_class filter_column_count_get = {
    .traits = TRAIT_MAY_FINISH | TRAIT_KEEPS_SOME_CELLS,
    .judge_cell = count_judge_cell,
    .reset = count_reset,
};

static filter_verdict first_key_judge_cell(filter_node *node, const basalt_cell *cell) {
    (void)cell;
    if (node->row.found) return FILTER_NEXT_ROW;
    node->row.found = true;
    return FILTER_INCLUDE;
}

const filter_class filter_first_key_only = {
    .traits = TRAIT_KEEPS_SOME_CELLS,
    .judge_cell = first_key_judge_cell,
};

static filter_verdict first_match_judge_cell(filter_node *node, const basalt_cell *cell) {
    if (node->row.found) return FILTER_NEXT_ROW;
    const sorted_keys *keys = node->state;
    node->row.found = bsearch(&cell->qualifier, keys->items, keys->count, sizeof *keys->items,
                              basalt_sort_by_slice) != NULL;
    return FILTER_INCLUDE;
}

const filter_class filter_first_key_matching = {
    .traits = TRAIT_KEEPS_SOME_CELLS,
    .open = open_sorted_keys,
    .judge_cell = first_match_judge_cell,
};
