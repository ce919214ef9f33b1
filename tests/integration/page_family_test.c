/* The `.page` family, field by field, as stock clients meet it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/cell.h"
#include "tests/support/wire_table.h"

static void fill(wire_table *t) {
    for (const char *row = "abcde"; *row != '\0'; row++) {
        wire_put(t->client, t->region, (char[]){*row, '\0'}, "q", "v");
    }
}

/* `names` is like "family/qualifier family". */
static Pb__Column **columns_of(wire *w, const char *names, size_t *count) {
    Pb__Column **columns = basalt_messages_new(&w->arena, &pb__column__descriptor, strlen(names));
    *count = 0;
    for (char *rest = basalt_arena_text(&w->arena, basalt_slice_of_text(names)); rest != NULL;) {
        char *qualifier = strsep(&rest, " ");
        Pb__Column *column = columns[(*count)++];
        column->family = wire_text(strsep(&qualifier, "/"));
        column->has_family = true;
        if (qualifier == NULL) continue;
        column->n_qualifiers = 1;
        column->qualifiers = basalt_arena_alloc(&w->arena, sizeof *column->qualifiers);
        column->qualifiers[0] = wire_text(qualifier);
    }
    return columns;
}

static Pb__ScanRequest *page_scan(wire_table *t, const char *columns, uint32_t results) {
    Pb__ScanRequest *request = basalt_message_new(&t->client->arena, &pb__scan_request__descriptor);
    request->scan = basalt_message_new(&t->client->arena, &pb__scan__descriptor);
    request->scan->columns = columns_of(t->client, columns, &request->scan->n_columns);
    request->region = t->region;
    BASALT_SET(request, number_of_rows, results);
    return request;
}

/* A stored cell is "row:qualifier ", and one of the summary "name=value ", or just "name " for a token. */
static void assert_cells(basalt_slice cells, const char *expected) {
    basalt_buffer shown = {0};
    while (cells.size > 0) {
        basalt_cell cell;
        assert_int_equal(basalt_cell_decode(&cells, &cell, NULL), BASALT_OK);
        bool is_summary = basalt_slice_is(cell.family, ".page");
        if (!is_summary) basalt_buffer_format(&shown, "%.*s:", (int)cell.row.size, cell.row.data);
        basalt_buffer_append(&shown, cell.qualifier);
        if (is_summary && cell.value.size < 4) {
            basalt_buffer_format(&shown, "=%.*s", (int)cell.value.size, cell.value.data);
        }
        basalt_buffer_u8(&shown, ' ');
    }
    assert_string_equal(basalt_buffer_text(&shown), expected);
    basalt_buffer_free(&shown);
}

static wire_reply call_scan(wire_table *t, const Pb__ScanRequest *request) {
    return wire_call(t->client, "Scan", request, &pb__scan_response__descriptor);
}

/* Makes the call, and turns `request` into the next one. */
static const Pb__ScanResponse *expect(wire_table *t, Pb__ScanRequest *request, const char *cells) {
    wire_reply reply = call_scan(t, request);
    assert_string_equal(reply.exception != NULL ? reply.exception->text : "", "");
    assert_cells(reply.cells, cells);
    const Pb__ScanResponse *response = reply.message;
    assert_int_equal(response->n_partial_flags, response->n_cells_per_result);
    uint64_t next_call = request->has_scanner_id ? request->next_call_seq + 1 : 0;
    BASALT_SET(request, next_call_seq, next_call);
    BASALT_SET(request, scanner_id, response->scanner_id);
    return response;
}

static void the_summary_comes_first_and_the_last_batch_ends_the_scan(void **state) {
    wire_table *t = *state;
    fill(t);
    Pb__ScanRequest *request = page_scan(t, ".page/size=4 f", 2);
    const Pb__ScanResponse *first = expect(t, request, "next number=1 offset=0 pages=2 size=4 total=5 a:q ");
    assert_true(first->more_results && first->more_results_in_region && first->n_cells_per_result == 2);
    wire_put(t->client, t->region, "bb", "q", "too late");
    expect(t, request, "b:q c:q ");
    const Pb__ScanResponse *last = expect(t, request, "d:q ");
    assert_true(last->has_more_results && !last->more_results && !last->more_results_in_region);
    BASALT_SET(request, close_scanner, true);
    expect(t, request, "");
}

static void an_option_may_be_spelled_as_a_family_and_the_opening_may_only_renew(void **state) {
    wire_table *t = *state;
    fill(t);
    Pb__ScanRequest *request = page_scan(t, ".page:size=2 .page:number=last", 9);
    BASALT_SET(request, renew, true);
    BASALT_SET(request->scan, reversed, true);
    expect(t, request, "");
    request->renew = false;
    expect(t, request, "number=3 offset=4 pages=3 previous size=2 total=5 a:q ");
}

static void an_empty_page_still_has_a_summary(void **state) {
    wire_table *t = *state;
    expect(t, page_scan(t, ".page", 9), "number=1 offset=0 pages=0 size=20 total=0 ");
    expect(t, page_scan(t, ".page/count=false", 9), "size=20 ");
}

