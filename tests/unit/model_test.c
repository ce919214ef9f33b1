/* Seeded random histories, played against the engine and against tests/support/model.h. Every answer must be
 * the model's, to the byte. Some answers depend on cleanup, so there are two kinds of history:
 *
 * - any at all, with cleanup only on request, which the model then does too;
 * - those whose answers no cleanup may change, with the engine flushing and merging as it likes. */
#include <sys/param.h>

#include "common/alloc.h"
#include "common/cell.h"
#include "common/filter_language.h"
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

typedef struct {
    engine_fixture *f;
    seeded dice;
    bool is_settled; /* The second kind of history. */
    table_schema *schema;
    basalt_arena values;
    model_cells stored[ROWS][FAMILIES];
    uint64_t writes;
    size_t cells_checked;
} history;

static size_t pick(history *h, size_t bound) {
    return seeded_below(&h->dice, bound);
}

static bool chance(history *h, unsigned percent) {
    return seeded_chance(&h->dice, percent);
}

static int64_t now(const history *h) {
    return fault_fs_clock(h->f->disk);
}

static int64_t pick_timestamp(history *h) {
    return (now(h) / 100 + 2 - (int64_t)pick(h, 8)) * 100;
}

static basalt_slice pick_qualifier(history *h) {
    return text(QUALIFIERS[pick(h, BASALT_COUNT_OF(QUALIFIERS))]);
}

static region *region_of(history *h, size_t row) {
    return engine_fixture_region(h->f, "t", text(ROW_KEYS[row]));
}

/* Whether the history may uncover old versions, which cleanup could have dropped for being surplus. */
static bool may_look_back(const history *h, size_t family) {
    const family_schema *settings = &h->schema->families[family];
    if (!h->is_settled) return true;
    return settings->min_versions == 0 &&
           (settings->new_version_behavior || settings->max_versions == MANY_VERSIONS);
}

static time_range pick_time_range(history *h, size_t family) {
    time_range range = TIME_RANGE_ALL;
    if (chance(h, 20)) range.from = pick_timestamp(h);
    int64_t to = pick_timestamp(h) + (int64_t)pick(h, 2);
    if (chance(h, 30) && may_look_back(h, family)) range.to = MAX(range.from, to);
    return range;
}

static void assert_same_cells(history *h, const basalt_buffer *found, const basalt_buffer *expected) {
    basalt_slice sides[] = {basalt_buffer_slice(found), basalt_buffer_slice(expected)};
    h->cells_checked += expected->size > 0;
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
    fail_msg("the answers differ after %" PRIu64 " writes, at %" PRId64, h->writes, now(h));
}

/* Writes. */

/* The visible version of the cell's column that has `skipped` newer ones. Its timestamp is -1 if there is
 * none. */
static basalt_cell read_version(history *h, size_t row, const basalt_cell *cell, time_range time,
                                size_t skipped) {
    size_t family = cell->family.data[0] - 'f';
    const family_schema *settings = &h->schema->families[family];
    model_cells seen = model_read(&h->stored[row][family],
                                  (model_view){settings, now(h), time, settings->max_versions, false});
    basalt_cell found = {.timestamp = -1};
    for (size_t i = 0; i < seen.count; i++) {
        if (basalt_slice_equal(seen.items[i].cell.qualifier, cell->qualifier) && skipped-- == 0)
            found = seen.items[i].cell;
    }
    free(seen.items);
    return found;
}

static basalt_slice pick_value(history *h, basalt_slice qualifier) {
    size_t size = basalt_slice_is(qualifier, "count") ? 8 : chance(h, 15) ? pick(h, 3000) : pick(h, 3);
    uint8_t *value = basalt_arena_alloc(&h->values, size);
    return basalt_slice_of(memset(value, 'k' + (int)pick(h, 5), size), size);
}

