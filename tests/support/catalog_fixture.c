#include "tests/support/catalog_fixture.h"

#include <ftw.h>
#include <stdio.h>

#include "common/alloc.h"
#include "server/fs/posix_fs.h"

basalt_status catalog_fixture_open(catalog_fixture *f) {
    engine_options options = engine_default_options();
    options.log_segment_bytes = 1 << 20;
    assert_int_equal(engine_open(f->disk, &f->memory, &options, &f->engine, &f->err), BASALT_OK);
    basalt_status rc = catalog_open(f->engine, &f->catalog, &f->err);
    if (rc != BASALT_OK) engine_close(f->engine);
    return rc;
}

void catalog_fixture_close(catalog_fixture *f, bool flush) {
    if (flush) {
        assert_int_equal(catalog_close(f->catalog, &f->err), BASALT_OK);
    } else {
        catalog_abandon(f->catalog);
    }
    f->catalog = NULL;
    engine_close(f->engine);
}

void catalog_fixture_reopen(catalog_fixture *f, bool flush) {
    catalog_fixture_close(f, flush);
    assert_int_equal(catalog_fixture_open(f), BASALT_OK);
}

int catalog_fixture_setup(void **state) {
    catalog_fixture *f = basalt_alloc(sizeof *f);
    *f = (catalog_fixture){.directory = "/tmp/basalt-catalog-XXXXXX", .memory.total_bytes = 256 << 20};
    assert_non_null(mkdtemp(f->directory));
    assert_int_equal(posix_fs_open(f->directory, &f->disk, &f->err), BASALT_OK);
    assert_int_equal(catalog_fixture_open(f), BASALT_OK);
    *state = f;
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

int catalog_fixture_teardown(void **state) {
    catalog_fixture *f = *state;
    if (f->catalog != NULL) catalog_fixture_close(f, true);
    posix_fs_close(f->disk);
    int outcome = nftw(f->directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    basalt_arena_free(&f->arena);
    free(f);
    return outcome;
}

basalt_slice *catalog_fixture_words(basalt_arena *arena, const char *words, size_t *count) {
    basalt_slice *slices = basalt_arena_zeroed(arena, strlen(words) + 1, sizeof *slices);
    *count = 0;
    for (char *rest = basalt_arena_text(arena, text(words)); words[0] != '\0' && rest != NULL;) {
        slices[(*count)++] = text(strsep(&rest, " "));
    }
    return slices;
}

table_descriptor catalog_fixture_describe(basalt_arena *arena, const char *table, const char *families) {
    size_t count;
    basalt_slice *names = catalog_fixture_words(arena, families, &count);
    family_descriptor *list = basalt_arena_zeroed(arena, count, sizeof *list);
    for (size_t i = 0; i < count; i++) {
        list[i].name = names[i];
    }
    return (table_descriptor){.name = named(table), .families = list, .family_count = count};
}

basalt_status catalog_fixture_create(catalog_fixture *f, const char *table, const char *families,
                                     const char *split_keys) {
    table_descriptor descriptor = catalog_fixture_describe(&f->arena, table, families);
    size_t count;
    basalt_slice *keys = catalog_fixture_words(&f->arena, split_keys, &count);
    return ddl_create_table(f->catalog, &descriptor, keys, count, &f->err);
}

basalt_slice catalog_fixture_region_name(catalog_fixture *f, const char *table, size_t index) {
    catalog_table *found;
    assert_int_equal(catalog_find_table(f->catalog, named(table), &found, &f->err), BASALT_OK);
    assert_true(index < found->region_count);
    basalt_slice name = basalt_arena_copy(&f->arena, found->entries[index].name);
    catalog_table_unref(found);
    return name;
}
