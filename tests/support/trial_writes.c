/* Random changes, and what the model says that they store and return. */
#include <sys/param.h>

#include "common/cell.h"
#include "tests/support/trial.h"

/* The visible version of the cell's column that has `skipped` newer ones. Its timestamp is -1 if there is
 * none. */
static basalt_cell read_version(trial *t, size_t row, const basalt_cell *cell, time_range time,
                                size_t skipped) {
    size_t family = cell->family.data[0] - 'f';
    const family_schema *settings = &t->schema->families[family];
    model_cells seen = model_read(&t->stored[row][family],
                                  (model_view){settings, now(t), time, settings->max_versions, false});
    basalt_cell found = {.timestamp = -1};
    for (size_t i = 0; i < seen.count; i++) {
        if (basalt_slice_equal(seen.items[i].cell.qualifier, cell->qualifier) && skipped-- == 0)
            found = seen.items[i].cell;
    }
    free(seen.items);
    return found;
}

static basalt_slice pick_value(trial *t, basalt_slice qualifier) {
    size_t size = basalt_slice_is(qualifier, "count") ? 8 : chance(t, 15) ? pick(t, 3000) : pick(t, 3);
    uint8_t *value = basalt_arena_alloc(&t->values, size);
    return basalt_slice_of(memset(value, 'k' + (int)pick(t, 5), size), size);
}

static basalt_cell pick_cell(trial *t, mutation_kind kind) {
    static const basalt_cell_type markers[] = {BASALT_CELL_DELETE_COLUMN,         BASALT_CELL_DELETE_FAMILY,
                                               BASALT_CELL_DELETE_FAMILY_VERSION, BASALT_CELL_DELETE_VERSION,
                                               BASALT_CELL_DELETE_VERSION,        BASALT_CELL_DELETE_VERSION};
    size_t family = pick(t, FAMILIES);
    basalt_cell cell = {
        .family = text(FAMILY_NAMES[family]), .timestamp = BASALT_NOW, .type = BASALT_CELL_PUT};
    cell.qualifier = pick_qualifier(t);
    if (kind == MUTATION_INCREMENT) cell.qualifier = text("count");
    if (kind == MUTATION_APPEND) cell.qualifier = text("r");
    /* Otherwise a marker might hide a later put, until it is purged. */
    bool may_date = !t->is_settled || t->schema->families[family].new_version_behavior;
    if (may_date && chance(t, 60)) cell.timestamp = pick_timestamp(t);
    if (kind == MUTATION_DELETE) {
        cell.type = markers[pick(t, trial_may_look_back(t, family) ? BASALT_COUNT_OF(markers) : 2)];
        if (cell.type == BASALT_CELL_DELETE_FAMILY || cell.type == BASALT_CELL_DELETE_FAMILY_VERSION)
            cell.qualifier = text("");
        return cell;
    }
    cell.value = pick_value(t, cell.qualifier);
    cell.has_ttl = !t->is_settled && chance(t, 10);
    if (cell.has_ttl) cell.ttl_ms = (int64_t)pick(t, 10) * 100;
    return cell;
}

/* An increment or append has one cell, and is the only one in its change. */
static mutation pick_mutation(trial *t, bool may_read) {
    mutation m = {.kind = chance(t, 30) ? MUTATION_DELETE : MUTATION_PUT, .timestamp = BASALT_NOW};
    m.cell_count = m.kind == MUTATION_DELETE && chance(t, 5) ? 0 : 1 + pick(t, MAX_CELLS);
    if (may_read && chance(t, 20)) {
        m = (mutation){chance(t, 50) ? MUTATION_INCREMENT : MUTATION_APPEND, .cell_count = 1,
                       .returns_cells = true};
    }
    basalt_cell *cells = basalt_arena_zeroed(&t->f->arena, MAX_CELLS, sizeof *cells);
    for (size_t i = 0; i < m.cell_count; i++) {
        cells[i] = pick_cell(t, m.kind);
    }
    m.cells = cells;
    if (m.returns_cells) m.time = trial_pick_time_range(t, cells[0].family.data[0] - 'f');
    return m;
}

static basalt_cell build_on(trial *t, mutation_kind kind, basalt_cell cell, basalt_cell old) {
    if (old.timestamp < 0) return cell;
    size_t size = kind == MUTATION_INCREMENT ? 8 : old.value.size + cell.value.size;
    uint8_t *value = basalt_arena_alloc(&t->values, size);
    if (kind == MUTATION_INCREMENT) {
        basalt_store_be64(value, basalt_load_be64(old.value.data) + basalt_load_be64(cell.value.data));
    } else {
        basalt_store_slice(basalt_store_slice(value, old.value), cell.value);
    }
    if (!cell.has_ttl) cell.ttl_ms = old.ttl_ms;
    cell.has_ttl |= old.has_ttl;
    cell.value = basalt_slice_of(value, size);
    cell.timestamp = BASALT_NOW;
    return cell;
}

