/* libbasalt when replies are lost, late or damaged, and when the server restarts. */
#include <setjmp.h>
#include <stdarg.h>
#include <time.h>

#include "tests/support/client_fixture.h"

#include <cmocka.h>

#define T basalt_text

static const uint8_t one[] = {0, 0, 0, 0, 0, 0, 0, 1};

static basalt_call *start(client_fixture *f, basalt_mutation_type type, const char *row, basalt_slice value) {
    basalt_cell cell = basalt_value_cell(T("g"), T("q"), value);
    basalt_mutation mutation = {.type = type, .row = T(row), .cells = &cell, .cell_count = 1};
    basalt_call *call;
    assert_ok(f, basalt_start(f->table, &(basalt_action){.mutations = &mutation, .mutation_count = 1}, 1,
                              &call, &f->err));
    return call;
}

static void finish(client_fixture *f, basalt_call *call, basalt_status expected) {
    assert_status(f, basalt_wait(call, &f->err), expected);
    basalt_call_free(call);
}

static void assert_stored(client_fixture *f, const char *key, basalt_slice expected) {
    basalt_row *row;
    assert_ok(f, basalt_get(f->table, &(basalt_get_request){.row = T(key)}, &row, &f->err));
    assert_int_equal(row->cells[0].value.size, expected.size);
    assert_memory_equal(row->cells[0].value.data, expected.data, expected.size);
    basalt_row_free(row);
}

static void lose_next_reply(client_fixture *f) {
    client_fixture_put_rows(f, "a-connected");
    test_relay_set_mode(f->relay, TEST_RELAY_CUT_ONCE);
}

static void restart(client_fixture *f) {
    test_daemon_kill(f->daemon);
    test_daemon_restart(f->daemon);
}

static void increment_whose_reply_is_lost_counts_once(void **state) {
    client_fixture *f = *state;
    lose_next_reply(f);
    finish(f, start(f, BASALT_INCREMENT, "counter", basalt_slice_of(one, sizeof one)), BASALT_OK);
    assert_int_equal(test_relay_get_mode(f->relay), TEST_RELAY_PASS);
    assert_stored(f, "counter", basalt_slice_of(one, sizeof one));
}

static void conditional_write_whose_reply_is_lost_is_not_repeated(void **state) {
    client_fixture *f = *state;
    basalt_cell cell = basalt_value_cell(T("g"), T("q"), T("mine"));
    basalt_mutation put = {.row = T("lock"), .cells = &cell, .cell_count = 1};
    basalt_condition is_free = {.family = T("g"), .qualifier = T("q"), .op = BASALT_EQUAL};
    lose_next_reply(f);
    assert_status(f, basalt_mutate_row(f->table, &is_free, &put, 1, NULL, NULL, &f->err), BASALT_IO);
    assert_stored(f, "lock", T("mine"));

    /* A connection that broke before the write was started is no reason for doubt. */
    restart(f);
    put.row = T("another lock");
    assert_ok(f, basalt_mutate_row(f->table, &is_free, &put, 1, NULL, NULL, &f->err));
}

static void repeated_put_does_not_undo_a_later_append(void **state) {
    client_fixture *f = *state;
    lose_next_reply(f);
    basalt_call *put = start(f, BASALT_PUT, "text", T("head"));
    finish(f, start(f, BASALT_APPEND, "text", T("-tail")), BASALT_OK);
    finish(f, put, BASALT_IO);
    assert_stored(f, "text", T("head-tail"));
}

static void repeated_put_does_not_undo_a_later_conditional_write(void **state) {
    client_fixture *f = *state;
    basalt_cell cell = basalt_value_cell(T("g"), T("q"), T("paid"));
    basalt_mutation pay = {.row = T("order"), .cells = &cell, .cell_count = 1};
    basalt_condition is_open = {
        .family = T("g"), .qualifier = T("q"), .op = BASALT_EQUAL, .value = T("open")};
    lose_next_reply(f);
    basalt_call *put = start(f, BASALT_PUT, "order", T("open"));
    basalt_call *unrelated = start(f, BASALT_PUT, "other order", T("open"));
    assert_status(f, basalt_mutate_row(f->table, &is_open, &pay, 1, NULL, NULL, &f->err), BASALT_IO);
    finish(f, put, BASALT_IO);
    finish(f, unrelated, BASALT_OK);
    assert_stored(f, "order", T("paid"));
}

