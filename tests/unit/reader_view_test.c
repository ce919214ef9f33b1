/* Scans that let go of their view between rows, and scans that resume from a read point. */
#include "common/cell.h"
#include "common/filter_language.h"
#include "tests/support/engine_fixture.h"

static reader *open_scan(engine_fixture *f, const query *q, uint64_t read_point) {
    reader *scan;
    assert_ok(f, reader_open(engine_fixture_table(f, "t")->regions[0], q, read_point, &scan, &f->err));
    return scan;
}

/* The values of the next row, or of `max_cells` of its cells, run together. Empty at the end. */
static const char *next_values(engine_fixture *f, reader *scan, uint32_t max_cells) {
    basalt_buffer cells = {0};
    read_result read;
    const read_bounds bounds = {.may_block = true, .max_cells = max_cells};
    assert_ok(f, reader_next(scan, &bounds, &cells, &read, &f->err));
    const char *values = "";
    for (basalt_slice rest = basalt_buffer_slice(&cells); rest.size > 0;) {
        basalt_cell cell;
        assert_ok(f, basalt_cell_decode(&rest, &cell, &f->err));
        values = basalt_arena_format(&f->arena, "%s%s", values, basalt_arena_text(&f->arena, cell.value));
    }
    basalt_buffer_free(&cells);
    return values;
}

/* Each letter is a row, and its value. */
static void put_rows(engine_fixture *f, const char *letters) {
    for (; *letters != '\0'; letters++) {
        const char row[] = {*letters, '\0'};
        engine_fixture_put(f, "t", row, "f:1", row);
    }
}

/* Reads a row at a time, from a new view each time. */
static const char *scan_releasing(engine_fixture *f, const query *q) {
    reader *scan = open_scan(f, q, 0);
    const char *all = "";
    for (const char *row = NULL; row == NULL || row[0] != '\0';) {
        put_rows(f, "a");
        engine_fixture_flush(f, "t");
        reader_release_view(scan);
        reader_release_view(scan);
        row = next_values(f, scan, 0);
        all = basalt_arena_format(&f->arena, "%s%s", all, row);
    }
    reader_close(scan);
    return all;
}

static void letting_go_between_rows_neither_skips_nor_repeats_one(void **state) {
    engine_fixture *f = *state;
    engine_fixture_create(f, "t", "f g", "");
    put_rows(f, "abde");
    engine_fixture_put(f, "t", "c", "g:1", "c");
    query q = query_all();
    assert_string_equal(scan_releasing(f, &q), "abcde");
    q.reversed = true;
    assert_string_equal(scan_releasing(f, &q), "edcba");
    q.rows = (basalt_key_range){text("b"), text("e")};
    assert_string_equal(scan_releasing(f, &q), "dcb");
    q.reversed = false;
    assert_string_equal(scan_releasing(f, &q), "bcd");
    assert_ok(f, basalt_filter_parse(text("PageFilter(2)"), &f->arena, &q.filter, &f->err));
    assert_string_equal(scan_releasing(f, &q), "bc");
}

static void a_scan_lets_go_only_between_rows_and_then_sees_newer_writes(void **state) {
    engine_fixture *f = *state;
    engine_fixture_create(f, "t", "f", "");
    put_rows(f, "ab");
    engine_fixture_put(f, "t", "a", "f:2", "old");
    query all = query_all();
    reader *scan = open_scan(f, &all, 0);
    assert_string_equal(next_values(f, scan, 1), "a");
    engine_fixture_put(f, "t", "a", "f:2", "new");
    engine_fixture_put(f, "t", "b", "f:1", "new");
    engine_fixture_flush(f, "t");
    reader_release_view(scan);
    assert_string_equal(next_values(f, scan, 0), "old");

    size_t pinned = memory_used(&f->memory, MEMORY_MEMTABLES);
    reader_release_view(scan);
    assert_true(memory_used(&f->memory, MEMORY_MEMTABLES) < pinned);
    assert_string_equal(next_values(f, scan, 0), "new");
    reader_close(scan);
}

static void a_scan_goes_on_from_a_view_with_other_families(void **state) {
    engine_fixture *f = *state;
    engine_fixture_create(f, "t", "e f", "");
    put_rows(f, "ab");
    engine_fixture_put(f, "t", "b", "e:1", "dropped");
    query all = query_all();
    reader *scan = open_scan(f, &all, 0);
    assert_string_equal(next_values(f, scan, 0), "a");
    table_descriptor altered = engine_fixture_describe(f, "t", "f g h");
    assert_ok(f, ddl_modify_table(f->catalog, &altered, &f->err));
    engine_fixture_flush(f, "t");
    reader_release_view(scan);
    assert_string_equal(next_values(f, scan, 0), "b");
    assert_string_equal(next_values(f, scan, 0), "");
    reader_close(scan);
}

static const char *first_row_at(engine_fixture *f, uint64_t read_point) {
    query all = query_all();
    reader *scan = open_scan(f, &all, read_point);
    const char *values = next_values(f, scan, 0);
    reader_close(scan);
    return values;
}

static void a_read_point_is_honoured_until_a_flush_passes_it(void **state) {
    engine_fixture *f = *state;
    engine_fixture_create(f, "t", "f", "");
    engine_fixture_put(f, "t", "a", "f:1", "old");
    uint64_t read_point = engine_read_point(f->engine);
    engine_fixture_put(f, "t", "a", "f:1", "new");
    engine_fixture_put(f, "t", "a", "f:2", "er");
    assert_string_equal(first_row_at(f, read_point), "old");
    assert_string_equal(first_row_at(f, UINT64_MAX), "newer");
    engine_fixture_flush(f, "t");
    assert_string_equal(first_row_at(f, read_point), "newer");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        engine_test(letting_go_between_rows_neither_skips_nor_repeats_one),
        engine_test(a_scan_lets_go_only_between_rows_and_then_sees_newer_writes),
        engine_test(a_scan_goes_on_from_a_view_with_other_families),
        engine_test(a_read_point_is_honoured_until_a_flush_passes_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