/* What one change stores, all worked out from the state before it. */
typedef struct {
    size_t row;
    int64_t put_stamp;
    model_cell cells[MAX_MUTATIONS * MAX_CELLS];
    bool took_newest[MAX_MUTATIONS * MAX_CELLS];
    size_t count;
    basalt_buffer returned;
} outcome;

static int64_t aim_at_newest_version(trial *t, outcome *out, const basalt_cell *marker) {
    size_t taken = 0;
    for (size_t i = 0; i < out->count; i++) {
        const basalt_cell *earlier = &out->cells[i].cell;
        taken += out->took_newest[i] && basalt_slice_equal(earlier->family, marker->family) &&
                 basalt_slice_equal(earlier->qualifier, marker->qualifier);
    }
    out->took_newest[out->count] = true;
    int64_t timestamp = read_version(t, out->row, marker, TIME_RANGE_ALL, taken).timestamp;
    return timestamp < 0 ? now(t) : timestamp;
}

static void foresee_cell(trial *t, outcome *out, const mutation *m, basalt_cell cell) {
    int64_t stamp = m->kind == MUTATION_PUT ? out->put_stamp : now(t);
    if (m->returns_cells) {
        basalt_cell old = read_version(t, out->row, &cell, m->time, 0);
        cell = build_on(t, m->kind, cell, old);
        stamp = MAX(stamp, old.timestamp);
    }
    bool stamped = cell.timestamp == BASALT_NOW;
    if (stamped && cell.type == BASALT_CELL_DELETE_VERSION) stamp = aim_at_newest_version(t, out, &cell);
    if (stamped) cell.timestamp = stamp;
    cell.row = text(ROW_KEYS[out->row]);
    out->cells[out->count++] = (model_cell){cell, t->writes, stamped, false};
    if (m->returns_cells) basalt_cell_encode(&out->returned, &cell, false);
}

static void foresee_change(trial *t, outcome *out, const row_change *change) {
    for (const mutation *m = change->mutations; m < change->mutations + change->mutation_count; m++) {
        for (size_t i = 0; i < (m->cell_count > 0 ? m->cell_count : FAMILIES); i++) {
            foresee_cell(t, out, m,
                         m->cell_count > 0 ? m->cells[i]
                                           : engine_fixture_cell(FAMILY_NAMES[i], BASALT_NOW,
                                                                 BASALT_CELL_DELETE_FAMILY, ""));
        }
    }
    for (size_t i = 0; i < out->count; i++) {
        model_add(&t->stored[out->row][out->cells[i].cell.family.data[0] - 'f'], out->cells[i]);
    }
}

static bool condition_holds(const condition *test, basalt_cell stored) {
    basalt_slice given = test->comparator->value;
    if (given.size == 0) return (stored.value.size == 0) != (test->op == BASALT_NOT_EQUAL);
    int order = basalt_slice_compare(given, stored.value);
    bool by_op[] = {order<0, order <= 0, order == 0, order != 0, order >= 0, order> 0};
    return stored.timestamp >= 0 && by_op[test->op];
}

void trial_write(trial *t) {
    t->writes++;
    outcome expected = {.row = pick(t, ROWS), .put_stamp = now(t)};
    mutation mutations[MAX_MUTATIONS];
    row_change change = {.row = text(ROW_KEYS[expected.row]), .mutations = mutations};
    for (size_t count = chance(t, 20) ? MAX_MUTATIONS : 1; change.mutation_count < count;
         change.mutation_count++) {
        mutations[change.mutation_count] = pick_mutation(t, change.mutation_count == 0);
    }
    basalt_cell checked = pick_cell(t, MUTATION_PUT);
    basalt_comparator operand = {.value = checked.value};
    condition test = {NULL,
                      checked.family,
                      checked.qualifier,
                      pick(t, BASALT_NO_OP),
                      &operand,
                      trial_pick_time_range(t, checked.family.data[0] - 'f')};
    bool applies = true;
    if (chance(t, 20)) {
        change.condition = &test;
        basalt_cell stored = read_version(t, expected.row, &checked, test.time, 0);
        applies = condition_holds(&test, stored);
        /* A put that is lifted into the future would be dated, in a family where that unsettles it. */
        if (t->is_settled && stored.timestamp > now(t)) return;
        expected.put_stamp = MAX(now(t), stored.timestamp);
    }
    if (applies) foresee_change(t, &expected, &change);

    basalt_buffer returned = {0};
    change_result result;
    basalt_status rc = region_mutate(region_of(t, expected.row), &change, false, &t->f->arena, &returned,
                                     &result, &t->f->err);
    if (rc == BASALT_WOULD_BLOCK) rc = engine_fixture_change(t->f, "t", &change, &returned, &result);
    assert_ok(t->f, rc);
    assert_ok(t->f, engine_wait_visible(t->f->engine, result.visible_at, &t->f->err));
    assert_int_equal(result.applied, applies);
    trial_assert_same_cells(t, &returned, &expected.returned);
    basalt_buffer_free(&returned);
    basalt_buffer_free(&expected.returned);
}
