/* Writers, readers, flushes and compactions all at once. Each write adds 1 to a row's counter in every
 * family, so a row whose counters differ is torn. The threads abort on a fault, since cmocka is not for them.
 */
#include <pthread.h>

#include "common/cell.h"
#include "tests/support/engine_fixture.h"
#include "tests/support/seeded.h"

enum {
    ROWS = 6,
    FAMILIES = 3,
    WRITERS = 3,
    READERS = 3,
    WRITES_EACH = 1500,
};

static const char *const COLUMNS[FAMILIES] = {"f:n", "g:n", "h:n"};
static const char ROW_KEYS[] = "abcdef";

typedef struct {
    engine *engine;
    region *region;
    _Atomic uint64_t acknowledged[ROWS]; /* A count that each row is known to have reached. */
    atomic_int writers_left;
} shared;

typedef struct {
    shared *all;
    seeded dice;
    pthread_t thread;
    basalt_arena scratch;
    basalt_buffer cells;
    basalt_error err;
} actor;

static basalt_slice key_of(size_t row) {
    return basalt_slice_of(ROW_KEYS + row, 1);
}

/* Takes one row's cells out of the buffer, and notes their count as reached. */
static void take_row(actor *a, size_t row, uint64_t at_least) {
    basalt_slice rest = basalt_buffer_slice(&a->cells);
    uint64_t counts[FAMILIES];
    for (size_t i = 0; i < FAMILIES; i++) {
        basalt_cell cell;
        BASALT_ASSERT(basalt_cell_decode(&rest, &cell, NULL) == BASALT_OK);
        counts[i] = basalt_load_be64(cell.value.data);
        BASALT_ASSERT(basalt_slice_equal(cell.row, key_of(row)) && counts[i] == counts[0]);
    }
    BASALT_ASSERT(rest.size == 0 && counts[0] >= at_least);
    a->all->acknowledged[row] = counts[0];
    a->cells.size = 0;
    basalt_arena_reset(&a->scratch);
}

static void increment(actor *a, size_t row) {
    basalt_cell cells[FAMILIES];
    for (size_t i = 0; i < FAMILIES; i++) {
        cells[i] = engine_fixture_cell(COLUMNS[i], BASALT_NOW, BASALT_CELL_PUT, "");
        cells[i].value = basalt_slice_of("\0\0\0\0\0\0\0\1", 8);
    }
    mutation m = {MUTATION_INCREMENT, cells, FAMILIES, .time = TIME_RANGE_ALL, .returns_cells = true};
    row_change change = {.row = key_of(row), .mutations = &m, .mutation_count = 1};
    uint64_t before = a->all->acknowledged[row];
    change_result result;
    basalt_status rc = BASALT_WOULD_BLOCK;
    for (bool may_block = false; rc == BASALT_WOULD_BLOCK; may_block = true) {
        rc = region_mutate(a->all->region, &change, may_block, &a->scratch, &a->cells, &result, &a->err);
    }
    BASALT_ASSERT(rc == BASALT_OK &&
                  engine_wait_visible(a->all->engine, result.visible_at, &a->err) == BASALT_OK);
    take_row(a, row, before + 1);
}

static void *write_rows(void *context) {
    actor *a = context;
    for (size_t i = 0; i < WRITES_EACH; i++) {
        increment(a, i % ROWS);
    }
    a->all->writers_left--;
    return NULL;
}

static void get(actor *a, size_t row) {
    uint64_t before = a->all->acknowledged[row];
    query all = query_all();
    get_options options = {.may_block = true, .sees_pending = seeded_chance(&a->dice, 30)};
    get_result result;
    basalt_status rc =
        region_get(a->all->region, key_of(row), &all, options, &a->scratch, &a->cells, &result, &a->err);
    BASALT_ASSERT(rc == BASALT_OK &&
                  engine_wait_visible(a->all->engine, result.visible_at, &a->err) == BASALT_OK);
    take_row(a, row, before);
}

static void scan(actor *a) {
    uint64_t before[ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        before[row] = a->all->acknowledged[row];
    }
    query all = query_all();
    all.reversed = seeded_chance(&a->dice, 50);
    reader *rows;
    BASALT_ASSERT(reader_open(a->all->region, &all, 0, &rows, &a->err) == BASALT_OK);
    for (size_t i = 0; i < ROWS; i++) {
        size_t row = all.reversed ? ROWS - 1 - i : i;
        read_result result;
        BASALT_ASSERT(reader_next(rows, &(read_bounds){.may_block = true}, &a->cells, &result, &a->err) ==
                      BASALT_OK);
        take_row(a, row, before[row]);
        reader_release_view(rows);
    }
    reader_close(rows);
}

static void *read_rows(void *context) {
    actor *a = context;
    while (a->all->writers_left > 0) {
        get(a, seeded_below(&a->dice, ROWS));
        if (seeded_chance(&a->dice, 20)) scan(a);
        if (seeded_chance(&a->dice, 5)) sched_yield();
    }
    return NULL;
}

static void free_actor(actor *a) {
    basalt_arena_free(&a->scratch);
    basalt_buffer_free(&a->cells);
}

static void no_row_is_torn_no_read_goes_back_and_no_increment_is_lost(void **state) {
    engine_fixture *f = *state;
    engine_fixture_create(f, "t", "f g h,NEW_VERSION_BEHAVIOR=true", "");
    fault_fs_set_would_block(f->disk, 20);
    shared all = {f->engine, engine_fixture_table(f, "t")->regions[0], .writers_left = WRITERS};
    actor director = {&all, .dice = seeded_start(1)};
    for (size_t row = 0; row < ROWS; row++) {
        increment(&director, row);
    }
    actor actors[WRITERS + READERS];
    for (size_t i = 0; i < WRITERS + READERS; i++) {
        actors[i] = (actor){&all, .dice.seed = seeded_next(&director.dice)};
        assert_int_equal(
            pthread_create(&actors[i].thread, NULL, i < WRITERS ? write_rows : read_rows, &actors[i]), 0);
    }
    while (all.writers_left > 0) {
        fault_fs_advance_clock(f->disk, (int64_t)seeded_below(&director.dice, 3) - 1);
        engine_fixture_flush(f, "t");
        if (seeded_chance(&director.dice, 10)) region_request_compaction(all.region, 0, true);
        sched_yield();
    }
    for (size_t i = 0; i < WRITERS + READERS; i++) {
        pthread_join(actors[i].thread, NULL);
        free_actor(&actors[i]);
    }

    engine_fixture_cut_power(f, 1);
    all = (shared){f->engine, .region = engine_fixture_table(f, "t")->regions[0]};
    scan(&director);
    for (size_t row = 0; row < ROWS; row++) {
        assert_int_equal(all.acknowledged[row], 1 + WRITERS * WRITES_EACH / ROWS);
    }
    free_actor(&director);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        engine_test(no_row_is_torn_no_read_goes_back_and_no_increment_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
