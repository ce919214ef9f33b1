#include "tests/support/trial.h"

#include <sys/param.h>

#include "common/cell.h"

bool trial_may_look_back(const trial *t, size_t family) {
    const family_schema *settings = &t->schema->families[family];
    if (!t->is_settled) return true;
    return settings->min_versions == 0 &&
           (settings->new_version_behavior || settings->max_versions == MANY_VERSIONS);
}

time_range trial_pick_time_range(trial *t, size_t family) {
    time_range range = TIME_RANGE_ALL;
    if (chance(t, 20)) range.from = pick_timestamp(t);
    int64_t to = pick_timestamp(t) + (int64_t)pick(t, 2);
    if (chance(t, 30) && trial_may_look_back(t, family)) range.to = MAX(range.from, to);
    return range;
}

void trial_assert_same_cells(trial *t, const basalt_buffer *found, const basalt_buffer *expected) {
    basalt_slice sides[] = {basalt_buffer_slice(found), basalt_buffer_slice(expected)};
    t->cells_checked += expected->size > 0;
    if (basalt_slice_equal(sides[0], sides[1])) return;
    for (size_t side = 0; side < 2; side++) {
        print_error("%s:\n", side == 0 ? "found" : "expected");
        for (basalt_cell c;
             sides[side].size > 0 && basalt_cell_decode(&sides[side], &c, NULL) == BASALT_OK;) {
            print_error("  %.*s/%.*s:%.*s @%" PRId64 " type %d, %zu bytes\n", (int)c.row.size, c.row.data,
                        (int)c.family.size, c.family.data, (int)c.qualifier.size, c.qualifier.data,
                        c.timestamp, c.type, c.value.size);
        }
    }
    fail_msg("the answers differ after %" PRIu64 " writes, at %" PRId64, t->writes, now(t));
}

void trial_note_flush(trial *t) {
    for (size_t i = 0; i < ROWS * FAMILIES && !t->is_settled; i++) {
        model_flush(&t->stored[i / FAMILIES][i % FAMILIES], &t->schema->families[i % FAMILIES], now(t));
    }
}

static void note_major_compaction(trial *t, size_t first_row, size_t family) {
    int64_t earliest_put = INT64_MAX;
    for (size_t row = first_row; row < first_row + ROWS_PER_REGION; row++) {
        const model_cells *cells = &t->stored[row][family];
        for (const model_cell *c = cells->items; c < cells->items + cells->count; c++) {
            if (c->flushed && c->cell.type == BASALT_CELL_PUT)
                earliest_put = MIN(earliest_put, c->cell.timestamp);
        }
    }
    for (size_t row = first_row; row < first_row + ROWS_PER_REGION; row++) {
        model_compact_major(&t->stored[row][family], &t->schema->families[family], now(t), earliest_put);
    }
}

void trial_clean_up(trial *t) {
    if (chance(t, 75)) {
        engine_fixture_flush(t->f, "t");
        trial_note_flush(t);
        return;
    }
    engine_fixture_compact(t->f, "t", !t->is_settled || chance(t, 50));
    for (size_t i = 0; i < ROWS / ROWS_PER_REGION * FAMILIES && !t->is_settled; i++) {
        note_major_compaction(t, i / FAMILIES * ROWS_PER_REGION, i % FAMILIES);
    }
}