static void a_batch_ends_at_the_clients_size_limit(void **state) {
    wire_table *t = *state;
    fill(t);
    Pb__ScanRequest *request = page_scan(t, ".page/count=false .page/prefix=c", 9);
    BASALT_SET(request->scan, max_result_size, 1);
    expect(t, request, "size=20 ");
    assert_false(expect(t, request, "c:q ")->more_results);
}

static void an_interrupted_page_fails_as_a_whole(void **state) {
    wire_table *t = *state;
    fill(t);
    Pb__ScanRequest *request = page_scan(t, ".page/count=false", 1);
    uint64_t read_point = expect(t, request, "size=20 ")->read_point;
    Pb__ScanRequest repeated = *request;
    expect(t, request, "a:q ");
    wire_assert_exception(call_scan(t, &repeated), "DoNotRetryIOException", "interrupted");
    request->scanner_id += 1000;
    wire_assert_exception(call_scan(t, request), "DoNotRetryIOException", "interrupted");

    Pb__ScanRequest *reopening = page_scan(t, ".page/count=false", 1);
    BASALT_SET(reopening->scan, read_point, read_point);
    wire_assert_exception(call_scan(t, reopening), "DoNotRetryIOException", "interrupted");
}

static void bad_options_are_refused_by_name(void **state) {
    wire_table *t = *state;
    const char *const cases[][2] = {
        {".page/colour=red", "\"colour\""},
        {".page:Size=2", "\"Size\""},
        {".page/last", "\"last\""},
        {".page/size=-1", "\"size\""},
        {".page/size=10001", "size"},
        {".page/size=4294967297", "size"},
        {".page/number=0", "number"},
        {".page/number=", "\"number\""},
        {".page/number=1 .page:number=2", "twice"},
        {".page/number=1 .page/row=a", "only one"},
        {".page/count=no", "\"count\""},
        {".page/after=", "token"},
        {".page/before=nonsense", "token"},
        {".page/order=absent", "\"absent\""},
    };
    for (size_t i = 0; i < BASALT_COUNT_OF(cases); i++) {
        wire_assert_exception(call_scan(t, page_scan(t, cases[i][0], 9)), "DoNotRetryIOException",
                              cases[i][1]);
    }
    wire_assert_exception(call_scan(t, page_scan(t, ".pages", 9)), "NoSuchColumnFamilyException", ".pages");
    Pb__ScanRequest *request = page_scan(t, ".page", 9);
    BASALT_SET(request, limit_of_rows, 5);
    wire_assert_exception(call_scan(t, request), "DoNotRetryIOException", "limit");
    request->limit_of_rows = 0;
    BASALT_SET(request->scan, batch_size, 5);
    wire_assert_exception(call_scan(t, request), "DoNotRetryIOException", "batch");
}

static void a_get_pages_columns_and_sees_the_writes_of_its_batch(void **state) {
    wire_table *t = *state;
    wire *w = t->client;
    wire_put(w, t->region, "r", "a", "v");
    wire_put(w, t->region, "r", "b", "v");
    Pb__GetRequest *request = wire_get_request(w, t->region, "r");
    Pb__Get *get = request->get;
    get->columns = columns_of(w, ".page/size=1 .page/number=last", &get->n_columns);
    wire_reply reply = wire_call(w, "Get", request, &pb__get_response__descriptor);
    assert_cells(reply.cells, "number=2 offset=1 pages=2 previous size=1 total=2 r:b ");
    assert_int_equal(((Pb__GetResponse *)reply.message)->result->cell_count, 7);

    Pb__RegionAction group = PB__REGION_ACTION__INIT;
    group.region = t->region;
    group.n_actions = 2;
    group.actions = basalt_messages_new(&w->arena, &pb__action__descriptor, 2);
    group.actions[0]->mutation =
        wire_mutation(w, PB__MUTATION__TYPE__APPEND, "r", "c", basalt_slice_of_text("v"));
    group.actions[1]->get = get;
    Pb__MultiRequest batch = PB__MULTI_REQUEST__INIT;
    batch.n_region_actions = 1;
    batch.region_actions = &(Pb__RegionAction *){&group};
    assert_cells(wire_call(w, "Multi", &batch, &pb__multi_response__descriptor).cells,
                 "r:c number=3 offset=2 pages=3 previous size=1 total=3 r:c ");

    BASALT_SET(get, existence_only, true);
    wire_assert_exception(wire_call(w, "Get", request, &pb__get_response__descriptor),
                          "DoNotRetryIOException", "existence");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        wire_table_test(the_summary_comes_first_and_the_last_batch_ends_the_scan),
        wire_table_test(an_option_may_be_spelled_as_a_family_and_the_opening_may_only_renew),
        wire_table_test(an_empty_page_still_has_a_summary),
        wire_table_test(a_batch_ends_at_the_clients_size_limit),
        wire_table_test(an_interrupted_page_fails_as_a_whole),
        wire_table_test(bad_options_are_refused_by_name),
        wire_table_test(a_get_pages_columns_and_sees_the_writes_of_its_batch),
    };
    return cmocka_run_group_tests(tests, test_daemon_setup, test_daemon_teardown);
}
