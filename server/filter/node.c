#include "server/filter/node.h"

basalt_status filter_node_open_test(filter_node *node, basalt_error *err) {
    const basalt_filter_test *test = &node->spec->test;
    return test->has_comparator ? comparator_open(&test->comparator, &node->comparator, err) : BASALT_OK;
}

bool filter_node_test(filter_node *node, basalt_slice stored) {
    basalt_error *failure = &node->context->failure;
    bool holds;
    /* The first failure is the one reported, and a second runaway expression would only waste time. */
    return failure->status == BASALT_OK &&
           comparator_match(&node->comparator, stored, node->spec->test.op, &holds, failure) == BASALT_OK &&
           holds;
}

filter_verdict filter_node_include(filter_node *node, const basalt_cell *cell) {
    (void)node;
    (void)cell;
    return FILTER_INCLUDE;
}

bool filter_node_was_rejected(filter_node *node) {
    return node->row.rejected;
}

void filter_node_unfinish(filter_node *node) {
    node->finished = false;
}
