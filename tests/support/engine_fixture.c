#include "tests/support/engine_fixture.h"

#include <inttypes.h>

#include "common/alloc.h"
#include "common/cell.h"
#include "server/runtime/timing.h"

static void carry_on(const basalt_error *cause) {
    (void)cause;
}

engine_fixture *engine_fixture_new(fault_fs *disk) {
    engine_fixture *f = basalt_alloc(sizeof *f);
    *f = (engine_fixture){.disk = disk, .memory.total_bytes = 64 << 20, .options = engine_default_options()};
    f->options.flush_bytes = 32 << 10;
    f->options.file_bytes = 16 << 10;
    f->options.log_bytes = 64 << 10;
    f->options.log_segment_bytes = 16 << 10;
    f->options.on_fatal = carry_on;
    return f;
}

void engine_fixture_free(engine_fixture *f) {
    if (f->catalog != NULL) engine_fixture_close(f, false);
    fault_fs_free(f->disk);
    basalt_arena_free(&f->arena);
    free(f);
}

int engine_fixture_setup(void **state) {
    engine_fixture *f = engine_fixture_new(fault_fs_new(1));
    assert_ok(f, engine_fixture_open(f));
    *state = f;
    return 0;
}

int engine_fixture_teardown(void **state) {
    engine_fixture_free(*state);
    return 0;
}

basalt_status engine_fixture_open(engine_fixture *f) {
    basalt_status rc = engine_open(fault_fs_as_fs(f->disk), &f->memory, &f->options, &f->engine, &f->err);
    if (rc != BASALT_OK) return rc;
    rc = catalog_open(f->engine, &f->catalog, &f->err);
    if (rc != BASALT_OK) engine_close(f->engine);
    return rc;
}

void engine_fixture_close(engine_fixture *f, bool flush) {
    basalt_status rc = BASALT_OK;
    if (flush) {
        rc = catalog_close(f->catalog, &f->err);
    } else {
        catalog_abandon(f->catalog);
    }
    f->catalog = NULL;
    engine_close(f->engine);
    assert_ok(f, rc);
    for (memory_use use = 0; use < MEMORY_USES; use++) {
        assert_int_equal(memory_used(&f->memory, use), 0);
    }
}

void engine_fixture_reopen(engine_fixture *f, bool flush) {
    engine_fixture_close(f, flush);
    assert_ok(f, engine_fixture_open(f));
}

void engine_fixture_cut_power(engine_fixture *f, uint64_t seed) {
    fault_fs *image = fault_fs_cut_power(f->disk, seed);
    engine_fixture_close(f, false);
    fault_fs_free(f->disk);
    f->disk = image;
    assert_ok(f, engine_fixture_open(f));
}

static attribute_list parse_attributes(basalt_arena *arena, char *rest) {
    attribute *items = basalt_arena_zeroed(arena, rest == NULL ? 0 : strlen(rest), sizeof *items);
    size_t count = 0;
    while (rest != NULL) {
        items[count].key = text(strsep(&rest, "="));
        assert_non_null(rest);
        items[count++].value = text(strsep(&rest, ","));
    }
    return (attribute_list){items, count};
}

table_descriptor engine_fixture_describe(engine_fixture *f, const char *table, const char *families) {
    family_descriptor *list = basalt_arena_zeroed(&f->arena, strlen(families), sizeof *list);
    table_descriptor descriptor = {.name = named(table), .families = list};
    for (char *rest = basalt_arena_text(&f->arena, text(families)); rest != NULL;) {
        char *family = strsep(&rest, " ");
        basalt_slice name = text(strsep(&family, ","));
        attribute_list attributes = parse_attributes(&f->arena, family);
        if (name.size == 0) {
            descriptor.attributes = attributes;
        } else {
            list[descriptor.family_count++] = (family_descriptor){.name = name, .attributes = attributes};
        }
    }
    return descriptor;
}

void engine_fixture_create(engine_fixture *f, const char *table, const char *families,
                           const char *split_keys) {
    table_descriptor descriptor = engine_fixture_describe(f, table, families);
    size_t count;
    basalt_slice *keys = catalog_fixture_words(&f->arena, split_keys, &count);
    assert_ok(f, ddl_create_table(f->catalog, &descriptor, keys, count, &f->err));
}

catalog_table *engine_fixture_table(engine_fixture *f, const char *table) {
    catalog_table *found;
    assert_ok(f, catalog_find_table(f->catalog, named(table), &found, &f->err));
    catalog_table_unref(found);
    return found;
}

region *engine_fixture_region(engine_fixture *f, const char *table, basalt_slice row) {
    region **regions = engine_fixture_table(f, table)->regions;
    while (!basalt_key_range_contains(region_range(*regions), row)) {
        regions++;
    }
    return *regions;
}

basalt_status engine_fixture_change(engine_fixture *f, const char *table, const row_change *change,
                                    basalt_buffer *cells, change_result *out) {
    basalt_arena scratch = {0};
    basalt_buffer unwanted = {0};
    change_result result = {0};
    basalt_status rc = region_mutate(engine_fixture_region(f, table, change->row), change, true, &scratch,
                                     cells != NULL ? cells : &unwanted, &result, &f->err);
    basalt_buffer_free(&unwanted);
    basalt_arena_free(&scratch);
    if (out != NULL) *out = result;
    return rc == BASALT_OK ? engine_wait_visible(f->engine, result.visible_at, &f->err) : rc;
}

