/* Corners of a region's reads in which the answer is HBase's, as the differential test finds it. */
#include "common/filter_language.h"
#include "tests/support/engine_fixture.h"

static const char *scan_with(engine_fixture *f, query q, const char *filter_text) {
    assert_ok(f, basalt_filter_parse(basalt_slice_of_text(filter_text), &f->arena, &q.filter, &f->err));
    return engine_fixture_scan(f, "t", &q);
}

static void a_row_wider_than_a_column_count_ends_the_scan_of_its_unread_families(void **state) {
    engine_fixture *f = *state;
    engine_fixture_create(f, "t", "f g h", "");
    engine_fixture_put(f, "t", "a", "f:1", "x");
    engine_fixture_put(f, "t", "a", "g:1", "x");
    engine_fixture_put(f, "t", "a", "h:1", "x");
    engine_fixture_put(f, "t", "b", "g:1", "x");
    engine_fixture_put(f, "t", "b", "h:1", "x");
    engine_fixture_put(f, "t", "c", "f:1", "x");
    assert_string_equal(scan_with(f, query_all(), "ColumnCountGetFilter(1)"), "a/f:1=x c/f:1=x");
}

static void markers_count_as_versions_in_a_filtered_raw_scan(void **state) {
    engine_fixture *f = *state;
    engine_fixture_create(f, "t", "f,VERSIONS=5", "");
    engine_fixture_write(f, "t", "a", engine_fixture_cell("f:q", 8, BASALT_CELL_PUT, "x"));
    engine_fixture_write(f, "t", "a", engine_fixture_cell("f:q", 5, BASALT_CELL_DELETE_VERSION, ""));
    query raw = query_all();
    raw.raw = true;
    assert_non_null(strstr(engine_fixture_scan(f, "t", &raw), "a/f:q@5"));
    assert_string_equal(scan_with(f, raw, "PrefixFilter('a')"), "a/f:q@8=x");
}

static void replacing_a_version_in_one_write_pushes_out_no_other(void **state) {
    engine_fixture *f = *state;
    engine_fixture_create(f, "t", "f,VERSIONS=2,NEW_VERSION_BEHAVIOR=true", "");
    engine_fixture_write(f, "t", "a", engine_fixture_cell("f:q", 1, BASALT_CELL_PUT, "x"));
    engine_fixture_write(f, "t", "a", engine_fixture_cell("f:q", 2, BASALT_CELL_PUT, "y"));
    basalt_cell put = engine_fixture_cell("f:q", 3, BASALT_CELL_PUT, "z");
    basalt_cell marker = engine_fixture_cell("f:q", 2, BASALT_CELL_DELETE_VERSION, "");
    mutation both[] = {{.kind = MUTATION_PUT, .cells = &put, .cell_count = 1},
                       {.kind = MUTATION_DELETE, .cells = &marker, .cell_count = 1}};
    row_change change = {.row = basalt_slice_of_text("a"), .mutations = both, .mutation_count = 2};
    assert_ok(f, engine_fixture_change(f, "t", &change, NULL, NULL));
    query versions = query_all();
    versions.max_versions = 2;
    assert_string_equal(engine_fixture_scan(f, "t", &versions), "a/f:q@3=z a/f:q@1=x");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        engine_test(a_row_wider_than_a_column_count_ends_the_scan_of_its_unread_families),
        engine_test(markers_count_as_versions_in_a_filtered_raw_scan),
        engine_test(replacing_a_version_in_one_write_pushes_out_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
