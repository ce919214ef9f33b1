/* The rules of Scan that clients depend on, field by field. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include <cmocka.h>

#include "common/cell.h"
#include "common/filter_language.h"
#include "common/filter_wire.h"
#include "tests/support/wire_table.h"

/* Rows r0000 and up, with columns q0 and up. */
static void fill(wire_table *t, size_t rows, size_t columns) {
    wire *w = t->client;
    for (size_t i = 0; i < rows * columns; i++) {
        Pb__Mutation *put =
            wire_mutation(w, PB__MUTATION__TYPE__PUT, basalt_arena_format(&w->arena, "r%04zu", i / columns),
                          basalt_arena_format(&w->arena, "q%zu", i % columns), basalt_slice_of_text("v"));
        wire_queue(w, "Mutate", wire_mutate_request(w, t->region, put), (basalt_slice){0});
    }
    for (size_t i = 0; i < rows * columns; i++) {
        assert_null(wire_receive(w, &pb__mutate_response__descriptor).exception);
    }
}

static Pb__ScanRequest *opening(wire_table *t, uint32_t results) {
    Pb__ScanRequest *request = basalt_message_new(&t->client->arena, &pb__scan_request__descriptor);
    request->region = t->region;
    request->scan = basalt_message_new(&t->client->arena, &pb__scan__descriptor);
    BASALT_SET(request, number_of_rows, results);
    BASALT_SET(request, handles_partials, true);
    return request;
}

static void set_filter(wire *w, Pb__Scan *scan, const char *text) {
    const basalt_filter_node *tree;
    basalt_error err;
    assert_int_equal(basalt_filter_parse(basalt_slice_of_text(text), &w->arena, &tree, &err), BASALT_OK);
    basalt_buffer bytes = {0};
    basalt_filter_encode(tree, &bytes);
    BASALT_SET(scan, filter, basalt_bytes_of(basalt_arena_copy(&w->arena, basalt_buffer_slice(&bytes))));
    basalt_buffer_free(&bytes);
}

static wire_reply send_scan(wire *w, const Pb__ScanRequest *request) {
    return wire_call(w, "Scan", request, &pb__scan_response__descriptor);
}

/* Makes the call, and turns `request` into the next one for the same scanner. */
static const Pb__ScanResponse *fetch(wire *w, Pb__ScanRequest *request, basalt_buffer *shape) {
    wire_reply reply = send_scan(w, request);
    if (reply.exception != NULL) fail_msg("%s", reply.exception->text);
    const Pb__ScanResponse *response = reply.message;
    assert_int_equal(response->n_partial_flags, response->n_cells_per_result);
    for (size_t i = 0; i < response->n_cells_per_result; i++) {
        basalt_cell cell = {0};
        for (uint32_t j = 0; j < response->cells_per_result[i]; j++) {
            assert_int_equal(basalt_cell_decode(&reply.cells, &cell, NULL), BASALT_OK);
        }
        basalt_buffer_append(shape, cell.row);
        basalt_buffer_format(shape, ":%u%s ", response->cells_per_result[i],
                             response->partial_flags[i] ? "+" : "");
    }
    assert_int_equal(reply.cells.size, 0);
    assert_true(response->has_scanner_id);
    BASALT_SET(request, next_call_seq, request->has_scanner_id ? request->next_call_seq + 1 : 0);
    BASALT_SET(request, scanner_id, response->scanner_id);
    return response;
}

/* `expected` has "row:cells " for each result, with a plus after a partial one. */
static const Pb__ScanResponse *expect(wire *w, Pb__ScanRequest *request, const char *expected) {
    basalt_buffer shape = {0};
    const Pb__ScanResponse *response = fetch(w, request, &shape);
    assert_string_equal(basalt_buffer_text(&shape), expected);
    basalt_buffer_free(&shape);
    return response;
}

static void a_regions_end_closes_the_scanner_but_not_the_scan(void **state) {
    wire_table *t = *state;
    fill(t, 3, 1);
    Pb__ScanRequest *request = opening(t, 2);
    const Pb__ScanResponse *first = expect(t->client, request, "r0000:1 r0001:1 ");
    assert_true(first->more_results && first->more_results_in_region);
    assert_int_equal(first->lease_ms, 60000);
    assert_true(first->has_read_point);

    Pb__ScanRequest last_fetch = *request;
    const Pb__ScanResponse *last = expect(t->client, request, "r0002:1 ");
    assert_true(last->more_results && last->has_more_results_in_region && !last->more_results_in_region);
    wire_assert_exception(send_scan(t->client, &last_fetch), "OutOfOrderScannerNextException",
                          "expected call 1");

    request->has_next_call_seq = false;
    BASALT_SET(request, close_scanner, true);
    assert_false(expect(t->client, request, "")->has_more_results);
    request->scanner_id += 1000;
    wire_assert_exception(send_scan(t->client, request), "UnknownScannerException", "unknown scanner");
}

