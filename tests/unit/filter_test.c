#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/filter_language.h"
#include "server/filter/countable.h"
#include "tests/support/filter_scan.h"

/* The table that most tests read. */
#define A1 "a/f:a@2=1"
#define A2 "a/f:a@1=0"
#define A3 "a/f:b@2=x"
#define A4 "a/g:a@1=y"
#define B1 "b/f:a@3=0"
#define B2 "b/f:ab@3=z"
#define B3 "b/f:ac@1=z"
#define C1 "c/g:c@2=1"
#define ROW_A A1 " " A2 " " A3 " " A4
#define ROW_B B1 " " B2 " " B3

static basalt_arena arena;
static basalt_buffer text;
static basalt_error err;
static filter_scan scan;
static basalt_cell *cells;
static size_t cell_capacity;

static void add_cell(const char *row, const char *family, const char *qualifier, int64_t timestamp,
                     const char *value) {
    cells = basalt_arena_grow(&arena, cells, &cell_capacity, scan.cell_count + 1, sizeof *cells);
    cells[scan.cell_count++] = (basalt_cell){.row = basalt_slice_of_text(row),
                                             .family = basalt_slice_of_text(family),
                                             .qualifier = basalt_slice_of_text(qualifier),
                                             .value = basalt_slice_of_text(value),
                                             .timestamp = timestamp,
                                             .type = BASALT_CELL_PUT};
    scan.cells = cells;
}

static int fill_table(void **state) {
    (void)state;
    add_cell("a", "f", "a", 2, "1");
    add_cell("a", "f", "a", 1, "0");
    add_cell("a", "f", "b", 2, "x");
    add_cell("a", "g", "a", 1, "y");
    add_cell("b", "f", "a", 3, "0");
    add_cell("b", "f", "ab", 3, "z");
    add_cell("b", "f", "ac", 1, "z");
    add_cell("c", "g", "c", 2, "1");
    return 0;
}

static int release(void **state) {
    (void)state;
    basalt_buffer_free(&scan.output);
    basalt_buffer_free(&text);
    basalt_arena_free(&arena);
    scan = (filter_scan){0};
    cells = NULL;
    cell_capacity = 0;
    return 0;
}

static const basalt_filter_node *parse(const char *filter_text) {
    const basalt_filter_node *tree = NULL;
    if (basalt_filter_parse(basalt_slice_of_text(filter_text), &arena, &tree, &err) != BASALT_OK)
        fail_msg("%s", err.message);
    return tree;
}

static void assert_keeps(const char *filter_text, const char *wanted) {
    if (filter_scan_run(&scan, parse(filter_text), &err) != BASALT_OK) fail_msg("%s", err.message);
    const char *kept = basalt_buffer_text(&scan.output);
    if (strcmp(kept, wanted) != 0) fail_msg("%s keeps \"%s\", not \"%s\"", filter_text, kept, wanted);
}

static void row_filters_choose_whole_rows(void **state) {
    (void)state;
    assert_keeps("RowFilter(>, 'binary:a')", ROW_B " " C1);
    assert_keeps("PrefixFilter('b')", ROW_B);
    assert_keeps("PrefixFilter('bb')", "");
    assert_keeps("InclusiveStopFilter('b')", ROW_A " " ROW_B);
    assert_keeps("MultiRowRangeFilter('b', false, '', true, '', true, 'b', false)", ROW_A " " C1);
    assert_keeps("FuzzyRowFilter('c?', '01')", C1);
    assert_keeps("PageFilter(1)", ROW_A);
    assert_keeps("PageFilter(0)", "");
    assert_keeps("RandomRowFilter(1)", ROW_A " " ROW_B " " C1);
    assert_keeps("RandomRowFilter(0)", "");
    assert_keeps("FilterAllFilter()", "");
    scan.reversed = true;
    assert_keeps("InclusiveStopFilter('b')", C1 " " ROW_B);
    assert_keeps("MultiRowRangeFilter('a', false, 'c', false)", ROW_B);
}

static void cell_filters_choose_cells(void **state) {
    (void)state;
    assert_keeps("FamilyFilter(=, 'binary:g')", A4 " " C1);
    assert_keeps("QualifierFilter(>, 'binaryprefix:a')", A3 " " C1);
    assert_keeps("ValueFilter(=, 'binary:0')", A2 " " B1);
    assert_keeps("ColumnValueFilter('f', 'a', <, 'binary:1')", A2 " " B1);
    assert_keeps("TimestampsFilter(1, 3)", A2 " " A4 " " ROW_B);
    assert_keeps("TimestampsFilter(1, true)", A2 " " A4 " " B3);
    assert_keeps("TimestampsFilter()", "");
    assert_keeps("ColumnPrefixFilter('b')", A3);
    assert_keeps("ColumnRangeFilter('a', false, 'b', true)", A3 " " B2 " " B3);
}

