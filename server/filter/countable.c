#include "server/filter/countable.h"

#include "common/escape.h"

static const struct {
    bool is_unstable;
    bool tests_column;
    bool tests_values;
    bool ends_rows_early;
} kinds[BASALT_FILTER_KINDS] = {
    [BASALT_FILTER_PAGE] = {.is_unstable = true},
    [BASALT_FILTER_WHILE_MATCH] = {.is_unstable = true},
    [BASALT_FILTER_INCLUSIVE_STOP] = {.is_unstable = true},
    [BASALT_FILTER_RANDOM_ROW] = {.is_unstable = true},
    [BASALT_FILTER_COLUMN_COUNT_GET] = {.is_unstable = true},
    [BASALT_FILTER_VALUE] = {.tests_values = true},
    [BASALT_FILTER_SINGLE_COLUMN_VALUE] = {.tests_column = true, .tests_values = true},
    [BASALT_FILTER_SINGLE_COLUMN_VALUE_EXCLUDE] = {.tests_column = true, .tests_values = true},
    [BASALT_FILTER_COLUMN_VALUE] = {.tests_column = true, .tests_values = true},
    [BASALT_FILTER_DEPENDENT_COLUMN] = {.tests_column = true, .tests_values = true},
    [BASALT_FILTER_FIRST_KEY_ONLY] = {.ends_rows_early = true},
    [BASALT_FILTER_FIRST_KEY_MATCHING] = {.ends_rows_early = true},
};

typedef struct {
    filter_selects_column *selects;
    const void *context;
    const char *value_test; /* The name of one that has been met. */
    const char *row_ender;  /* Likewise. */
} survey;

static basalt_status check_node(const basalt_filter_node *node, survey *seen, basalt_error *err) {
    const char *name = basalt_filter_name(node->kind);
    if (kinds[node->kind].is_unstable) {
        return basalt_fail(err, BASALT_INVALID, "cannot page with %s, because its rows have no stable count",
                           name);
    }
    const basalt_filter_test *test = &node->test;
    if (kinds[node->kind].tests_column && !seen->selects(seen->context, test->family, test->qualifier)) {
        return basalt_fail(err, BASALT_INVALID,
                           "cannot page with %s on column \"%s:%s\", which the query does not select", name,
                           basalt_show(test->family).text, basalt_show(test->qualifier).text);
    }
    if (kinds[node->kind].tests_values) seen->value_test = name;
    if (kinds[node->kind].ends_rows_early) seen->row_ender = name;

    basalt_status rc = BASALT_OK;
    for (size_t i = 0; i < node->child_count && rc == BASALT_OK; i++) {
        rc = check_node(&node->children[i], seen, err);
    }
    return rc;
}

basalt_status filter_check_countable(const basalt_filter_node *tree, filter_selects_column *selects,
                                     const void *context, basalt_error *err) {
    survey seen = {.selects = selects, .context = context};
    basalt_status rc = check_node(tree, &seen, err);
    if (rc != BASALT_OK || seen.value_test == NULL || seen.row_ender == NULL) return rc;
    return basalt_fail(err, BASALT_INVALID, "cannot page with %s beside %s, from which it hides cells",
                       seen.row_ender, seen.value_test);
}

static const basalt_key_range every_row;
static const basalt_key_range no_row = {{(const uint8_t *)"", 1}, {(const uint8_t *)"", 1}};

/* The least range that holds both. */
static basalt_key_range span(basalt_key_range a, basalt_key_range b) {
    if (basalt_key_range_is_empty(a)) return b;
    if (basalt_key_range_is_empty(b)) return a;
    if (basalt_slice_compare(b.low, a.low) < 0) a.low = b.low;
    if (a.high.size > 0 && (b.high.size == 0 || basalt_slice_compare(b.high, a.high) > 0)) a.high = b.high;
    return a;
}

static basalt_key_range bounds_of_test(const basalt_filter_test *test, basalt_arena *arena) {
    if (test->op == BASALT_NO_OP) return no_row;
    basalt_slice operand = test->comparator.value;
    basalt_key_range equal;
    if (test->comparator.kind == BASALT_COMPARATOR_BINARY) {
        equal = (basalt_key_range){operand, basalt_key_successor(arena, operand)};
    } else if (test->comparator.kind == BASALT_COMPARATOR_BINARY_PREFIX) {
        equal = basalt_key_range_of_prefix(arena, operand);
    } else {
        return every_row;
    }
    switch (test->op) {
    case BASALT_LESS:
        return equal.low.size > 0 ? (basalt_key_range){.high = equal.low} : no_row;
    case BASALT_LESS_OR_EQUAL:
        return (basalt_key_range){.high = equal.high};
    case BASALT_EQUAL:
        return equal;
    case BASALT_GREATER_OR_EQUAL:
        return (basalt_key_range){.low = equal.low};
    case BASALT_GREATER:
        return equal.high.size > 0 ? (basalt_key_range){.low = equal.high} : no_row;
    default:
        return every_row;
    }
}

static basalt_key_range bounds_of_ranges(const basalt_filter_node *tree, basalt_arena *arena) {
    basalt_key_range bounds = no_row;
    for (size_t i = 0; i < tree->ranges.count; i++) {
        const basalt_filter_range *range = &tree->ranges.items[i];
        bounds = span(bounds, basalt_key_range_of_scan(arena, range->start, range->include_start, range->stop,
                                                       range->include_stop, false));
    }
    return bounds;
}

static basalt_key_range bounds_of_list(const basalt_filter_node *tree, basalt_arena *arena) {
    basalt_key_range bounds = every_row;
    for (size_t i = 0; i < tree->child_count; i++) {
        basalt_key_range member = filter_row_bounds(&tree->children[i], arena);
        bool widens = tree->kind == BASALT_FILTER_OR && i > 0;
        bounds = widens ? span(bounds, member) : basalt_key_range_intersect(bounds, member);
    }
    return bounds;
}

basalt_key_range filter_row_bounds(const basalt_filter_node *tree, basalt_arena *arena) {
    switch (tree->kind) {
    case BASALT_FILTER_AND:
    case BASALT_FILTER_OR:
        return bounds_of_list(tree, arena);
    case BASALT_FILTER_PREFIX:
        return basalt_key_range_of_prefix(arena, tree->key);
    case BASALT_FILTER_ROW:
        return bounds_of_test(&tree->test, arena);
    case BASALT_FILTER_MULTI_ROW_RANGE:
        return bounds_of_ranges(tree, arena);
    case BASALT_FILTER_REJECT_ALL:
        return no_row;
    default:
        return every_row;
    }
}
