/* catalog_fixture.h: a catalog on a real engine in a temporary directory, and shorthand for its tests. */
#ifndef BASALT_TESTS_SUPPORT_CATALOG_FIXTURE_H
#define BASALT_TESTS_SUPPORT_CATALOG_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "server/catalog/ddl.h"

typedef struct {
    char directory[64];
    memory_budget memory;
    fs *disk;
    engine *engine;
    catalog *catalog; /* NULL while it is closed. */
    basalt_arena arena;
    basalt_error err;
} catalog_fixture;

/* For cmocka: an open fixture in *state. */
int catalog_fixture_setup(void **state);
int catalog_fixture_teardown(void **state);

#define catalog_test(test) \
    cmocka_unit_test_setup_teardown(test, catalog_fixture_setup, catalog_fixture_teardown)

basalt_status catalog_fixture_open(catalog_fixture *f);
void catalog_fixture_close(catalog_fixture *f, bool flush);
void catalog_fixture_reopen(catalog_fixture *f, bool flush);

/* `words`, `families` and `split_keys` are separated by spaces. */
basalt_slice *catalog_fixture_words(basalt_arena *arena, const char *words, size_t *count);
table_descriptor catalog_fixture_describe(basalt_arena *arena, const char *table, const char *families);
basalt_status catalog_fixture_create(catalog_fixture *f, const char *table, const char *families,
                                     const char *split_keys);

/* The full name of one of a table's regions, in the fixture's arena. */
basalt_slice catalog_fixture_region_name(catalog_fixture *f, const char *table, size_t index);

static inline basalt_slice text(const char *characters) {
    return basalt_slice_of_text(characters);
}

static inline table_name named(const char *table) {
    return table_name_parse(text(table));
}

#define assert_mentions(err, words) \
    (strstr((err).message, (words)) != NULL ? (void)0 : assert_string_equal((err).message, (words)))

#endif