static void counting_filters_run_on_across_families(void **state) {
    (void)state;
    assert_keeps("FirstKeyOnlyFilter()", A1 " " B1 " " C1);
    assert_keeps("FirstKeyValueMatchingQualifiersFilter('b', 'ab')", A1 " " A2 " " A3 " " B1 " " B2 " " C1);
    assert_keeps("ColumnPaginationFilter(2, 1)", A3 " " A4 " " B2 " " B3);
    assert_keeps("ColumnPaginationFilter(2147483647, 2)", A4 " " B3);
    assert_keeps("ColumnPaginationFilter(2, 'ac')", A3 " " A4 " " B3 " " C1);
    assert_keeps("PrefixFilter('a') AND ColumnCountGetFilter(2)", A1 " " A3);
}

static void a_test_of_one_column_decides_for_its_row(void **state) {
    (void)state;
    assert_keeps("SingleColumnValueFilter('f', 'a', =, 'binary:0')", ROW_B " " C1);
    assert_keeps("SingleColumnValueFilter('f', 'a', =, 'binary:0', true, true)", ROW_B);
    assert_keeps("SingleColumnValueFilter('f', 'a', =, 'binary:0', true, false)", ROW_A " " ROW_B);
    assert_keeps("SingleColumnValueExcludeFilter('f', 'a', =, 'binary:1', true, true)", A3 " " A4);
    assert_keeps("DependentColumnFilter('f', 'a', true)", A3 " " A4 " " B2);
    assert_keeps("DependentColumnFilter('f', 'a', false, =, 'binary:1')", A1 " " A3);
}

static void skip_drops_a_row_and_while_ends_the_scan(void **state) {
    (void)state;
    assert_keeps("SKIP ValueFilter(!=, 'binary:z')", ROW_A " " C1);
    assert_keeps("SKIP MultiRowRangeFilter('b', true, 'b', true)", ROW_B);
    assert_keeps("WHILE ValueFilter(!=, 'binary:z')", ROW_A " " B1);
    assert_keeps("WHILE RowFilter(!=, 'binary:b')", ROW_A);
}

static void the_order_of_a_list_matters_to_filters_that_count(void **state) {
    (void)state;
    assert_keeps("SingleColumnValueFilter('f', 'b', !=, 'binary:x') AND PageFilter(1)", ROW_B);
    assert_keeps("PageFilter(1) AND SingleColumnValueFilter('f', 'b', !=, 'binary:x')", "");
    assert_keeps("ColumnPaginationFilter(1, 1) OR ValueFilter(=, 'binary:y')", A3 " " A4 " " B2);
}

static void only_the_members_that_kept_a_cell_transform_it(void **state) {
    (void)state;
    assert_keeps("KeyOnlyFilter(true) AND PrefixFilter('c')", "c/g:c@2=\\x00\\x00\\x00\\x01");
    assert_keeps("ColumnPrefixFilter('b') AND KeyOnlyFilter() OR PrefixFilter('c')", "a/f:b@2= " C1);
}

static void an_empty_list_passes_everything(void **state) {
    (void)state;
    for (basalt_filter_kind kind = BASALT_FILTER_AND; kind <= BASALT_FILTER_OR; kind++) {
        assert_int_equal(filter_scan_run(&scan, &(basalt_filter_node){.kind = kind}, &err), BASALT_OK);
        assert_string_equal(basalt_buffer_text(&scan.output), ROW_A " " ROW_B " " C1);
    }
}

static void a_member_of_an_or_that_rejects_the_row_leaks_no_cells(void **state) {
    (void)state;
    assert_keeps(
        "SingleColumnValueFilter('f', 'b', =, 'binary:no', true, true) OR FamilyFilter(=, 'binary:g')",
        A4 " " C1);
    assert_keeps("SKIP ValueFilter(!=, 'binary:z') OR ColumnPrefixFilter('ab')", ROW_A " " B2 " " C1);
}

static void a_column_prefix_inside_another_hides_nothing(void **state) {
    (void)state;
    assert_keeps("MultipleColumnPrefixFilter('ab', 'a')", A1 " " A2 " " A4 " " ROW_B);
    assert_int_equal(filter_scan_run(&scan, parse("MultipleColumnPrefixFilter('ab', 'a', 'ab')"), &err),
                     BASALT_INVALID);
    assert_string_equal(err.message, "bad MultipleColumnPrefixFilter: prefix \"ab\" is given twice");
}

