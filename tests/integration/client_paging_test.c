/* Pages through libbasalt, from a real daemon. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include "tests/support/client_fixture.h"

#include <cmocka.h>

#define T basalt_text

/* Replaces *page, which may own a token of `request`. `keys` has a space after each. */
static void assert_page(client_fixture *f, basalt_page_request request, basalt_page *page, const char *keys) {
    basalt_page old = *page;
    assert_ok(f, basalt_page_fetch(f->table, &request, page, &f->err));
    basalt_page_free(&old);
    basalt_buffer found = {0};
    for (size_t i = 0; i < page->row_count; i++) {
        basalt_buffer_append(&found, page->rows[i].key);
        basalt_buffer_u8(&found, ' ');
    }
    assert_string_equal(basalt_buffer_text(&found), keys);
    basalt_buffer_free(&found);
}

static void assert_refused(client_fixture *f, basalt_page_request request, const char *words) {
    basalt_page page;
    assert_int_not_equal(basalt_page_fetch(f->table, &request, &page, &f->err), BASALT_OK);
    if (strstr(f->err.message, words) == NULL) assert_string_equal(f->err.message, words);
}

static bool has_building_index(client_fixture *f) {
    basalt_table_schema *schema;
    assert_ok(f, basalt_describe_table(f->client, f->table_name, &schema, &f->err));
    bool is_building = false;
    for (size_t i = 0; i < schema->attribute_count; i++) {
        is_building |= basalt_slice_is(schema->attributes[i].value, "building");
    }
    basalt_free(schema);
    return is_building;
}

static void set_attributes(client_fixture *f, const basalt_attribute *attributes, size_t count) {
    basalt_table_schema *old;
    assert_ok(f, basalt_describe_table(f->client, f->table_name, &old, &f->err));
    basalt_table_schema schema = *old;
    schema.attributes = attributes;
    schema.attribute_count = count;
    assert_ok(f, basalt_alter_table(f->client, &schema, &f->err));
    basalt_free(old);
    while (has_building_index(f)) {
    }
}

static void a_token_and_a_kept_count_survive_a_kill(void **state) {
    client_fixture *f = *state;
    set_attributes(f, &(basalt_attribute){T("COUNT.all"), T("")}, 1);
    client_fixture_put_rows(f, "a g h i o p z");
    basalt_page page = {0};
    assert_page(f, (basalt_page_request){.size = 2, .number = 2}, &page, "h i ");
    assert_true(page.counted && page.total == 7 && page.pages == 4 && page.offset == 2 && page.number == 2);
    client_fixture_put_rows(f, "b j");
    test_daemon_kill(f->daemon);
    test_daemon_restart(f->daemon);
    assert_page(f, (basalt_page_request){.size = 3, .after = page.next}, &page, "j o p ");
    assert_true(page.total == 9 && page.offset == 5 && page.number == 2);
    assert_page(f, (basalt_page_request){.size = 9, .before = page.previous}, &page, "a b g h i ");
    assert_null(page.previous);
    basalt_page_free(&page);
}

static void salt_and_indexes_can_be_declared_and_removed_on_a_table_with_rows(void **state) {
    client_fixture *f = *state;
    client_fixture_put_rows(f, "a3 h1 p2 z1");
    const basalt_attribute attributes[] = {{T("SALT_BYTES"), T("1")},
                                           {T("INDEX.down"), T("column=f:q direction=desc")}};
    const basalt_page_request by_key = {.size = 9};
    const basalt_page_request by_value = {.size = 9, .order = "down"};
    basalt_page page = {0};
    set_attributes(f, attributes, 2);
    assert_page(f, by_key, &page, "h1 z1 p2 a3 ");
    assert_page(f, by_value, &page, "z1 p2 h1 a3 ");
    set_attributes(f, NULL, 0);
    assert_page(f, by_key, &page, "a3 h1 p2 z1 ");
    assert_refused(f, by_value, "\"down\"");
    basalt_page_free(&page);
}

static void what_cannot_be_paged_is_refused_by_name(void **state) {
    client_fixture *f = *state;
    assert_refused(f, (basalt_page_request){.size = 10001}, "size");
    assert_refused(f, (basalt_page_request){.after = "nonsense"}, "token");
    assert_refused(f, (basalt_page_request){.number = 2, .row = T("a")}, "only one");
    assert_refused(f, (basalt_page_request){.columns_of = T("a"), .scan.stop_row = T("q")}, "stop row");
    assert_refused(f, (basalt_page_request){.scan.batch = 2}, "batch");
    assert_refused(f, (basalt_page_request){.scan.raw = true}, "raw");
    assert_refused(f, (basalt_page_request){.scan.select.filter = T("PageFilter(1)")}, "PageFilter");
    assert_ok(f, basalt_disable_table(f->client, f->table_name, &f->err));
    assert_refused(f, (basalt_page_request){0}, "disabled");
    assert_ok(f, basalt_enable_table(f->client, f->table_name, &f->err));
}

#define client_test(test) cmocka_unit_test_setup_teardown(test, client_fixture_setup, client_fixture_teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        client_test(a_token_and_a_kept_count_survive_a_kill),
        client_test(salt_and_indexes_can_be_declared_and_removed_on_a_table_with_rows),
        client_test(what_cannot_be_paged_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
