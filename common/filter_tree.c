#include "common/filter_tree.h"

#include <inttypes.h>

#include "common/escape.h"

static basalt_status check_not_negative(const char *what, int64_t value, basalt_error *err) {
    if (value >= 0) return BASALT_OK;
    return basalt_fail(err, BASALT_INVALID, "%s %" PRId64 " is negative", what, value);
}

static basalt_status check_limit(const basalt_filter_node *node, basalt_error *err) {
    return check_not_negative("limit", node->limit, err);
}

static basalt_status check_pagination(const basalt_filter_node *node, basalt_error *err) {
    basalt_status rc = check_not_negative("limit", node->pagination.limit, err);
    return rc == BASALT_OK ? check_not_negative("offset", node->pagination.offset, err) : rc;
}

static basalt_status check_timestamps(const basalt_filter_node *node, basalt_error *err) {
    basalt_status rc = BASALT_OK;
    for (size_t i = 0; i < node->timestamps.count && rc == BASALT_OK; i++) {
        rc = check_not_negative("timestamp", node->timestamps.items[i], err);
    }
    return rc;
}

static basalt_status check_test(const basalt_filter_node *node, basalt_error *err) {
    if (node->test.has_comparator || node->test.op == BASALT_NO_OP) return BASALT_OK;
    return basalt_fail(err, BASALT_INVALID, "the comparator is missing");
}

static basalt_status check_row_test(const basalt_filter_node *node, basalt_error *err) {
    if (node->test.op != BASALT_NO_OP) return check_test(node, err);
    return basalt_fail(err, BASALT_INVALID, "the operator cannot be NO_OP");
}

static basalt_status check_ranges(const basalt_filter_node *node, basalt_error *err) {
    if (node->ranges.count == 0) return basalt_fail(err, BASALT_INVALID, "there are no ranges");
    for (size_t i = 0; i < node->ranges.count; i++) {
        const basalt_filter_range *range = &node->ranges.items[i];
        int order = basalt_slice_compare(range->start, range->stop);
        if (range->stop.size == 0 || order < 0 || (order == 0 && range->include_stop)) continue;
        return basalt_fail(err, BASALT_INVALID, "the range from \"%s\" to \"%s\" ends before it starts",
                           basalt_show(range->start).text, basalt_show(range->stop).text);
    }
    return BASALT_OK;
}

static basalt_status check_fuzzy(const basalt_filter_node *node, basalt_error *err) {
    return node->fuzzy.count > 0 ? BASALT_OK : basalt_fail(err, BASALT_INVALID, "there are no keys");
}

static const struct {
    const char *name;
    basalt_status (*check)(const basalt_filter_node *node, basalt_error *err);
} kinds[BASALT_FILTER_KINDS] = {
    [BASALT_FILTER_AND] = {"FilterList", NULL},
    [BASALT_FILTER_OR] = {"FilterList", NULL},
    [BASALT_FILTER_SKIP] = {"SkipFilter", NULL},
    [BASALT_FILTER_WHILE_MATCH] = {"WhileMatchFilter", NULL},
    [BASALT_FILTER_ROW] = {"RowFilter", check_test},
    [BASALT_FILTER_FAMILY] = {"FamilyFilter", check_test},
    [BASALT_FILTER_QUALIFIER] = {"QualifierFilter", check_test},
    [BASALT_FILTER_VALUE] = {"ValueFilter", check_test},
    [BASALT_FILTER_SINGLE_COLUMN_VALUE] = {"SingleColumnValueFilter", check_row_test},
    [BASALT_FILTER_SINGLE_COLUMN_VALUE_EXCLUDE] = {"SingleColumnValueExcludeFilter", check_row_test},
    [BASALT_FILTER_COLUMN_VALUE] = {"ColumnValueFilter", check_test},
    [BASALT_FILTER_DEPENDENT_COLUMN] = {"DependentColumnFilter", check_test},
    [BASALT_FILTER_PREFIX] = {"PrefixFilter", NULL},
    [BASALT_FILTER_INCLUSIVE_STOP] = {"InclusiveStopFilter", NULL},
    [BASALT_FILTER_MULTI_ROW_RANGE] = {"MultiRowRangeFilter", check_ranges},
    [BASALT_FILTER_FUZZY_ROW] = {"FuzzyRowFilter", check_fuzzy},
    [BASALT_FILTER_PAGE] = {"PageFilter", check_limit},
    [BASALT_FILTER_RANDOM_ROW] = {"RandomRowFilter", NULL},
    [BASALT_FILTER_COLUMN_PREFIX] = {"ColumnPrefixFilter", NULL},
    [BASALT_FILTER_MULTIPLE_COLUMN_PREFIX] = {"MultipleColumnPrefixFilter", NULL},
    [BASALT_FILTER_COLUMN_RANGE] = {"ColumnRangeFilter", NULL},
    [BASALT_FILTER_COLUMN_PAGINATION] = {"ColumnPaginationFilter", check_pagination},
    [BASALT_FILTER_COLUMN_COUNT_GET] = {"ColumnCountGetFilter", check_limit},
    [BASALT_FILTER_FIRST_KEY_ONLY] = {"FirstKeyOnlyFilter", NULL},
    [BASALT_FILTER_FIRST_KEY_MATCHING] = {"FirstKeyValueMatchingQualifiersFilter", NULL},
    [BASALT_FILTER_KEY_ONLY] = {"KeyOnlyFilter", NULL},
    [BASALT_FILTER_TIMESTAMPS] = {"TimestampsFilter", check_timestamps},
    [BASALT_FILTER_REJECT_ALL] = {"FilterAllFilter", NULL},
};

const char *basalt_filter_name(basalt_filter_kind kind) {
    return kinds[kind].name;
}

const char *basalt_comparator_name(basalt_comparator_kind kind) {
    static const char *const names[BASALT_COMPARATOR_KINDS] = {
        [BASALT_COMPARATOR_BINARY] = "BinaryComparator",
        [BASALT_COMPARATOR_BINARY_PREFIX] = "BinaryPrefixComparator",
        [BASALT_COMPARATOR_BINARY_COMPONENT] = "BinaryComponentComparator",
        [BASALT_COMPARATOR_LONG] = "LongComparator",
        [BASALT_COMPARATOR_BIG_DECIMAL] = "BigDecimalComparator",
        [BASALT_COMPARATOR_BIT] = "BitComparator",
        [BASALT_COMPARATOR_NULL] = "NullComparator",
        [BASALT_COMPARATOR_SUBSTRING] = "SubstringComparator",
        [BASALT_COMPARATOR_REGEX] = "RegexStringComparator",
    };
    return names[kind];
}

basalt_status basalt_filter_check_node(const basalt_filter_node *node, basalt_error *err) {
    return kinds[node->kind].check != NULL ? kinds[node->kind].check(node, err) : BASALT_OK;
}

basalt_status basalt_filter_check_size(size_t size_bytes, basalt_error *err) {
    if (size_bytes <= BASALT_FILTER_MAX_BYTES) return BASALT_OK;
    return basalt_fail(err, BASALT_TOO_LARGE, "filter of %zu bytes is larger than the limit of %d",
                       size_bytes, BASALT_FILTER_MAX_BYTES);
}

basalt_status basalt_filter_check_depth(size_t depth, basalt_error *err) {
    if (depth <= BASALT_FILTER_MAX_DEPTH) return BASALT_OK;
    return basalt_fail(err, BASALT_TOO_LARGE, "filter is nested deeper than the limit of %d levels",
                       BASALT_FILTER_MAX_DEPTH);
}