static void a_failing_comparator_is_reported(void **state) {
    (void)state;
    assert_int_equal(filter_scan_run(&scan, parse("SKIP ValueFilter(=, 'long:1')"), &err), BASALT_INVALID);
    assert_string_equal(err.message, "LongComparator needs 8 bytes, but a stored value has 1");
    const char *second_is_bad =
        "ValueFilter(=, 'substring:a') OR RowFilter(=, 'regexstring:(') OR PageFilter(1)";
    assert_int_equal(filter_scan_run(&scan, parse(second_is_bad), &err), BASALT_INVALID);
}

static void reversed_scans_find_fuzzy_keys_and_prefixes_that_end_in_ff(void **state) {
    (void)state;
    static const char *const rows[] = {"aaa", "abb", "abc", "a\xFF", "a\xFF\xFF", "b", "\xFF\xFF"};
    for (size_t i = 0; i < BASALT_COUNT_OF(rows); i++) {
        add_cell(rows[i], "f", "", 1, "");
    }
    scan.reversed = true;
    assert_keeps("FuzzyRowFilter('a?a', '010') AND RowFilter(<, 'binary:az')", "aaa/f:@1=");
    assert_keeps("PrefixFilter('a\xFF')", "a\\xFF\\xFF/f:@1= a\\xFF/f:@1=");
    assert_keeps("PrefixFilter('\xFF')", "\\xFF\\xFF/f:@1=");
}

static void hints_pass_over_what_cannot_match_in_both_directions(void **state) {
    (void)state;
    for (int i = 0; i < 10000; i++) {
        add_cell(basalt_arena_format(&arena, "%04d", i), "f", "q", 1, "");
    }
    static const char *const filters[] = {
        "PrefixFilter('5000')",
        "FuzzyRowFilter('5000', '0000')",
        "MultiRowRangeFilter('5000', true, '5001', false)",
        "(PrefixFilter('5000') OR PrefixFilter('7000x')) AND ColumnPrefixFilter('q')",
    };
    for (size_t i = 0; i < 2 * BASALT_COUNT_OF(filters); i++) {
        scan.reversed = i % 2;
        assert_keeps(filters[i / 2], "5000/f:q@1=");
        assert_in_range(scan.judged_count, 1, 6);
    }
}

static void a_slice_of_a_wide_row_costs_only_its_columns(void **state) {
    (void)state;
    for (int i = 0; i < 10000; i++) {
        add_cell("r", "f", basalt_arena_format(&arena, "%04d", i), 1, "");
    }
    static const char *const filters[] = {
        "ColumnRangeFilter('5000', true, '5001', true)",
        "ColumnPaginationFilter(2, '5000')",
        "MultipleColumnPrefixFilter('5001', '5000')",
        "ColumnPrefixFilter('5000') OR ColumnPrefixFilter('5001')",
    };
    for (size_t i = 0; i < 2 * BASALT_COUNT_OF(filters); i++) {
        scan.reversed = i % 2;
        assert_keeps(filters[i / 2], "r/f:5000@1= r/f:5001@1=");
        assert_in_range(scan.judged_count, 2, 4);
    }
}

static size_t count_kept(void) {
    size_t count = 0;
    for (size_t i = 0; i < scan.output.size; i++) {
        count += scan.output.data[i] == '@';
    }
    return count;
}

static void ten_thousand_arguments_are_all_honoured(void **state) {
    (void)state;
    for (int i = 0; i < 20000; i++) {
        const char *number = basalt_arena_format(&arena, "%05d", i);
        add_cell(number, "f", number, i, "");
    }
    static const char *const forms[][2] = {
        {"MultiRowRangeFilter", "'%1$05d', true, '%1$05d', true, "},
        {"FuzzyRowFilter", "'%05d', '00000', "},
        {"MultipleColumnPrefixFilter", "'%05d', "},
        {"TimestampsFilter", "%d, "},
    };
    for (size_t i = 0; i < 2 * BASALT_COUNT_OF(forms); i++) {
        basalt_buffer_set(&text, basalt_slice_of_text(basalt_arena_format(&arena, "%s(", forms[i / 2][0])));
        for (int argument = 0; argument < 10000; argument++) {
            basalt_buffer_format(&text, forms[i / 2][1], argument * 7 % 10000 * 2);
        }
        basalt_buffer_u8(&text, ')');
        scan.reversed = i % 2;
        assert_int_equal(filter_scan_run(&scan, parse(basalt_buffer_text(&text)), &err), BASALT_OK);
        assert_int_equal(count_kept(), 10000);
    }
}

