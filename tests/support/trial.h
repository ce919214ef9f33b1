/* trial.h: a random history of table "t", played against the engine and the model at once. */
#ifndef BASALT_TESTS_SUPPORT_TRIAL_H
#define BASALT_TESTS_SUPPORT_TRIAL_H

#include "tests/support/engine_fixture.h"
#include "tests/support/model.h"
#include "tests/support/seeded.h"

enum {
    ROWS = 6,
    ROWS_PER_REGION = 3,
    FAMILIES = 3, /* In one history. */
    MANY_VERSIONS = 100000,
    MAX_MUTATIONS = 3,
    MAX_CELLS = 4,
};

static const char *const ROW_KEYS[ROWS] = {"a", "ab", "b", "c", "ca", "d"};
static const char *const FAMILY_NAMES[FAMILIES] = {"f", "g", "h"};
static const char *const QUALIFIERS[] = {"", "count", "q", "qq", "r"};

typedef struct {
    engine_fixture *f;
    seeded dice;
    bool is_settled; /* It does only what no cleanup may change the answer to. */
    table_schema *schema;
    basalt_arena values;
    model_cells stored[ROWS][FAMILIES];
    uint64_t writes;
    size_t cells_checked;
} trial;

/* Each does one random thing to both, and asserts that their answers agree. */
void trial_write(trial *t);
void trial_read(trial *t);
void trial_clean_up(trial *t);

/* Tells the model that the engine has flushed. */
void trial_note_flush(trial *t);

/* The rest is shared by the trial's own files. */

/* Whether the history may uncover old versions, which cleanup could have dropped for being surplus. */
bool trial_may_look_back(const trial *t, size_t family);
time_range trial_pick_time_range(trial *t, size_t family);
void trial_assert_same_cells(trial *t, const basalt_buffer *found, const basalt_buffer *expected);

static inline size_t pick(trial *t, size_t bound) {
    return seeded_below(&t->dice, bound);
}

static inline bool chance(trial *t, unsigned percent) {
    return seeded_chance(&t->dice, percent);
}

static inline int64_t now(const trial *t) {
    return fault_fs_clock(t->f->disk);
}

static inline int64_t pick_timestamp(trial *t) {
    return (now(t) / 100 + 2 - (int64_t)pick(t, 8)) * 100;
}

static inline basalt_slice pick_qualifier(trial *t) {
    return text(QUALIFIERS[pick(t, BASALT_COUNT_OF(QUALIFIERS))]);
}

static inline region *region_of(trial *t, size_t row) {
    return engine_fixture_region(t->f, "t", text(ROW_KEYS[row]));
}

#endif
