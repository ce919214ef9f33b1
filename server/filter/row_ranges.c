/* MultiRowRangeFilter. */
#include <stdlib.h>

#include "common/key_range.h"
#include "server/filter/node.h"

/* In order, apart from each other, and none of them empty. */
typedef struct {
    basalt_key_range *first;
    basalt_key_range *end;
} range_set;

static int compare_lows(const void *a, const void *b) {
    return basalt_slice_compare(((const basalt_key_range *)a)->low, ((const basalt_key_range *)b)->low);
}

/* Takes ranges in order of their low ends. */
static void add_range(range_set *set, basalt_key_range range) {
    if (basalt_key_range_is_empty(range)) return;
    basalt_slice *last_high = set->end > set->first ? &set->end[-1].high : NULL;
    if (last_high == NULL || (last_high->size > 0 && basalt_slice_compare(range.low, *last_high) > 0)) {
        *set->end++ = range;
    } else if (last_high->size > 0 &&
               (range.high.size == 0 || basalt_slice_compare(range.high, *last_high) > 0)) {
        *last_high = range.high;
    }
}

static basalt_status ranges_open(filter_node *node, basalt_error *err) {
    (void)err;
    basalt_arena *arena = &node->context->arena;
    size_t count = node->spec->ranges.count;
    basalt_key_range *ranges = basalt_arena_alloc(arena, count * sizeof *ranges);
    for (size_t i = 0; i < count; i++) {
        const basalt_filter_range *given = &node->spec->ranges.items[i];
        ranges[i] = basalt_key_range_of_scan(arena, given->start, given->include_start, given->stop,
                                             given->include_stop, false);
    }
    qsort(ranges, count, sizeof *ranges, compare_lows);

    range_set *set = basalt_arena_alloc(arena, sizeof *set);
    *set = (range_set){ranges, ranges};
    for (size_t i = 0; i < count; i++) {
        add_range(set, ranges[i]);
    }
    node->state = set;
    return BASALT_OK;
}

static bool has_passed(const basalt_key_range *range, basalt_slice row, bool reversed) {
    if (reversed) return basalt_slice_compare(row, range->low) < 0;
    return range->high.size > 0 && basalt_slice_compare(row, range->high) >= 0;
}

/* The range that the scan is in or meets next. NULL if there is none. */
static const basalt_key_range *current_range(const range_set *set, basalt_slice row, bool reversed) {
    /* Those that are passed lie at the front, or at the back for a reversed scan. */
    const basalt_key_range *low = set->first;
    for (const basalt_key_range *high = set->end; low < high;) {
        const basalt_key_range *middle = low + (high - low) / 2;
        if (has_passed(middle, row, reversed) != reversed) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (reversed) return low > set->first ? low - 1 : NULL;
    return low < set->end ? low : NULL;
}

static bool is_successor(basalt_slice key, basalt_slice row) {
    return key.size == row.size + 1 && key.data[row.size] == 0 && basalt_slice_starts_with(key, row);
}

static filter_verdict locate(filter_node *node, basalt_slice row) {
    bool reversed = node->context->reversed;
    const basalt_key_range *range = current_range(node->state, row, reversed);
    node->finished = range == NULL;
    if (range == NULL) return FILTER_NEXT_ROW;
    if (basalt_key_range_contains(*range, row)) return FILTER_INCLUDE;
    bool is_excluded_end = reversed ? basalt_slice_equal(range->high, row) : is_successor(range->low, row);
    return is_excluded_end ? FILTER_NEXT_ROW
                           : filter_node_seek_row(node, reversed ? range->high : range->low);
}

/* No row is rejected here, because only its cells can bring a hint. */
static bool ranges_rejects_row_key(filter_node *node, basalt_slice row) {
    node->row.verdict = locate(node, row);
    node->row.found = true;
    return false;
}

static filter_verdict ranges_judge_cell(filter_node *node, const basalt_cell *cell) {
    /* SKIP shows its child no row keys. */
    if (!node->row.found) ranges_rejects_row_key(node, cell->row);
    return node->row.verdict;
}

const filter_class filter_multi_row_range = {
    .traits = TRAIT_MAY_FINISH | TRAIT_KEEPS_SOME_CELLS,
    .seeks = true,
    .open = ranges_open,
    .rejects_row_key = ranges_rejects_row_key,
    .judge_cell = ranges_judge_cell,
    .rewind = filter_node_unfinish,
};
