/* The simple filters that choose whole rows, by their key or by their number. */
#include <stdlib.h>

#include "common/key_range.h"
#include "server/filter/node.h"

static filter_verdict drop_rejected_row(filter_node *node, const basalt_cell *cell) {
    (void)cell;
    return node->row.rejected ? FILTER_NEXT_ROW : FILTER_INCLUDE;
}

static bool row_rejects_row_key(filter_node *node, basalt_slice row) {
    node->row.rejected = !filter_node_test(node, row);
    return node->row.rejected;
}

const filter_class filter_row = {
    .open = filter_node_open_test,
    .rejects_row_key = row_rejects_row_key,
    .judge_cell = drop_rejected_row,
    .rejects_row = filter_node_was_rejected,
};

static basalt_status prefix_open(filter_node *node, basalt_error *err) {
    (void)err;
    filter_context *context = node->context;
    basalt_slice prefix = node->spec->key;
    filter_node_seek_row(node, context->reversed ? basalt_key_range_of_prefix(&context->arena, prefix).high
                                                 : prefix);
    return BASALT_OK;
}

/* A row short of the prefix is not rejected here, because only its cells can bring a hint. */
static bool prefix_rejects_row_key(filter_node *node, basalt_slice row) {
    node->row.matched = basalt_slice_starts_with(row, node->spec->key);
    if (node->row.matched) return false;
    bool is_below = basalt_slice_compare(row, node->spec->key) < 0;
    node->finished = is_below == node->context->reversed;
    if (!node->finished) node->row.verdict = FILTER_SEEK;
    return node->finished;
}

static filter_verdict prefix_judge_cell(filter_node *node, const basalt_cell *cell) {
    (void)cell;
    return node->row.matched || node->row.verdict == FILTER_SEEK ? node->row.verdict : FILTER_NEXT_ROW;
}

static bool prefix_rejects_row(filter_node *node) {
    return !node->row.matched;
}

const filter_class filter_prefix = {
    .traits = TRAIT_MAY_FINISH,
    .seeks = true,
    .open = prefix_open,
    .rejects_row_key = prefix_rejects_row_key,
    .judge_cell = prefix_judge_cell,
    .rejects_row = prefix_rejects_row,
    .rewind = filter_node_unfinish,
};

static bool stop_rejects_row_key(filter_node *node, basalt_slice row) {
    int order = basalt_slice_compare(row, node->spec->key);
    node->finished = node->context->reversed ? order < 0 : order > 0;
    return node->finished;
}

static filter_verdict stop_judge_cell(filter_node *node, const basalt_cell *cell) {
    (void)cell;
    return node->finished ? FILTER_NEXT_ROW : FILTER_INCLUDE;
}

const filter_class filter_inclusive_stop = {
    .traits = TRAIT_MAY_FINISH | TRAIT_KEEPS_SOME_CELLS,
    .rejects_row_key = stop_rejects_row_key,
    .judge_cell = stop_judge_cell,
};

/* `state` counts the rows that have been offered. */
static basalt_status page_open(filter_node *node, basalt_error *err) {
    (void)err;
    node->state = basalt_arena_zeroed(&node->context->arena, 1, sizeof(int64_t));
    node->finished = node->spec->limit == 0;
    return BASALT_OK;
}

static bool page_rejects_row(filter_node *node) {
    int64_t *rows = node->state;
    node->finished = ++*rows >= node->spec->limit;
    return *rows > node->spec->limit;
}

const filter_class filter_page = {
    .traits = TRAIT_JUDGES_WHOLE_ROWS | TRAIT_MAY_FINISH,
    .open = page_open,
    .judge_cell = filter_node_include,
    .rejects_row = page_rejects_row,
};

/* `state` is erand48()'s. */
static basalt_status random_open(filter_node *node, basalt_error *err) {
    (void)err;
    const size_t seed_bytes = 3 * sizeof(unsigned short);
    node->state = basalt_arena_alloc(&node->context->arena, seed_bytes);
    arc4random_buf(node->state, seed_bytes);
    return BASALT_OK;
}

static bool random_rejects_row_key(filter_node *node, basalt_slice row) {
    (void)row;
    /* Written so that a chance which is not a number keeps nothing. */
    node->row.rejected = !(erand48(node->state) < node->spec->chance);
    return node->row.rejected;
}

const filter_class filter_random_row = {
    .traits = TRAIT_JUDGES_WHOLE_ROWS,
    .open = random_open,
    .rejects_row_key = random_rejects_row_key,
    .judge_cell = drop_rejected_row,
    .rejects_row = filter_node_was_rejected,
};

static filter_verdict skip_every_cell(filter_node *node, const basalt_cell *cell) {
    (void)node;
    (void)cell;
    return FILTER_SKIP;
}

static bool reject_every_row(filter_node *node) {
    (void)node;
    return true;
}

const filter_class filter_reject_all = {
    .traits = TRAIT_JUDGES_WHOLE_ROWS,
    .judge_cell = skip_every_cell,
    .rejects_row = reject_every_row,
};