static void a_scanner_outlives_its_connection_and_sees_one_snapshot(void **state) {
    wire_table *t = *state;
    fill(t, 2, 1);
    Pb__ScanRequest *request = opening(t, 0);
    wire *first = wire_open(t->daemon->port, "ClientService", BASALT_CODEC_CLASS);
    assert_true(expect(first, request, "")->more_results_in_region);
    wire_close(first);
    wire_put(t->client, t->region, "r0001", "later", "v");
    request->has_number_of_rows = false;
    expect(t->client, request, "r0000:1 ");
    expect(t->client, request, "r0001:1 ");
}

static void renewals_are_numbered_and_a_wrong_number_loses_no_row(void **state) {
    wire_table *t = *state;
    fill(t, 2, 1);
    Pb__ScanRequest *request = opening(t, 1);
    BASALT_SET(request, renew, true);
    assert_false(expect(t->client, request, "")->has_more_results_in_region);
    assert_false(expect(t->client, request, "")->has_more_results);
    request->renew = false;
    Pb__ScanRequest stale = *request;
    stale.next_call_seq = 0;
    wire_assert_exception(send_scan(t->client, &stale), "OutOfOrderScannerNextException", "received call 0");
    BASALT_SET(request, close_scanner, true);
    expect(t->client, request, "r0000:1 ");
    expect(t->client, request, "");
}

static void equal_bounds_give_their_row_only_when_the_flag_is_absent(void **state) {
    wire_table *t = *state;
    fill(t, 3, 1);
    Pb__ScanRequest *request = opening(t, 10);
    BASALT_SET(request->scan, start_row, wire_text("r0001"));
    BASALT_SET(request->scan, stop_row, wire_text("r0001"));
    Pb__ScanRequest again = *request;
    expect(t->client, request, "r0001:1 ");
    BASALT_SET(again.scan, include_stop_row, false);
    expect(t->client, &again, "");
}

static void the_row_limit_counts_whole_rows_and_ends_the_scan(void **state) {
    wire_table *t = *state;
    fill(t, 4, 3);
    Pb__ScanRequest *request = opening(t, 100);
    BASALT_SET(request->scan, batch_size, 2);
    BASALT_SET(request->scan, reversed, true);
    BASALT_SET(request, limit_of_rows, 2);
    const Pb__ScanResponse *response = expect(t->client, request, "r0003:2+ r0003:1 r0002:2+ r0002:1 ");
    assert_true(response->has_more_results && !response->more_results);
}

static void the_size_limit_cuts_a_row_only_for_clients_that_can_join_it(void **state) {
    wire_table *t = *state;
    fill(t, 2, 3);
    Pb__ScanRequest *request = opening(t, 100);
    BASALT_SET(request->scan, max_result_size, 100);
    Pb__ScanRequest whole_rows = *request;
    expect(t->client, request, "r0000:2+ ");
    expect(t->client, request, "r0000:1 r0001:1+ ");
    expect(t->client, request, "r0001:2 ");
    whole_rows.handles_partials = false;
    expect(t->client, &whole_rows, "r0000:3 ");
}

static void a_finished_filter_ends_the_scan_only_in_a_reply_without_rows(void **state) {
    wire_table *t = *state;
    fill(t, 3, 1);
    Pb__ScanRequest *request = opening(t, 100);
    Pb__ScanRequest again = *request;
    set_filter(t->client, request->scan, "PrefixFilter('r0000')");
    const Pb__ScanResponse *response = expect(t->client, request, "r0000:1 ");
    assert_true(response->more_results && !response->more_results_in_region);
    set_filter(t->client, again.scan, "PrefixFilter('a')");
    assert_false(expect(t->client, &again, "")->more_results);
}

static void a_batch_size_is_refused_beside_a_filter_of_whole_rows(void **state) {
    wire_table *t = *state;
    Pb__ScanRequest *request = opening(t, 1);
    set_filter(t->client, request->scan, "PageFilter(1)");
    BASALT_SET(request->scan, batch_size, 1);
    wire_assert_exception(send_scan(t->client, request), "DoNotRetryIOException", "batch size");
}

static void a_long_scan_moves_to_a_worker_without_losing_a_cell(void **state) {
    wire_table *t = *state;
    const size_t rows = 1500;
    fill(t, rows, 7);
    Pb__ScanRequest *request = opening(t, INT32_MAX);
    BASALT_SET(request, track_metrics, true);
    wire *w = wire_open(t->daemon->port, "ClientService", NULL);
    const Pb__ScanResponse *response = send_scan(w, request).message;
    assert_int_equal(response->n_results, rows);
    for (size_t i = 0; i < rows; i++) {
        assert_int_equal(response->results[i]->n_cells, 7);
        assert_false(response->results[i]->partial);
    }
    assert_string_equal(response->metrics->metrics[0]->name, "ROWS_SCANNED");
    assert_int_equal(response->metrics->metrics[0]->value, rows);
    wire_close(w);
}

