#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>

#include "common/escape.h"
#include "common/filter_language.h"
#include "server/filter/countable.h"
#include "tests/support/filter_scan.h"
#include "tests/support/seeded.h"

/* Random filters run with all their hints, against a model that judges each cell by itself. */

enum {
    TABLE_COUNT = 20,
    FILTERS_PER_TABLE = 100,
    KEY_MAX_BYTES = 3,
};

/* Neighbours, and both ends of the range. */
static const uint8_t alphabet[] = {0x00, 'a', 'b', 0xFF};

static seeded dice;
static basalt_arena arena;
static basalt_buffer text;
static basalt_buffer wanted;
static basalt_cell *cells;
static size_t cell_capacity;
static filter_scan scan;

static size_t pick(size_t count) {
    return seeded_below(&dice, count);
}

static basalt_slice random_key(size_t size) {
    uint8_t *key = basalt_arena_alloc(&arena, size);
    for (size_t i = 0; i < size; i++) {
        key[i] = alphabet[pick(sizeof alphabet)];
    }
    return basalt_slice_of(key, size);
}

static int compare_cells(const void *left, const void *right) {
    const basalt_cell *a = left;
    const basalt_cell *b = right;
    int order = basalt_slice_compare(a->row, b->row);
    if (order == 0) order = basalt_slice_compare(a->family, b->family);
    if (order == 0) order = basalt_slice_compare(a->qualifier, b->qualifier);
    return order != 0 ? order : (int)(b->timestamp - a->timestamp);
}

static void fill_table(void) {
    size_t count = 1 + pick(400);
    cells = basalt_arena_grow(&arena, cells, &cell_capacity, count, sizeof *cells);
    for (size_t i = 0; i < count; i++) {
        cells[i] = (basalt_cell){.type = BASALT_CELL_PUT, .timestamp = (int64_t)pick(5)};
        cells[i].row = random_key(1 + pick(KEY_MAX_BYTES));
        cells[i].family = basalt_slice_of_text(pick(2) ? "f" : "g");
        cells[i].qualifier = random_key(pick(KEY_MAX_BYTES));
        cells[i].value = random_key(1);
    }
    qsort(cells, count, sizeof *cells, compare_cells);
    scan.cells = cells;
    scan.cell_count = 1;
    for (size_t i = 1; i < count; i++) {
        if (compare_cells(&cells[i], &cells[scan.cell_count - 1]) != 0) cells[scan.cell_count++] = cells[i];
    }
}

static void write_key(const char *before, basalt_slice key) {
    basalt_buffer_format(&text, "'%s", before);
    basalt_buffer_append(&text, key);
    basalt_buffer_format(&text, "' ");
}

static void write_range(void) {
    basalt_slice ends[2];
    do {
        ends[0] = random_key(pick(KEY_MAX_BYTES + 1));
        ends[1] = random_key(pick(KEY_MAX_BYTES + 1));
    } while (ends[1].size > 0 && basalt_slice_compare(ends[0], ends[1]) >= 0);
    for (size_t i = 0; i < 2; i++) {
        write_key("", ends[i]);
        basalt_buffer_format(&text, pick(2) ? "true " : "false ");
    }
}

static void write_fuzzy_key(void) {
    uint8_t mask[KEY_MAX_BYTES + 1];
    size_t size = 1 + pick(sizeof mask);
    for (size_t i = 0; i < size; i++) {
        mask[i] = pick(3) == 0;
    }
    write_key("", random_key(size));
    write_key("", basalt_slice_of(mask, size));
}

static void write_test(void) {
    static const char *const operators[] = {"<", "<=", "=", "!=", ">=", ">"};
    basalt_buffer_format(&text, "%s ", operators[pick(BASALT_COUNT_OF(operators))]);
    const char *type = pick(2) ? "binary:" : "binaryprefix:";
    write_key(type, random_key(pick(KEY_MAX_BYTES)));
}

