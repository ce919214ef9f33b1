/* A region's life: stamps, nonces, restarts, and what becomes of its files. */
#include "tests/support/engine_fixture.h"

static void rows_survive_a_flush_a_compaction_and_a_power_cut(void **state) {
    engine_fixture *f = *state;
    engine_fixture_create(f, "t", "f g,VERSIONS=3", "m");
    engine_fixture_put(f, "t", "a", "f:q", "1");
    engine_fixture_put(f, "t", "b", "f:q", "2");
    engine_fixture_flush(f, "t");
    engine_fixture_compact(f, "t", true);
    engine_fixture_put(f, "t", "z", "g:q", "3");
    engine_fixture_delete_row(f, "t", "b");
    engine_fixture_cut_power(f, 1);
    assert_string_equal(engine_fixture_scan(f, "t", NULL), "a/f:q=1 z/g:q=3");
    assert_string_equal(engine_fixture_get(f, "t", "z", NULL), "z/g:q=3");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        engine_test(rows_survive_a_flush_a_compaction_and_a_power_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
