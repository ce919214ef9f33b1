/* Seeded random histories, played against the engine and against tests/support/model.h. Every answer must be
 * the model's, to the byte. Some answers depend on cleanup, so there are two kinds of history:
 *
 * - any at all, with cleanup only on request, which the model then does too;
 * - those whose answers no cleanup may change, with the engine flushing and merging as it likes. */
#include "tests/support/trial.h"

static const char *const SETTINGS[] = {
    "VERSIONS=1",
    "VERSIONS=3",
    "VERSIONS=100000",
    "VERSIONS=100000,TTL=1",
    "VERSIONS=3,MIN_VERSIONS=1,TTL=1",
    "VERSIONS=2,KEEP_DELETED_CELLS=TRUE",
    "VERSIONS=100000,KEEP_DELETED_CELLS=TRUE,TTL=2",
    "VERSIONS=4,MIN_VERSIONS=2,KEEP_DELETED_CELLS=TTL,TTL=1",
    "VERSIONS=1,NEW_VERSION_BEHAVIOR=true",
    "VERSIONS=2,NEW_VERSION_BEHAVIOR=true",
    "VERSIONS=3,MIN_VERSIONS=1,NEW_VERSION_BEHAVIOR=true,TTL=1",
    "VERSIONS=2,NEW_VERSION_BEHAVIOR=true,KEEP_DELETED_CELLS=TRUE",
};

static void take_step(trial *t) {
    basalt_arena_reset(&t->f->arena);
    if (chance(t, 70)) fault_fs_advance_clock(t->f->disk, chance(t, 3) ? 100 - now(t) % 100 : 1);
    if (pick(t, 200) == 0) fault_fs_advance_clock(t->f->disk, 700);
    if (chance(t, 50)) {
        trial_write(t);
    } else {
        trial_read(t);
    }
    if (chance(t, 2)) trial_clean_up(t);
    if (pick(t, 400) == 0) {
        engine_fixture_reopen(t->f, chance(t, 50));
        trial_note_flush(t);
    }
}

static void play_history(uint64_t seed, const char *const *settings, bool is_settled) {
    engine_fixture *f = engine_fixture_new(fault_fs_new(seed));
    fault_fs_set_would_block(f->disk, 20);
    f->options.delete_grace_ms = 0;
    f->options.file_bytes = 1 << 10;
    f->options.flush_bytes = 16 << 10;
    if (!is_settled) f->options.flush_bytes = f->options.log_bytes = 1 << 30;
    assert_ok(f, engine_fixture_open(f));
    engine_fixture_create(f, "t",
                          basalt_arena_format(&f->arena, "f,%s g,%s h,%s ,COMPACTION_ENABLED=%s", settings[0],
                                              settings[1], settings[2], is_settled ? "true" : "false"),
                          ROW_KEYS[ROWS_PER_REGION]);
    trial t = {
        f, {.seed = seed}, is_settled, .schema = table_schema_ref(engine_fixture_table(f, "t")->schema)};
    for (int step = 0; step < 1500; step++) {
        take_step(&t);
    }
    assert_true(t.cells_checked > 300);
    for (size_t i = 0; i < ROWS * FAMILIES; i++) {
        free(t.stored[i / FAMILIES][i % FAMILIES].items);
    }
    table_schema_unref(t.schema);
    basalt_arena_free(&t.values);
    engine_fixture_free(f);
}

static void play_histories(uint64_t usual_seed, bool is_settled) {
    seeded dice = seeded_start(usual_seed);
    for (size_t first = 0; first < BASALT_COUNT_OF(SETTINGS); first += FAMILIES) {
        play_history(seeded_next(&dice), SETTINGS + first, is_settled);
    }
}

static void any_history_gives_the_models_answers_through_flushes_and_major_compactions(void **state) {
    (void)state;
    play_histories(1, false);
}

static void background_cleanup_changes_no_answer_about_a_settled_row(void **state) {
    (void)state;
    play_histories(2, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_history_gives_the_models_answers_through_flushes_and_major_compactions),
        cmocka_unit_test(background_cleanup_changes_no_answer_about_a_settled_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