static void write_prefix(void) {
    write_key("", random_key(pick(KEY_MAX_BYTES)));
}

static void write_distinct_prefixes(void) {
    for (size_t size = 1; size <= KEY_MAX_BYTES; size++) {
        write_key("", random_key(size));
    }
}

static void write_timestamps(void) {
    for (int i = 0; i < 2; i++) {
        basalt_buffer_format(&text, "%zu ", pick(5));
    }
    basalt_buffer_format(&text, pick(2) ? "true" : "false");
}

static void write_filter(int depth) {
    static const struct {
        const char *name;
        void (*write_argument)(void);
        size_t most;
    } terms[] = {
        {"PrefixFilter", write_prefix, 1},
        {"MultiRowRangeFilter", write_range, 4},
        {"FuzzyRowFilter", write_fuzzy_key, 2},
        {"FuzzyRowFilter", write_fuzzy_key, 12},
        {"RowFilter", write_test, 1},
        {"ValueFilter", write_test, 1},
        {"ColumnPrefixFilter", write_prefix, 1},
        {"MultipleColumnPrefixFilter", write_distinct_prefixes, 1},
        {"ColumnRangeFilter", write_range, 1},
        {"TimestampsFilter", write_timestamps, 1},
    };
    if (depth > 0 && pick(3) > 0) {
        const char *separator = pick(2) ? " AND " : " OR ";
        for (size_t i = 0, count = 2 + pick(2); i < count; i++) {
            basalt_buffer_format(&text, "%s", i == 0 ? "(" : separator);
            write_filter(depth - 1);
        }
    } else {
        size_t term = pick(BASALT_COUNT_OF(terms));
        basalt_buffer_format(&text, "%s(", terms[term].name);
        for (size_t count = 1 + pick(terms[term].most); count > 0; count--) {
            terms[term].write_argument();
        }
    }
    basalt_buffer_u8(&text, ')');
}

static bool passes_test(const basalt_filter_test *test, basalt_slice stored) {
    basalt_slice operand = test->comparator.value;
    bool is_prefix = test->comparator.kind == BASALT_COMPARATOR_BINARY_PREFIX;
    int order =
        is_prefix && basalt_slice_starts_with(stored, operand) ? 0 : basalt_slice_compare(stored, operand);
    return (bool[]){order<0, order <= 0, order == 0, order != 0, order >= 0, order> 0}[test->op];
}

static bool is_within(const basalt_filter_range *range, basalt_slice key) {
    if (range->start.size > 0 && basalt_slice_compare(key, range->start) < !range->include_start)
        return false;
    return range->stop.size == 0 || basalt_slice_compare(key, range->stop) < range->include_stop;
}

static bool matches_fuzzy(const basalt_fuzzy_key *fuzzy, basalt_slice row) {
    for (size_t i = 0; i < row.size && i < fuzzy->key.size; i++) {
        if (fuzzy->mask[i] && row.data[i] != fuzzy->key.data[i]) return false;
    }
    return true;
}

static bool row_passes_test(const basalt_filter_test *test, basalt_slice row) {
    for (const basalt_cell *cell = cells; cell < cells + scan.cell_count; cell++) {
        if (basalt_slice_equal(cell->row, row) && basalt_slice_equal(cell->family, test->family) &&
            basalt_slice_equal(cell->qualifier, test->qualifier)) {
            return passes_test(test, cell->value);
        }
    }
    return !test->filter_if_missing;
}

static bool model_keeps(const basalt_filter_node *node, const basalt_cell *cell);