static basalt_cell pick_cell(history *h, mutation_kind kind) {
    static const basalt_cell_type markers[] = {BASALT_CELL_DELETE_COLUMN,         BASALT_CELL_DELETE_FAMILY,
                                               BASALT_CELL_DELETE_FAMILY_VERSION, BASALT_CELL_DELETE_VERSION,
                                               BASALT_CELL_DELETE_VERSION,        BASALT_CELL_DELETE_VERSION};
    size_t family = pick(h, FAMILIES);
    basalt_cell cell = {
        .family = text(FAMILY_NAMES[family]), .timestamp = BASALT_NOW, .type = BASALT_CELL_PUT};
    cell.qualifier = pick_qualifier(h);
    if (kind == MUTATION_INCREMENT) cell.qualifier = text("count");
    if (kind == MUTATION_APPEND) cell.qualifier = text("r");
    /* Otherwise a marker might hide a later put, until it is purged. */
    bool may_date = !h->is_settled || h->schema->families[family].new_version_behavior;
    if (may_date && chance(h, 60)) cell.timestamp = pick_timestamp(h);
    if (kind == MUTATION_DELETE) {
        cell.type = markers[pick(h, may_look_back(h, family) ? BASALT_COUNT_OF(markers) : 2)];
        if (cell.type == BASALT_CELL_DELETE_FAMILY || cell.type == BASALT_CELL_DELETE_FAMILY_VERSION)
            cell.qualifier = text("");
        return cell;
    }
    cell.value = pick_value(h, cell.qualifier);
    cell.has_ttl = !h->is_settled && chance(h, 10);
    if (cell.has_ttl) cell.ttl_ms = (int64_t)pick(h, 10) * 100;
    return cell;
}

/* An increment or append has one cell, and is the only one in its change. */
static mutation pick_mutation(history *h, bool may_read) {
    mutation m = {.kind = chance(h, 30) ? MUTATION_DELETE : MUTATION_PUT, .timestamp = BASALT_NOW};
    m.cell_count = m.kind == MUTATION_DELETE && chance(h, 5) ? 0 : 1 + pick(h, MAX_CELLS);
    if (may_read && chance(h, 20)) {
        m = (mutation){chance(h, 50) ? MUTATION_INCREMENT : MUTATION_APPEND, .cell_count = 1,
                       .returns_cells = true};
    }
    basalt_cell *cells = basalt_arena_zeroed(&h->f->arena, MAX_CELLS, sizeof *cells);
    for (size_t i = 0; i < m.cell_count; i++) {
        cells[i] = pick_cell(h, m.kind);
    }
    m.cells = cells;
    if (m.returns_cells) m.time = pick_time_range(h, cells[0].family.data[0] - 'f');
    return m;
}