static bool selects_family(const void *family, basalt_slice tested_family, basalt_slice qualifier) {
    (void)qualifier;
    return basalt_slice_is(tested_family, family);
}

static void what_cannot_be_counted_is_refused_by_name_at_any_depth(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"PageFilter(1)", "PageFilter"},
        {"WHILE KeyOnlyFilter()", "WhileMatchFilter"},
        {"InclusiveStopFilter('a')", "InclusiveStopFilter"},
        {"RandomRowFilter(1)", "RandomRowFilter"},
        {"ColumnCountGetFilter(1)", "ColumnCountGetFilter"},
        {"SingleColumnValueFilter('g', 'q', =, 'binary:')", "SingleColumnValueFilter on column \"g:q\""},
        {"DependentColumnFilter('g', 'q')", "DependentColumnFilter on column \"g:q\""},
        {"FirstKeyOnlyFilter()", "FirstKeyOnlyFilter beside ColumnValueFilter"},
    };
    const char *sound = "ColumnValueFilter('f', 'q', =, 'binary:')";
    assert_int_equal(filter_check_countable(parse(sound), selects_family, "f", &err), BASALT_OK);
    assert_int_equal(filter_check_countable(parse("FirstKeyOnlyFilter()"), selects_family, "f", &err),
                     BASALT_OK);
    for (size_t i = 0; i < BASALT_COUNT_OF(cases); i++) {
        const char *nested =
            basalt_arena_format(&arena, "%s AND (PrefixFilter('a') OR SKIP %s)", sound, cases[i][0]);
        assert_int_equal(filter_check_countable(parse(nested), selects_family, "f", &err), BASALT_INVALID);
        assert_non_null(strstr(err.message, cases[i][1]));
    }
}

static void row_bounds_are_as_tight_as_one_range_can_be(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"PrefixFilter('b') AND KeyOnlyFilter()", "b", "c"},
        {"PrefixFilter('b') OR KeyOnlyFilter()", "", ""},
        {"PrefixFilter('d') OR PrefixFilter('b') OR PrefixFilter('x') AND PrefixFilter('y')", "b", "e"},
        {"RowFilter(>, 'binaryprefix:b') AND RowFilter(<, 'binary:k')", "c", "k"},
        {"MultiRowRangeFilter('m', true, '', true, 'c', true, 'd', true)", "c", ""},
        {"SKIP RowFilter(=, 'binary:b')", "", ""},
    };
    for (size_t i = 0; i < BASALT_COUNT_OF(cases); i++) {
        basalt_key_range bounds = filter_row_bounds(parse(cases[i][0]), &arena);
        assert_string_equal(basalt_arena_text(&arena, bounds.low), cases[i][1]);
        assert_string_equal(basalt_arena_text(&arena, bounds.high), cases[i][2]);
    }
    assert_true(basalt_key_range_is_empty(filter_row_bounds(parse("RowFilter(<, 'binary:')"), &arena)));
}

#define ON_TABLE(test) cmocka_unit_test_setup_teardown(test, fill_table, release)
#define ALONE(test) cmocka_unit_test_teardown(test, release)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_TABLE(row_filters_choose_whole_rows),
        ON_TABLE(cell_filters_choose_cells),
        ON_TABLE(counting_filters_run_on_across_families),
        ON_TABLE(a_test_of_one_column_decides_for_its_row),
        ON_TABLE(skip_drops_a_row_and_while_ends_the_scan),
        ON_TABLE(the_order_of_a_list_matters_to_filters_that_count),
        ON_TABLE(only_the_members_that_kept_a_cell_transform_it),
        ON_TABLE(an_empty_list_passes_everything),
        ON_TABLE(a_member_of_an_or_that_rejects_the_row_leaks_no_cells),
        ON_TABLE(a_column_prefix_inside_another_hides_nothing),
        ON_TABLE(a_failing_comparator_is_reported),
        ALONE(reversed_scans_find_fuzzy_keys_and_prefixes_that_end_in_ff),
        ALONE(hints_pass_over_what_cannot_match_in_both_directions),
        ALONE(a_slice_of_a_wide_row_costs_only_its_columns),
        ALONE(ten_thousand_arguments_are_all_honoured),
        ALONE(what_cannot_be_counted_is_refused_by_name_at_any_depth),
        ALONE(row_bounds_are_as_tight_as_one_range_can_be),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