/* Half of a timeout of 1 ms is no time at all, so the first look at the clock brings a heartbeat. */
static void an_overdue_reply_is_a_heartbeat_with_a_cursor(void **state) {
    wire_table *t = *state;
    fill(t, 1500, 4);
    Pb__ScanRequest *request = opening(t, 10);
    set_filter(t->client, request->scan, "ValueFilter(=, 'binary:wanted')");
    wire_put(t->client, t->region, "r1499", "z", "wanted");
    BASALT_SET(request, handles_heartbeats, true);
    BASALT_SET(request->scan, need_cursor_result, true);
    basalt_frame_append_request(&t->client->unsent, 0, "Scan", 1, &request->base, 0);
    const Pb__ScanResponse *response = wire_receive(t->client, &pb__scan_response__descriptor).message;
    assert_true(response->heartbeat && response->more_results_in_region);
    assert_int_equal(response->n_cells_per_result, 0);
    assert_int_equal(response->cursor->row.len, strlen("r0000"));
    BASALT_SET(request, scanner_id, response->scanner_id);
    assert_false(expect(t->client, request, "r1499:1 ")->heartbeat);
}

static void a_restart_forgets_scanners_and_an_idle_one_expires(void **state) {
    wire_table *t = *state;
    fill(t, 2, 1);
    Pb__ScanRequest *before = opening(t, 1);
    expect(t->client, before, "r0000:1 ");
    test_daemon_stop(t->daemon);
    t->daemon->settings[0] = "scanner_lease=100ms";
    test_daemon_restart(t->daemon);

    wire *w = wire_open(t->daemon->port, "ClientService", BASALT_CODEC_CLASS);
    Pb__ScanRequest *request = opening(t, 1);
    expect(w, request, "r0000:1 ");
    assert_true(request->scanner_id > before->scanner_id);
    wire_assert_exception(send_scan(w, before), "UnknownScannerException", "restarted");
    /* Asking would renew the lease, so this cannot be awaited. */
    nanosleep(&(struct timespec){.tv_nsec = 150L * 1000 * 1000}, NULL);
    wire_assert_exception(send_scan(w, request), "UnknownScannerException", "lease of 100 ms");
    wire_close(w);
}

static size_t rows_in_first_reply(wire_table *t) {
    const Pb__ScanResponse *response = send_scan(t->client, opening(t, INT32_MAX)).message;
    assert_non_null(response);
    return response->n_cells_per_result;
}

static void replies_are_shorter_while_calls_are_over_their_budget(void **state) {
    (void)state;
    const size_t rows = 16;
    const size_t value_bytes = (size_t)64 * 1024;
    const size_t budget_bytes = (size_t)16 << 20;
    wire_table t = {.daemon = test_daemon_start((const char *const[]){"memory=16MiB", NULL})};
    t.client = wire_open(t.daemon->port, "ClientService", BASALT_CODEC_CLASS);
    t.region = wire_create_table(t.client, t.daemon->port, "t");
    basalt_arena *arena = &t.client->arena;
    const char *value = basalt_arena_format(arena, "%0*d", (int)value_bytes, 0);
    for (size_t i = 0; i < rows; i++) {
        wire_put(t.client, t.region, basalt_arena_format(arena, "r%zu", i), "q", value);
    }
    assert_int_equal(rows_in_first_reply(&t), rows);

    /* Half of a request. The sockets can hold only a small part of it, so the server has the rest. */
    wire *hog = wire_open(t.daemon->port, "ClientService", NULL);
    basalt_buffer_be32(&hog->unsent, (uint32_t)(4 * budget_bytes));
    basalt_buffer_append(&hog->unsent,
                         basalt_slice_of(basalt_arena_zeroed(arena, 2, budget_bytes), 2 * budget_bytes));
    wire_flush(hog);
    assert_int_equal(rows_in_first_reply(&t), 4);
    wire_close(hog);
    wire_close(t.client);
    test_daemon_free(t.daemon);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        wire_table_test(a_regions_end_closes_the_scanner_but_not_the_scan),
        wire_table_test(a_scanner_outlives_its_connection_and_sees_one_snapshot),
        wire_table_test(renewals_are_numbered_and_a_wrong_number_loses_no_row),
        wire_table_test(equal_bounds_give_their_row_only_when_the_flag_is_absent),
        wire_table_test(the_row_limit_counts_whole_rows_and_ends_the_scan),
        wire_table_test(the_size_limit_cuts_a_row_only_for_clients_that_can_join_it),
        wire_table_test(a_finished_filter_ends_the_scan_only_in_a_reply_without_rows),
        wire_table_test(a_batch_size_is_refused_beside_a_filter_of_whole_rows),
        wire_table_test(a_long_scan_moves_to_a_worker_without_losing_a_cell),
        wire_table_test(an_overdue_reply_is_a_heartbeat_with_a_cursor),
        cmocka_unit_test(replies_are_shorter_while_calls_are_over_their_budget),
        wire_table_test(a_restart_forgets_scanners_and_an_idle_one_expires),
    };
    return cmocka_run_group_tests(tests, test_daemon_setup, test_daemon_teardown);
}