static void pipelined_appends_keep_their_order_through_a_broken_connection(void **state) {
    client_fixture *f = *state;
    const char *alphabet = "abcdefghijklmnopqrstuvwxyz";
    lose_next_reply(f);
    for (const char *letter = alphabet; *letter != '\0'; letter++) {
        start(f, BASALT_APPEND, "ordered", basalt_slice_of(letter, 1));
        basalt_call *ended = basalt_wait_next(f->client, 0);
        if (ended != NULL) finish(f, ended, BASALT_OK);
    }
    for (basalt_call *call; (call = basalt_wait_next(f->client, -1)) != NULL;) {
        finish(f, call, BASALT_OK);
    }
    assert_stored(f, "ordered", T(alphabet));
}

/* Reads rows "s1" to "s3" of three cells each, with a restart after the first result. */
static void scan_across_restart(client_fixture *f, basalt_scan scan, const char *expected) {
    scan.prefix = T("s");
    scan.max_reply_bytes = 1;
    basalt_scanner *scanner;
    assert_ok(f, basalt_scanner_open(f->table, &scan, &scanner, &f->err));
    basalt_buffer seen = {0};
    for (const basalt_row *row;;) {
        assert_ok(f, basalt_scanner_next(scanner, &row, &f->err));
        if (row == NULL) break;
        if (seen.size == 0) restart(f);
        for (size_t i = 0; i < row->cell_count; i++) {
            basalt_buffer_append(&seen, row->cells[i].value);
        }
    }
    basalt_scanner_close(scanner);
    assert_string_equal(basalt_buffer_text(&seen), expected);
    basalt_buffer_free(&seen);
}

static void scan_resumes_after_a_restart_with_each_cell_once(void **state) {
    client_fixture *f = *state;
    for (uint8_t i = 0; i < 9; i++) {
        uint8_t key[] = {'s', '1' + i / 3};
        basalt_slice digit = basalt_slice_of(&"123456789"[i], 1);
        assert_ok(f, basalt_put(f->table, basalt_slice_of(key, sizeof key), T("f"), digit, digit, &f->err));
    }
    scan_across_restart(f, (basalt_scan){0}, "123456789");
    scan_across_restart(f, (basalt_scan){.partial_rows = true}, "123456789");
    scan_across_restart(f, (basalt_scan){.batch = 2, .limit = 2}, "123456");
    scan_across_restart(f, (basalt_scan){.reversed = true}, "789456123");
}

static void assert_next_key(client_fixture *f, basalt_scanner *scanner, const char *key) {
    const basalt_row *row;
    assert_ok(f, basalt_scanner_next(scanner, &row, &f->err));
    assert_true(key == NULL ? row == NULL : row != NULL && basalt_slice_is(row->key, key));
}

static void set_lease(client_fixture *f, const char *setting) {
    f->daemon->settings[1] = setting;
    restart(f);
}

/* Asking would renew the lease, so its end cannot be awaited. The put lets the scanner's fetch go first. */
static void outstay_lease(client_fixture *f) {
    client_fixture_put_rows(f, "a-connected");
    nanosleep(&(struct timespec){.tv_nsec = 150L * 1000 * 1000}, NULL);
}

static void scan_goes_on_after_its_lease_ends(void **state) {
    client_fixture *f = *state;
    set_lease(f, "scanner_lease=100ms");
    client_fixture_put_rows(f, "k1 k2 k3 k4 k5 k6");
    basalt_scan scan = {.prefix = T("k"), .caching = 1};
    basalt_scanner *scanner = NULL;
    basalt_status renewal = BASALT_OK;
    /* On a stalled machine, the fetch may come so late that it starts a new lease. */
    for (int tries = 0; tries < 10 && renewal == BASALT_OK; tries++) {
        basalt_scanner_close(scanner);
        assert_ok(f, basalt_scanner_open(f->table, &scan, &scanner, &f->err));
        assert_next_key(f, scanner, "k1");
        outstay_lease(f);
        renewal = basalt_scanner_renew(scanner, &f->err);
    }
    assert_status(f, renewal, BASALT_SCANNER_LOST);
    assert_next_key(f, scanner, "k2");
    assert_next_key(f, scanner, "k3");

    /* Only a scanner opened anew can see this row. */
    client_fixture_put_rows(f, "k7");
    outstay_lease(f);
    const char *rest[] = {"k4", "k5", "k6", "k7", NULL};
    for (size_t i = 0; i < BASALT_COUNT_OF(rest); i++) {
        assert_next_key(f, scanner, rest[i]);
    }
    basalt_scanner_close(scanner);
    set_lease(f, NULL);
}