static size_t count_matches(const basalt_filter_node *node, const basalt_cell *cell) {
    size_t count = 0;
    for (size_t i = 0; i < node->child_count; i++) {
        count += model_keeps(&node->children[i], cell);
    }
    for (size_t i = 0; node->kind == BASALT_FILTER_MULTI_ROW_RANGE && i < node->ranges.count; i++) {
        count += is_within(&node->ranges.items[i], cell->row);
    }
    for (size_t i = 0; node->kind == BASALT_FILTER_FUZZY_ROW && i < node->fuzzy.count; i++) {
        count += matches_fuzzy(&node->fuzzy.items[i], cell->row);
    }
    for (size_t i = 0; node->kind == BASALT_FILTER_MULTIPLE_COLUMN_PREFIX && i < node->keys.count; i++) {
        count += basalt_slice_starts_with(cell->qualifier, node->keys.items[i]);
    }
    for (size_t i = 0; node->kind == BASALT_FILTER_TIMESTAMPS && i < node->timestamps.count; i++) {
        count += node->timestamps.items[i] == cell->timestamp;
    }
    return count;
}

static bool model_keeps(const basalt_filter_node *node, const basalt_cell *cell) {
    switch (node->kind) {
    case BASALT_FILTER_AND:
        return count_matches(node, cell) == node->child_count;
    case BASALT_FILTER_PREFIX:
        return basalt_slice_starts_with(cell->row, node->key);
    case BASALT_FILTER_COLUMN_PREFIX:
        return basalt_slice_starts_with(cell->qualifier, node->key);
    case BASALT_FILTER_COLUMN_RANGE:
        return is_within(&node->columns.range, cell->qualifier);
    case BASALT_FILTER_ROW:
        return passes_test(&node->test, cell->row);
    case BASALT_FILTER_VALUE:
        return passes_test(&node->test, cell->value);
    case BASALT_FILTER_SINGLE_COLUMN_VALUE:
        return row_passes_test(&node->test, cell->row);
    default:
        return count_matches(node, cell) > 0;
    }
}

static void run_model(const basalt_filter_node *tree) {
    basalt_key_range bounds = filter_row_bounds(tree, &arena);
    wanted.size = 0;
    for (size_t i = 0; i < scan.cell_count; i++) {
        const basalt_cell *first = &cells[scan.reversed ? scan.cell_count - 1 - i : i];
        if (first > cells && basalt_slice_equal(first[-1].row, first->row)) continue;
        for (const basalt_cell *cell = first;
             cell < cells + scan.cell_count && basalt_slice_equal(cell->row, first->row); cell++) {
            if (!model_keeps(tree, cell)) continue;
            assert_true(basalt_key_range_contains(bounds, cell->row));
            filter_scan_print(&wanted, cell);
        }
    }
}

static void check_one_filter(void) {
    text.size = 0;
    if (pick(5) == 0) {
        basalt_buffer_format(&text, "SingleColumnValueFilter('g' '' ");
        write_test();
        basalt_buffer_format(&text, "%s true) OR ", pick(2) ? "true" : "false");
    }
    write_filter((int)pick(4));
    const basalt_filter_node *tree;
    basalt_error err;
    assert_int_equal(basalt_filter_parse(basalt_buffer_slice(&text), &arena, &tree, &err), BASALT_OK);
    scan.reversed = pick(2);
    assert_int_equal(filter_scan_run(&scan, tree, &err), BASALT_OK);
    run_model(tree);
    if (basalt_slice_equal(basalt_buffer_slice(&scan.output), basalt_buffer_slice(&wanted))) return;
    print_error("%s, reversed %d\n", basalt_show(basalt_buffer_slice(&text)).text, scan.reversed);
    assert_string_equal(basalt_buffer_text(&scan.output), basalt_buffer_text(&wanted));
}

static void hints_and_row_bounds_lose_no_cell_in_either_direction(void **state) {
    (void)state;
    dice = seeded_start(1);
    for (int table = 0; table < TABLE_COUNT; table++) {
        fill_table();
        for (int i = 0; i < FILTERS_PER_TABLE; i++) {
            check_one_filter();
        }
    }
    basalt_buffer_free(&scan.output);
    basalt_buffer_free(&wanted);
    basalt_buffer_free(&text);
    basalt_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hints_and_row_bounds_lose_no_cell_in_either_direction)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