basalt_cell engine_fixture_cell(const char *column, int64_t timestamp, basalt_cell_type type,
                                const char *value) {
    size_t family_size = strcspn(column, ":");
    return (basalt_cell){
        .family = basalt_slice_of(column, family_size),
        .qualifier = text(column + family_size + (column[family_size] == ':')),
        .value = text(value),
        .timestamp = timestamp,
        .type = type,
    };
}

static void mutate(engine_fixture *f, const char *table, const char *row, mutation m) {
    row_change change = {.row = text(row), .mutations = &m, .mutation_count = 1};
    assert_ok(f, engine_fixture_change(f, table, &change, NULL, NULL));
}

void engine_fixture_write(engine_fixture *f, const char *table, const char *row, basalt_cell cell) {
    mutation_kind kind = cell.type == BASALT_CELL_PUT ? MUTATION_PUT : MUTATION_DELETE;
    mutate(f, table, row, (mutation){.kind = kind, .cells = &cell, .cell_count = 1, .timestamp = BASALT_NOW});
}

void engine_fixture_put(engine_fixture *f, const char *table, const char *row, const char *column,
                        const char *value) {
    engine_fixture_write(f, table, row, engine_fixture_cell(column, BASALT_NOW, BASALT_CELL_PUT, value));
}

void engine_fixture_delete_row(engine_fixture *f, const char *table, const char *row) {
    mutate(f, table, row, (mutation){.kind = MUTATION_DELETE, .timestamp = BASALT_NOW});
}

void engine_fixture_flush(engine_fixture *f, const char *table) {
    const catalog_table *found = engine_fixture_table(f, table);
    for (size_t i = 0; i < found->region_count; i++) {
        assert_ok(f, region_flush(found->regions[i], &f->err));
    }
}

void engine_fixture_compact(engine_fixture *f, const char *table, bool major) {
    const catalog_table *found = engine_fixture_table(f, table);
    for (size_t i = 0; i < found->region_count; i++) {
        region_request_compaction(found->regions[i], 0, major);
    }
    engine_fixture_await_compactions(f, table);
}

void engine_fixture_await_compactions(engine_fixture *f, const char *table) {
    const catalog_table *found = engine_fixture_table(f, table);
    for (size_t i = 0; i < found->region_count; i++) {
        while (region_stats_of(found->regions[i]).compacting) {
            timing_sleep_ns(NS_PER_MS / 10);
        }
    }
}

basalt_status engine_fixture_scan_cells(engine_fixture *f, const char *table, const query *q,
                                        basalt_buffer *cells) {
    const catalog_table *found = engine_fixture_table(f, table);
    basalt_status rc = BASALT_OK;
    for (size_t i = 0; i < found->region_count && rc == BASALT_OK; i++) {
        reader *scan;
        rc = reader_open(found->regions[q->reversed ? found->region_count - 1 - i : i], q, 0, &scan, &f->err);
        if (rc != BASALT_OK) break;
        read_result result = {.stop = READ_ROW};
        while (rc == BASALT_OK && result.stop != READ_END) {
            rc = reader_next(scan, &(read_bounds){.may_block = true}, cells, &result, &f->err);
        }
        reader_close(scan);
    }
    return rc;
}

/* Uses up `cells`. */
static const char *show(engine_fixture *f, const query *q, basalt_buffer *cells) {
    basalt_buffer out = {0};
    for (basalt_slice rest = basalt_buffer_slice(cells); rest.size > 0;) {
        basalt_cell cell;
        assert_ok(f, basalt_cell_decode(&rest, &cell, &f->err));
        basalt_buffer_format(&out, "%s%.*s/%.*s:%.*s", out.size > 0 ? " " : "", (int)cell.row.size,
                             cell.row.data, (int)cell.family.size, cell.family.data, (int)cell.qualifier.size,
                             cell.qualifier.data);
        if (q->raw || q->max_versions > 1) basalt_buffer_format(&out, "@%" PRId64, cell.timestamp);
        basalt_buffer_u8(&out, '=');
        basalt_buffer_append(&out, cell.type == BASALT_CELL_PUT ? cell.value : text("(marker)"));
    }
    const char *shown = basalt_arena_text(&f->arena, basalt_buffer_slice(&out));
    basalt_buffer_free(&out);
    basalt_buffer_free(cells);
    return shown;
}

const char *engine_fixture_scan(engine_fixture *f, const char *table, const query *q) {
    query asked = q != NULL ? *q : query_all();
    basalt_buffer cells = {0};
    assert_ok(f, engine_fixture_scan_cells(f, table, &asked, &cells));
    return show(f, &asked, &cells);
}

const char *engine_fixture_get(engine_fixture *f, const char *table, const char *row, const query *q) {
    query asked = q != NULL ? *q : query_all();
    basalt_arena scratch = {0};
    basalt_buffer cells = {0};
    get_result result;
    assert_ok(f, region_get(engine_fixture_region(f, table, text(row)), text(row), &asked,
                            (get_options){.may_block = true}, &scratch, &cells, &result, &f->err));
    basalt_arena_free(&scratch);
    return show(f, &asked, &cells);
}