static void late_call_times_out_and_the_next_succeeds(void **state) {
    client_fixture *f = *state;
    client_fixture_put_rows(f, "late");
    basalt_row *row;
    basalt_get_request get = {.row = T("late")};
    test_daemon_kill(f->daemon);
    basalt_set_timeout(f->client, 100);
    assert_status(f, basalt_get(f->table, &get, &row, &f->err), BASALT_TIMEOUT);
    basalt_client *other;
    assert_status(f, basalt_connect(&(basalt_client_options){.server = f->daemon->address}, &other, &f->err),
                  BASALT_IO);
    assert_non_null(strstr(f->err.message, f->daemon->address));

    test_daemon_restart(f->daemon);
    basalt_set_timeout(f->client, 0);
    assert_stored(f, "late", T("late"));
    test_relay_set_mode(f->relay, TEST_RELAY_SWALLOW);
    basalt_set_timeout(f->client, 100);
    assert_status(f, basalt_get(f->table, &get, &row, &f->err), BASALT_TIMEOUT);
    test_relay_set_mode(f->relay, TEST_RELAY_PASS);
    basalt_set_timeout(f->client, 0);
    assert_stored(f, "late", T("late"));
}

static basalt_status read_somehow(client_fixture *f, int way) {
    if (way == 0)
        return basalt_count(f->table, &(basalt_scan){.prefix = T("x"), .limit = 2}, &(uint64_t){0}, NULL);
    basalt_action gets[] = {{.get = &(basalt_get_request){.row = T("x1")}},
                            {.get = &(basalt_get_request){.row = T("x2")}}};
    basalt_call *call;
    assert_ok(f, basalt_start(f->table, gets, (size_t)way, &call, &f->err));
    basalt_status rc = basalt_wait(call, NULL);
    basalt_call_free(call);
    return rc;
}

static void damaged_replies_fail_their_calls_and_nothing_else(void **state) {
    client_fixture *f = *state;
    client_fixture_put_rows(f, "x1 x2");
    basalt_set_timeout(f->client, 20);
    test_relay_set_mode(f->relay, TEST_RELAY_GARBLE);
    int noticed = 0;
    for (int i = 0; i < 10000 && noticed < 40; i++) {
        noticed += read_somehow(f, i % 3) == BASALT_CORRUPT;
    }
    assert_int_equal(noticed, 40);

    /* Whatever was still on its way, a new connection starts clean. */
    test_relay_set_mode(f->relay, TEST_RELAY_PASS);
    restart(f);
    basalt_set_timeout(f->client, 0);
    assert_stored(f, "x1", T("x1"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(increment_whose_reply_is_lost_counts_once),
        cmocka_unit_test(conditional_write_whose_reply_is_lost_is_not_repeated),
        cmocka_unit_test(repeated_put_does_not_undo_a_later_append),
        cmocka_unit_test(repeated_put_does_not_undo_a_later_conditional_write),
        cmocka_unit_test(pipelined_appends_keep_their_order_through_a_broken_connection),
        cmocka_unit_test(scan_resumes_after_a_restart_with_each_cell_once),
        cmocka_unit_test(scan_goes_on_after_its_lease_ends),
        cmocka_unit_test(late_call_times_out_and_the_next_succeeds),
        cmocka_unit_test(damaged_replies_fail_their_calls_and_nothing_else),
    };
    return cmocka_run_group_tests(tests, client_fixture_setup_relayed, client_fixture_teardown);
}
