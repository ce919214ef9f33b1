/* The table attributes that paging reads. */
#include "tests/support/catalog_fixture.h"

#include "server/catalog/paging_attributes.h"
#include "server/runtime/timing.h"

/* `pairs` is like "KEY:=VALUE;KEY:=VALUE". */
static table_descriptor descriptor_of(catalog_fixture *f, const char *families, const char *pairs) {
    attribute *items = basalt_arena_zeroed(&f->arena, strlen(pairs) + 1, sizeof *items);
    size_t count = 0;
    for (char *rest = basalt_arena_text(&f->arena, text(pairs)); rest != NULL && rest[0] != '\0'; count++) {
        items[count].key = text(strsep(&rest, ":"));
        items[count].value = text(strsep(&rest, ";") + 1);
    }
    table_descriptor table = catalog_fixture_describe(&f->arena, "t", families);
    table.attributes = (attribute_list){items, count};
    return table;
}

static basalt_status alter(catalog_fixture *f, const char *families, const char *pairs) {
    table_descriptor table = descriptor_of(f, families, pairs);
    return ddl_modify_table(f->catalog, &table, &f->err);
}

/* Borrowed until the next change. */
static const catalog_table *current(catalog_fixture *f) {
    catalog_table *table;
    assert_int_equal(catalog_find_table(f->catalog, named("t"), &table, &f->err), BASALT_OK);
    catalog_table_unref(table);
    return table;
}

static const catalog_table *altered(catalog_fixture *f, const char *pairs) {
    assert_int_equal(alter(f, "f g", pairs), BASALT_OK);
    return current(f);
}

static int setup(void **state) {
    return catalog_fixture_setup(state) != 0 || catalog_fixture_create(*state, "t", "f g", "m") != BASALT_OK;
}

static void attributes_declare_salt_counts_and_indexes(void **state) {
    const table_schema *schema =
        altered(*state,
                "SALT_BYTES:=1;COUNT.all:=;COUNT.some:=PrefixFilter('a');INDEX.b:=column=g: within_bytes=4;"
                "INDEX.a:= within=\\x20=\tdirection=desc  type=float64 column=f:x:y\r\n")
            ->schema;
    assert_int_equal(schema->salt_bytes, 1);
    assert_int_equal(schema->kept_count_count, 2);
    assert_true(basalt_slice_is(schema->kept_counts[0].name, "all"));
    assert_int_equal(schema->kept_counts[0].filter_text.size, 0);
    assert_true(basalt_slice_is(schema->kept_counts[1].filter_text, "PrefixFilter('a')"));
    assert_int_equal(schema->index_count, 2);
    const index_schema *a = &schema->indexes[0];
    assert_true(basalt_slice_is(a->name, "a") && basalt_slice_is(a->family, "f"));
    assert_true(basalt_slice_is(a->qualifier, "x:y") && basalt_slice_is(a->within, " ="));
    assert_true(a->type == INDEX_FLOAT64 && a->descending && a->within_bytes == 0);
    const index_schema *b = &schema->indexes[1];
    assert_true(b->type == INDEX_BYTES && !b->descending && b->within_bytes == 4 && b->qualifier.size == 0);
}

static void bad_declarations_are_refused_by_name(void **state) {
    catalog_fixture *f = *state;
    const char *const cases[][2] = {
        {"SALT_BYTES:=2", "SALT_BYTES"},
        {"COUNT.:=", "the name"},
        {"COUNT.c:=NoSuchFilter()", "COUNT.c"},
        {"COUNT.c:=PageFilter(3)", "PageFilter"},
        {"COUNT.c:=ValueFilter(=, 'regexstring:(')", "COUNT.c"},
        {"COUNT.c:=SingleColumnValueFilter('h', 'q', =, 'binary:1')", "h:q"},
        {"INDEX.a b:=column=f:q", "the name"},
        {"INDEX.i:=type=int64", "column"},
        {"INDEX.i:=column=f", "FAMILY:QUALIFIER"},
        {"INDEX.i:=column=h:q", "family \"h\""},
        {"INDEX.i:=column=f:q column=f:r", "twice"},
        {"INDEX.i:=column=f:q desc", "\"desc\""},
        {"INDEX.i:=column=f:q colour=red", "\"colour\""},
        {"INDEX.i:=column=f:q type=long", "\"long\""},
        {"INDEX.i:=column=f:q direction=up", "\"up\""},
        {"INDEX.i:=column=f:q within=", "within"},
        {"INDEX.i:=column=f:q within=12345678901234567", "16 bytes"},
        {"INDEX.i:=column=f:q within_bytes=0", "within_bytes"},
        {"INDEX.i:=column=f:q within_bytes=18446744073709551617", "within_bytes"},
        {"INDEX.i:=column=f:q within=# within_bytes=1", "only one"},
    };
    for (size_t i = 0; i < BASALT_COUNT_OF(cases); i++) {
        assert_int_equal(alter(f, "f g", cases[i][0]), BASALT_INVALID);
        assert_mentions(f->err, cases[i][1]);
    }
}

