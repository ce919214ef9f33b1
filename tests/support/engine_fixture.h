/* engine_fixture.h: an engine and its catalog on a fault_fs, with sizes so small that a few writes fill a
 * memtable, a file or a log segment. The calls that give no status assert that they succeed. */
#ifndef BASALT_TESTS_SUPPORT_ENGINE_FIXTURE_H
#define BASALT_TESTS_SUPPORT_ENGINE_FIXTURE_H

#include "server/region/mutation.h"
#include "server/region/reader.h"
#include "tests/support/catalog_fixture.h"
#include "tests/support/fault_fs.h"

typedef struct {
    fault_fs *disk;
    memory_budget memory;   /* These two may be changed while it is closed. */
    engine_options options; /* Its `on_fatal` does nothing. */
    engine *engine;
    catalog *catalog;   /* NULL while it is closed. */
    basalt_arena arena; /* Holds what the calls below return. It may be reset. */
    basalt_error err;
} engine_fixture;

#define assert_ok(f, call) ((call) == BASALT_OK ? (void)0 : assert_string_equal((f)->err.message, "no error"))

/* A closed fixture, which takes over `disk`. Freeing it closes it without a flush. */
engine_fixture *engine_fixture_new(fault_fs *disk);
void engine_fixture_free(engine_fixture *f);

/* For cmocka: an open fixture on an empty disk in *state. */
int engine_fixture_setup(void **state);
int engine_fixture_teardown(void **state);

#define engine_test(test) cmocka_unit_test_setup_teardown(test, engine_fixture_setup, engine_fixture_teardown)

basalt_status engine_fixture_open(engine_fixture *f);
void engine_fixture_close(engine_fixture *f, bool flush);
void engine_fixture_reopen(engine_fixture *f, bool flush);

/* Opens again on what a power cut would leave now. `disk` is replaced. */
void engine_fixture_cut_power(engine_fixture *f, uint64_t seed);

/* `families` is like "f g,VERSIONS=3,TTL=60". Its attributes are the table's where the name is empty, as in
 * "f ,READONLY=true". `split_keys` are separated by spaces. */
table_descriptor engine_fixture_describe(engine_fixture *f, const char *table, const char *families);
void engine_fixture_create(engine_fixture *f, const char *table, const char *families,
                           const char *split_keys);

/* Borrowed from the catalog, until the table is changed or the fixture closed. */
catalog_table *engine_fixture_table(engine_fixture *f, const char *table);
region *engine_fixture_region(engine_fixture *f, const char *table, basalt_slice row);

/* Applies a change and waits until it is visible. `cells` and `out` may be NULL. */
basalt_status engine_fixture_change(engine_fixture *f, const char *table, const row_change *change,
                                    basalt_buffer *cells, change_result *out);

/* `column` is "family:qualifier". The cell borrows from the arguments. */
basalt_cell engine_fixture_cell(const char *column, int64_t timestamp, basalt_cell_type type,
                                const char *value);

/* A put or a delete, by the cell's type. */
void engine_fixture_write(engine_fixture *f, const char *table, const char *row, basalt_cell cell);
void engine_fixture_put(engine_fixture *f, const char *table, const char *row, const char *column,
                        const char *value);
void engine_fixture_delete_row(engine_fixture *f, const char *table, const char *row);

void engine_fixture_flush(engine_fixture *f, const char *table);
void engine_fixture_compact(engine_fixture *f, const char *table, bool major);

/* Waits until none of the table's regions has a compaction queued or running. */
void engine_fixture_await_compactions(engine_fixture *f, const char *table);

/* Appends what a scan of all the table's regions finds, in KeyValue form. */
basalt_status engine_fixture_scan_cells(engine_fixture *f, const char *table, const query *q,
                                        basalt_buffer *cells);

/* Cells as text, like "row/f:q=value row/f:r=value". With a `q` for raw cells or several versions, a cell is
 * like "row/f:q@5=value". NULL is query_all(). */
const char *engine_fixture_scan(engine_fixture *f, const char *table, const query *q);
const char *engine_fixture_get(engine_fixture *f, const char *table, const char *row, const query *q);

#endif
