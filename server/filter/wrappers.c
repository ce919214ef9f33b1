/* SKIP and WHILE. As in HBase, neither passes on its child's hints or its edits of a row. */
#include "server/filter/node.h"

/* Gives the child's verdict, and says whether it is anything but a plain FILTER_INCLUDE. */
static filter_verdict ask_child(filter_node *wrapper, const basalt_cell *cell, bool *objects) {
    filter_verdict verdict = filter_node_judge_cell(wrapper->children, cell);
    *objects |= verdict != FILTER_INCLUDE;
    /* The empty qualifier is never ahead. */
    return verdict == FILTER_SEEK ? filter_node_seek_column(wrapper, (basalt_slice){0}) : verdict;
}

static void wrapper_transform(filter_node *wrapper, basalt_cell *cell) {
    filter_node_transform(wrapper->children, cell);
}

static basalt_status skip_open(filter_node *skip, basalt_error *err) {
    (void)err;
    skip->traits &= ~(TRAIT_EDITS_ROWS | TRAIT_NEEDS_SECOND_LOOK | TRAIT_MAY_FINISH | TRAIT_KEEPS_SOME_CELLS);
    return BASALT_OK;
}

static filter_verdict skip_judge_cell(filter_node *skip, const basalt_cell *cell) {
    return ask_child(skip, cell, &skip->row.rejected);
}

const filter_class filter_skip = {
    .traits = TRAIT_JUDGES_WHOLE_ROWS | TRAIT_VETOES_LATE,
    .open = skip_open,
    .judge_cell = skip_judge_cell,
    .transform = wrapper_transform,
    .rejects_row = filter_node_was_rejected,
};

/* `state` says whether the child has ever objected. That is for good, while a child's finishing may not be.
 */
static basalt_status while_open(filter_node *node, basalt_error *err) {
    (void)err;
    node->traits &= ~TRAIT_EDITS_ROWS;
    node->state = basalt_arena_zeroed(&node->context->arena, 1, sizeof(bool));
    return BASALT_OK;
}

static void while_update_finished(filter_node *node) {
    const bool *has_objected = node->state;
    node->finished = *has_objected || node->children->finished;
}

static bool note_veto(filter_node *node, bool rejects) {
    bool *has_objected = node->state;
    *has_objected |= rejects;
    while_update_finished(node);
    return rejects;
}

static bool while_rejects_row_key(filter_node *node, basalt_slice row) {
    return note_veto(node, filter_node_rejects_row_key(node->children, row));
}

static filter_verdict while_judge_cell(filter_node *node, const basalt_cell *cell) {
    filter_verdict verdict = ask_child(node, cell, node->state);
    while_update_finished(node);
    return verdict;
}

static bool while_rejects_row(filter_node *node) {
    return note_veto(node, filter_node_rejects_row(node->children));
}

const filter_class filter_while_match = {
    .traits = TRAIT_JUDGES_WHOLE_ROWS | TRAIT_MAY_FINISH | TRAIT_KEEPS_SOME_CELLS,
    .open = while_open,
    .rejects_row_key = while_rejects_row_key,
    .judge_cell = while_judge_cell,
    .transform = wrapper_transform,
    .rejects_row = while_rejects_row,
    .reset = while_update_finished,
};