static void too_many_counts_or_indexes_are_refused(void **state) {
    catalog_fixture *f = *state;
    const char *const kinds[][2] = {{"COUNT", ""}, {"INDEX", "column=f:q"}};
    for (size_t kind = 0; kind < BASALT_COUNT_OF(kinds); kind++) {
        const char *pairs = "";
        for (int i = 0; i <= 16; i++) {
            pairs = basalt_arena_format(&f->arena, "%s%s.n%d:=%s;", pairs, kinds[kind][0], i, kinds[kind][1]);
            assert_int_equal(alter(f, "f g", pairs), i < 16 ? BASALT_OK : BASALT_TOO_LARGE);
        }
        assert_mentions(f->err, "limited to 16");
    }
}

static uint32_t id_after(catalog_fixture *f, const char *pairs) {
    const table_schema *schema = altered(f, pairs)->schema;
    return schema->indexes[schema->index_count - 1].id;
}

static void an_index_keeps_its_id_for_as_long_as_its_entries_hold(void **state) {
    catalog_fixture *f = *state;
    assert_int_equal(id_after(f, "INDEX.i:=column=f:q"), 3);
    assert_int_equal(id_after(f, "INDEX.a:=column=f:q;INDEX.i:=type=bytes column=f:q"), 3);
    catalog_fixture_reopen(f, false);
    assert_int_equal(current(f)->schema->indexes[0].id, 4);
    assert_int_equal(current(f)->schema->indexes[1].id, 3);
    assert_int_equal(id_after(f, "INDEX.i:=column=f:q direction=desc"), 5);
    assert_int_equal(id_after(f, "INDEX.i:=column=f:q direction=desc;SALT_BYTES:=1"), 6);
    assert_int_equal(altered(f, "SALT_BYTES:=1")->schema->index_count, 0);
    assert_int_equal(id_after(f, "INDEX.i:=column=f:q direction=desc;SALT_BYTES:=1"), 7);
}

static void an_indexed_family_cannot_be_dropped(void **state) {
    catalog_fixture *f = *state;
    altered(f, "INDEX.i:=column=f:q");
    assert_int_equal(ddl_delete_family(f->catalog, named("t"), text("f"), &f->err), BASALT_INVALID);
    assert_mentions(f->err, "INDEX.i");
    assert_int_equal(alter(f, "g", ""), BASALT_OK);
}

static void an_indexs_state_is_shown_and_never_stored(void **state) {
    catalog_fixture *f = *state;
    const catalog_table *table = altered(f, "INDEX.i:=column=f:q;INDEX_STATE.i:=forged;INDEX_STATE.j:=ready");
    attribute_list shown = paging_attributes_show(&f->arena, table, UINT64_MAX);
    assert_int_equal(shown.count, 2);
    assert_true(basalt_slice_is(shown.items[1].key, "INDEX_STATE.i"));
    while (basalt_slice_is(shown.items[1].value, "building")) {
        timing_sleep_ns(NS_PER_MS);
        shown = paging_attributes_show(&f->arena, table, UINT64_MAX);
    }
    assert_true(basalt_slice_is(shown.items[1].value, "ready"));
}

#define table_test(test) cmocka_unit_test_setup_teardown(test, setup, catalog_fixture_teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        table_test(attributes_declare_salt_counts_and_indexes),
        table_test(bad_declarations_are_refused_by_name),
        table_test(too_many_counts_or_indexes_are_refused),
        table_test(an_index_keeps_its_id_for_as_long_as_its_entries_hold),
        table_test(an_indexed_family_cannot_be_dropped),
        table_test(an_indexs_state_is_shown_and_never_stored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