static basalt_cell build_on(history *h, mutation_kind kind, basalt_cell cell, basalt_cell old) {
    if (old.timestamp < 0) return cell;
    size_t size = kind == MUTATION_INCREMENT ? 8 : old.value.size + cell.value.size;
    uint8_t *value = basalt_arena_alloc(&h->values, size);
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

static int64_t aim_at_newest_version(history *h, outcome *out, const basalt_cell *marker) {
    size_t taken = 0;
    for (size_t i = 0; i < out->count; i++) {
        const basalt_cell *earlier = &out->cells[i].cell;
        taken += out->took_newest[i] && basalt_slice_equal(earlier->family, marker->family) &&
                 basalt_slice_equal(earlier->qualifier, marker->qualifier);
    }
    out->took_newest[out->count] = true;
    int64_t timestamp = read_version(h, out->row, marker, TIME_RANGE_ALL, taken).timestamp;
    return timestamp < 0 ? now(h) : timestamp;
}

static void foresee_cell(history *h, outcome *out, const mutation *m, basalt_cell cell) {
    int64_t stamp = m->kind == MUTATION_PUT ? out->put_stamp : now(h);
    if (m->returns_cells) {
        basalt_cell old = read_version(h, out->row, &cell, m->time, 0);
        cell = build_on(h, m->kind, cell, old);
        stamp = MAX(stamp, old.timestamp);
    }
    bool stamped = cell.timestamp == BASALT_NOW;
    if (stamped && cell.type == BASALT_CELL_DELETE_VERSION) stamp = aim_at_newest_version(h, out, &cell);
    if (stamped) cell.timestamp = stamp;
    cell.row = text(ROW_KEYS[out->row]);
    out->cells[out->count++] = (model_cell){cell, h->writes, stamped, false};
    if (m->returns_cells) basalt_cell_encode(&out->returned, &cell, false);
}

static void foresee_change(history *h, outcome *out, const row_change *change) {
    for (const mutation *m = change->mutations; m < change->mutations + change->mutation_count; m++) {
        for (size_t i = 0; i < (m->cell_count > 0 ? m->cell_count : FAMILIES); i++) {
            foresee_cell(h, out, m,
                         m->cell_count > 0 ? m->cells[i]
                                           : engine_fixture_cell(FAMILY_NAMES[i], BASALT_NOW,
                                                                 BASALT_CELL_DELETE_FAMILY, ""));
        }
    }
    for (size_t i = 0; i < out->count; i++) {
        model_add(&h->stored[out->row][out->cells[i].cell.family.data[0] - 'f'], out->cells[i]);
    }
}

static bool condition_holds(const condition *test, basalt_cell stored) {
    basalt_slice given = test->comparator->value;
    if (given.size == 0) return (stored.value.size == 0) != (test->op == BASALT_NOT_EQUAL);
    int order = basalt_slice_compare(given, stored.value);
    bool by_op[] = {order<0, order <= 0, order == 0, order != 0, order >= 0, order> 0};
    return stored.timestamp >= 0 && by_op[test->op];
}

static void write_row(history *h) {
    h->writes++;
    outcome expected = {.row = pick(h, ROWS), .put_stamp = now(h)};
    mutation mutations[MAX_MUTATIONS];
    row_change change = {.row = text(ROW_KEYS[expected.row]), .mutations = mutations};
    for (size_t count = chance(h, 20) ? MAX_MUTATIONS : 1; change.mutation_count < count;
         change.mutation_count++) {
        mutations[change.mutation_count] = pick_mutation(h, change.mutation_count == 0);
    }
    basalt_cell checked = pick_cell(h, MUTATION_PUT);
    basalt_comparator operand = {.value = checked.value};
    condition test = {NULL,
                      checked.family,
                      checked.qualifier,
                      pick(h, BASALT_NO_OP),
                      &operand,
                      pick_time_range(h, checked.family.data[0] - 'f')};
    bool applies = true;
    if (chance(h, 20)) {
        change.condition = &test;
        basalt_cell stored = read_version(h, expected.row, &checked, test.time, 0);
        applies = condition_holds(&test, stored);
        /* A put that is lifted into the future would be dated, in a family where that unsettles it. */
        if (h->is_settled && stored.timestamp > now(h)) return;
        expected.put_stamp = MAX(now(h), stored.timestamp);
    }
    if (applies) foresee_change(h, &expected, &change);

    basalt_buffer returned = {0};
    change_result result;
    basalt_status rc = region_mutate(region_of(h, expected.row), &change, false, &h->f->arena, &returned,
                                     &result, &h->f->err);
    if (rc == BASALT_WOULD_BLOCK) rc = engine_fixture_change(h->f, "t", &change, &returned, &result);
    assert_ok(h->f, rc);
    assert_ok(h->f, engine_wait_visible(h->f->engine, result.visible_at, &h->f->err));
    assert_int_equal(result.applied, applies);
    assert_same_cells(h, &returned, &expected.returned);
    basalt_buffer_free(&returned);
    basalt_buffer_free(&expected.returned);
}

/* Cleanup. */

static void note_flush(history *h) {
    for (size_t i = 0; i < ROWS * FAMILIES && !h->is_settled; i++) {
        model_flush(&h->stored[i / FAMILIES][i % FAMILIES], &h->schema->families[i % FAMILIES], now(h));
    }
}

static void note_major_compaction(history *h, size_t first_row, size_t family) {
    int64_t earliest_put = INT64_MAX;
    for (size_t row = first_row; row < first_row + ROWS_PER_REGION; row++) {
        const model_cells *cells = &h->stored[row][family];
        for (const model_cell *c = cells->items; c < cells->items + cells->count; c++) {
            if (c->flushed && c->cell.type == BASALT_CELL_PUT)
                earliest_put = MIN(earliest_put, c->cell.timestamp);
        }
    }
    for (size_t row = first_row; row < first_row + ROWS_PER_REGION; row++) {
        model_compact_major(&h->stored[row][family], &h->schema->families[family], now(h), earliest_put);
    }
}

static void clean_up(history *h) {
    if (chance(h, 75)) {
        engine_fixture_flush(h->f, "t");
        note_flush(h);
        return;
    }
    engine_fixture_compact(h->f, "t", !h->is_settled || chance(h, 50));
    for (size_t i = 0; i < ROWS / ROWS_PER_REGION * FAMILIES && !h->is_settled; i++) {
        note_major_compaction(h, i / FAMILIES * ROWS_PER_REGION, i % FAMILIES);
    }
}

/* Reads. */

static bool passes_value_filter(const basalt_cell *cell) {
    return basalt_slice_compare(cell->value, text("m")) >= 0;
}

static bool passes_prefix_filter(const basalt_cell *cell) {
    return basalt_slice_starts_with(cell->qualifier, text("q"));
}

static bool passes_row_filter(const basalt_cell *cell) {
    return !basalt_slice_is(cell->row, "ab");
}

static const struct {
    const char *text;
    bool (*passes)(const basalt_cell *cell);
} FILTERS[] = {
    {"ValueFilter(>=, 'binary:m')", passes_value_filter},
    {"ColumnPrefixFilter('q')", passes_prefix_filter},
    {"RowFilter(!=, 'binary:ab')", passes_row_filter},
};

typedef struct {
    query q;
    bool (*passes)(const basalt_cell *cell);
    column_selection columns[FAMILIES];
    basalt_slice qualifiers[FAMILIES][BASALT_COUNT_OF(QUALIFIERS)];
    family_time_range times[FAMILIES];
} request;

static void pick_columns(history *h, request *r, size_t family) {
    column_selection *selection = &r->columns[r->q.column_count++];
    *selection = (column_selection){text(FAMILY_NAMES[family]), r->qualifiers[family], 0};
    for (size_t i = 0; i < BASALT_COUNT_OF(QUALIFIERS) && !r->q.raw; i++) {
        if (chance(h, 25)) r->qualifiers[family][selection->qualifier_count++] = text(QUALIFIERS[i]);
    }
}

static void pick_request(history *h, request *r) {
    static const uint32_t versions[] = {1, 1, 2, UINT32_MAX};
    *r = (request){.q = query_all()};
    r->q.raw = !h->is_settled && chance(h, 25);
    r->q.max_versions = versions[pick(h, BASALT_COUNT_OF(versions))];
    r->q.with_tags = true;
    r->q.columns = r->columns;
    r->q.family_times = r->times;
    r->q.family_time_count = FAMILIES;
    bool names_columns = chance(h, 50);
    for (size_t family = 0; family < FAMILIES; family++) {
        r->times[family] = (family_time_range){text(FAMILY_NAMES[family]), pick_time_range(h, family)};
        if (names_columns && chance(h, 70)) pick_columns(h, r, family);
    }
    if (chance(h, 10)) r->q.family_offset = pick(h, 3);
    if (chance(h, 10)) r->q.family_limit = 1 + pick(h, 4);
    if (r->q.raw || chance(h, 75)) return;
    size_t filter = pick(h, BASALT_COUNT_OF(FILTERS));
    r->passes = FILTERS[filter].passes;
    assert_ok(h->f, basalt_filter_parse(text(FILTERS[filter].text), &h->f->arena, &r->q.filter, &h->f->err));
}

static bool is_selected(const query *q, const basalt_cell *cell) {
    for (const column_selection *c = q->columns; c < q->columns + q->column_count; c++) {
        if (!basalt_slice_equal(c->family, cell->family)) continue;
        for (size_t i = 0; i < c->qualifier_count; i++) {
            if (basalt_slice_equal(c->qualifiers[i], cell->qualifier)) return true;
        }
        return c->qualifier_count == 0;
    }
    return q->column_count == 0;
}

static void expect_family(history *h, const request *r, size_t row, size_t family, basalt_buffer *out) {
    const family_schema *settings = &h->schema->families[family];
    model_view view = {settings, now(h), r->times[family].range, r->q.max_versions, r->q.raw};
    if (r->passes != NULL && !settings->new_version_behavior) view.max_versions = UINT32_MAX;
    if (!r->q.raw) view.max_versions = MIN(view.max_versions, settings->max_versions);
    model_cells seen = model_read(&h->stored[row][family], view);
    uint64_t versions = 0;
    uint64_t place = 0;
    for (size_t i = 0; i < seen.count; i++) {
        const basalt_cell *cell = &seen.items[i].cell;
        if (i > 0 && !basalt_slice_equal(cell->qualifier, seen.items[i - 1].cell.qualifier)) versions = 0;
        if (!is_selected(&r->q, cell)) continue;
        if (r->passes != NULL && (!r->passes(cell) || versions++ >= r->q.max_versions)) continue;
        if (place >= r->q.family_offset && place - r->q.family_offset < r->q.family_limit)
            basalt_cell_encode(out, cell, true);
        place++;
    }
    free(seen.items);
}

static void expect_row(history *h, const request *r, size_t row, basalt_buffer *out) {
    for (size_t family = 0; family < FAMILIES; family++) {
        expect_family(h, r, row, family, out);
    }
}

static void get_row(history *h, const request *r, basalt_buffer *found, basalt_buffer *expected) {
    size_t row = pick(h, ROWS);
    expect_row(h, r, row, expected);
    get_result result;
    get_options options = {.sees_pending = chance(h, 50)};
    basalt_status rc = BASALT_WOULD_BLOCK;
    for (; rc == BASALT_WOULD_BLOCK; options.may_block = true) {
        rc = region_get(region_of(h, row), text(ROW_KEYS[row]), &r->q, options, &h->f->arena, found, &result,
                        &h->f->err);
    }
    assert_ok(h->f, rc);
}

/* In pieces and with pauses, in which the region changes unseen. */
static void scan_region(history *h, request *r, basalt_buffer *found, basalt_buffer *expected) {
    size_t first_row = pick(h, ROWS / ROWS_PER_REGION) * ROWS_PER_REGION;
    r->q.reversed = chance(h, 50);
    if (chance(h, 30)) r->q.rows.low = text(ROW_KEYS[pick(h, ROWS)]);
    if (chance(h, 30)) r->q.rows.high = text(ROW_KEYS[pick(h, ROWS)]);
    for (size_t i = 0; i < ROWS_PER_REGION; i++) {
        size_t row = first_row + (r->q.reversed ? ROWS_PER_REGION - 1 - i : i);
        if (basalt_key_range_contains(r->q.rows, text(ROW_KEYS[row]))) expect_row(h, r, row, expected);
    }
    reader *scan;
    assert_ok(h->f, reader_open(region_of(h, first_row), &r->q, 0, &scan, &h->f->err));
    for (read_result result = {.stop = READ_ROW}; result.stop != READ_END;) {
        uint64_t steps_left = 1 + pick(h, 40);
        read_bounds bounds = {true, pick(h, 8), chance(h, 20) ? found->size + 100 : 0, &steps_left};
        assert_ok(h->f, reader_next(scan, &bounds, found, &result, &h->f->err));
        if (result.stop == READ_PAUSED && chance(h, 50)) reader_take_piece(scan);
        if (pick(h, 50) == 0) write_row(h);
        if (pick(h, 500) == 0) clean_up(h);
    }
    reader_close(scan);
}

static void read_rows(history *h) {
    request r;
    pick_request(h, &r);
    basalt_buffer found = {0};
    basalt_buffer expected = {0};
    if (chance(h, 70)) {
        get_row(h, &r, &found, &expected);
    } else {
        scan_region(h, &r, &found, &expected);
    }
    assert_same_cells(h, &found, &expected);
    basalt_buffer_free(&found);
    basalt_buffer_free(&expected);
}

/* Histories. */

static void take_step(history *h) {
    basalt_arena_reset(&h->f->arena);
    if (chance(h, 70)) fault_fs_advance_clock(h->f->disk, chance(h, 3) ? 100 - now(h) % 100 : 1);
    if (pick(h, 200) == 0) fault_fs_advance_clock(h->f->disk, 700);
    if (chance(h, 50)) {
        write_row(h);
    } else {
        read_rows(h);
    }
    if (chance(h, 2)) clean_up(h);
    if (pick(h, 400) == 0) {
        engine_fixture_reopen(h->f, chance(h, 50));
        note_flush(h);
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
    history h = {
        f, {.seed = seed}, is_settled, .schema = table_schema_ref(engine_fixture_table(f, "t")->schema)};
    for (int step = 0; step < 1500; step++) {
        take_step(&h);
    }
    assert_true(h.cells_checked > 300);
    for (size_t i = 0; i < ROWS * FAMILIES; i++) {
        free(h.stored[i / FAMILIES][i % FAMILIES].items);
    }
    table_schema_unref(h.schema);
    basalt_arena_free(&h.values);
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
