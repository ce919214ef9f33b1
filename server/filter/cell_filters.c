/* The filters that test one part of a cell, and those that test one column. */
#include <stdlib.h>

#include "server/filter/node.h"

static filter_verdict family_judge_cell(filter_node *node, const basalt_cell *cell) {
    return filter_node_test(node, cell->family) ? FILTER_INCLUDE : FILTER_NEXT_ROW;
}

const filter_class filter_family = {
    .traits = TRAIT_KEEPS_SOME_CELLS,
    .open = filter_node_open_test,
    .judge_cell = family_judge_cell,
};

static filter_verdict qualifier_judge_cell(filter_node *node, const basalt_cell *cell) {
    return filter_node_test(node, cell->qualifier) ? FILTER_INCLUDE : FILTER_SKIP;
}

const filter_class filter_qualifier = {
    .traits = TRAIT_KEEPS_SOME_CELLS,
    .open = filter_node_open_test,
    .judge_cell = qualifier_judge_cell,
};

static filter_verdict value_judge_cell(filter_node *node, const basalt_cell *cell) {
    return filter_node_test(node, cell->value) ? FILTER_INCLUDE : FILTER_SKIP;
}

const filter_class filter_value = {
    .traits = TRAIT_KEEPS_SOME_CELLS,
    .open = filter_node_open_test,
    .judge_cell = value_judge_cell,
};

static bool is_tested_column(const filter_node *node, const basalt_cell *cell) {
    return basalt_slice_equal(cell->qualifier, node->spec->test.qualifier) &&
           basalt_slice_equal(cell->family, node->spec->test.family);
}

static basalt_status single_column_open(filter_node *node, basalt_error *err) {
    if (!node->spec->test.latest_version_only) node->traits |= TRAIT_NEEDS_EVERY_VERSION;
    return filter_node_open_test(node, err);
}

static filter_verdict single_column_judge_cell(filter_node *node, const basalt_cell *cell) {
    if (node->row.matched) return FILTER_INCLUDE;
    if (node->row.rejected) return FILTER_NEXT_ROW;
    if (!is_tested_column(node, cell)) return FILTER_INCLUDE;
    node->row.found = true;
    node->row.matched = filter_node_test(node, cell->value);
    node->row.rejected = !node->row.matched && node->spec->test.latest_version_only;
    return node->row.rejected ? FILTER_NEXT_ROW : FILTER_INCLUDE;
}

static bool single_column_rejects_row(filter_node *node) {
    return node->row.found ? !node->row.matched : node->spec->test.filter_if_missing;
}

const filter_class filter_single_column_value = {
    .traits = TRAIT_JUDGES_WHOLE_ROWS | TRAIT_VETOES_LATE,
    .open = single_column_open,
    .judge_cell = single_column_judge_cell,
    .rejects_row = single_column_rejects_row,
};

static bool exclude_keeps_in_row(filter_node *node, const basalt_cell *cell) {
    return !is_tested_column(node, cell);
}

const filter_class filter_single_column_value_exclude = {
    .traits = TRAIT_JUDGES_WHOLE_ROWS | TRAIT_VETOES_LATE | TRAIT_EDITS_ROWS,
    .open = single_column_open,
    .judge_cell = single_column_judge_cell,
    .keeps_in_row = exclude_keeps_in_row,
    .rejects_row = single_column_rejects_row,
};

static filter_verdict column_value_judge_cell(filter_node *node, const basalt_cell *cell) {
    if (!is_tested_column(node, cell)) return node->row.found ? FILTER_NEXT_ROW : FILTER_NEXT_COLUMN;
    node->row.found = true;
    return value_judge_cell(node, cell);
}

const filter_class filter_column_value = {
    .traits = TRAIT_KEEPS_SOME_CELLS,
    .open = filter_node_open_test,
    .judge_cell = column_value_judge_cell,
};

static int compare_newest_first(const void *a, const void *b) {
    int64_t left = *(const int64_t *)a;
    int64_t right = *(const int64_t *)b;
    return (left < right) - (left > right);
}

/* `scratch` gathers the reference column's timestamps, which come newest first. */
static filter_verdict dependent_judge_cell(filter_node *node, const basalt_cell *cell) {
    if (!is_tested_column(node, cell)) return FILTER_INCLUDE;
    if (node->spec->test.has_comparator && !filter_node_test(node, cell->value)) return FILTER_SKIP;
    basalt_buffer_append(&node->scratch, basalt_slice_of(&cell->timestamp, sizeof cell->timestamp));
    return node->spec->test.drop_dependent_column ? FILTER_SKIP : FILTER_INCLUDE;
}

static bool dependent_keeps_in_row(filter_node *node, const basalt_cell *cell) {
    size_t count = node->scratch.size / sizeof cell->timestamp;
    return count > 0 &&
           bsearch(&cell->timestamp, node->scratch.data, count, sizeof cell->timestamp, compare_newest_first);
}

static void dependent_reset(filter_node *node) {
    node->scratch.size = 0;
}

const filter_class filter_dependent_column = {
    .traits = TRAIT_JUDGES_WHOLE_ROWS | TRAIT_EDITS_ROWS | TRAIT_KEEPS_SOME_CELLS,
    .open = filter_node_open_test,
    .judge_cell = dependent_judge_cell,
    .keeps_in_row = dependent_keeps_in_row,
    .reset = dependent_reset,
};

/* `state` holds the timestamps, newest first. */
static basalt_status timestamps_open(filter_node *node, basalt_error *err) {
    (void)err;
    basalt_slice given =
        basalt_slice_of(node->spec->timestamps.items, node->spec->timestamps.count * sizeof(int64_t));
    node->state = basalt_arena_alloc(&node->context->arena, given.size);
    basalt_store_slice(node->state, given);
    qsort(node->state, node->spec->timestamps.count, sizeof(int64_t), compare_newest_first);
    return BASALT_OK;
}

static filter_verdict timestamps_judge_cell(filter_node *node, const basalt_cell *cell) {
    const int64_t *wanted = node->state;
    size_t next = 0; /* The first that is not newer than the cell. */
    for (size_t end = node->spec->timestamps.count; next < end;) {
        size_t middle = next + (end - next) / 2;
        if (wanted[middle] > cell->timestamp) {
            next = middle + 1;
        } else {
            end = middle;
        }
    }
    if (next == node->spec->timestamps.count) return FILTER_NEXT_COLUMN;
    if (wanted[next] == cell->timestamp) return FILTER_INCLUDE;
    if (!node->spec->timestamps.can_hint) return FILTER_SKIP;
    node->hint =
        (filter_hint){FILTER_HINT_CELL, basalt_buffer_set(&node->scratch, cell->qualifier), wanted[next]};
    return FILTER_SEEK;
}

const filter_class filter_timestamps = {
    .traits = TRAIT_KEEPS_SOME_CELLS,
    .seeks = true,
    .open = timestamps_open,
    .judge_cell = timestamps_judge_cell,
};

static void key_only_transform(filter_node *node, basalt_cell *cell) {
    node->scratch.size = 0;
    if (node->spec->length_as_value) basalt_buffer_be32(&node->scratch, (uint32_t)cell->value.size);
    cell->value = basalt_buffer_slice(&node->scratch);
}

const filter_class filter_key_only = {
    .traits = TRAIT_TRANSFORMS_CELLS,
    .judge_cell = filter_node_include,
    .transform = key_only_transform,
};
