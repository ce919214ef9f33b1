/* Get, Mutate and Multi as they look on the wire, and the order of a connection's writes. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/cell.h"
#include "common/filter_wire.h"
#include "tests/support/wire_table.h"

static Pb__Mutation *put_of(wire *w, const char *row, const char *value) {
    return wire_mutation(w, PB__MUTATION__TYPE__PUT, row, "q", basalt_slice_of_text(value));
}

static Pb__Mutation *append_of(wire *w, const char *row, const char *value) {
    return wire_mutation(w, PB__MUTATION__TYPE__APPEND, row, "q", basalt_slice_of_text(value));
}

/* For one region, with actions numbered from 1 that the caller fills in. */
static Pb__MultiRequest *multi_of(wire_table *t, size_t action_count) {
    basalt_arena *arena = &t->client->arena;
    Pb__MultiRequest *request = basalt_message_new(arena, &pb__multi_request__descriptor);
    request->n_region_actions = 1;
    request->region_actions = basalt_messages_new(arena, &pb__region_action__descriptor, 1);
    Pb__RegionAction *actions = request->region_actions[0];
    actions->region = t->region;
    actions->n_actions = action_count;
    actions->actions = basalt_messages_new(arena, &pb__action__descriptor, action_count);
    for (size_t i = 0; i < action_count; i++) {
        BASALT_SET(actions->actions[i], index, (uint32_t)i + 1);
    }
    return request;
}

static Pb__Condition *is_equal_to(wire *w, const char *row, const char *value) {
    Pb__Condition *test = basalt_message_new(&w->arena, &pb__condition__descriptor);
    BASALT_SET(test, row, wire_text(row));
    BASALT_SET(test, family, wire_text("f"));
    BASALT_SET(test, qualifier, wire_text("q"));
    BASALT_SET(test, compare_op, BASALT_EQUAL);
    basalt_buffer bytes = {0};
    basalt_comparator_encode(&(basalt_comparator){.value = basalt_slice_of_text(value)}, &bytes);
    BASALT_SET(test, comparator, basalt_bytes_of(basalt_arena_copy(&w->arena, basalt_buffer_slice(&bytes))));
    basalt_buffer_free(&bytes);
    return test;
}

static void assert_next_value(basalt_slice *block, const char *value) {
    basalt_cell cell;
    assert_int_equal(basalt_cell_decode(block, &cell, NULL), BASALT_OK);
    assert_true(basalt_slice_is(cell.value, value));
}

static void assert_action_failed(wire *w, const Pb__NameBytesPair *exception, const char *class_name) {
    assert_non_null(exception);
    assert_non_null(strstr(basalt_arena_text(&w->arena, basalt_slice_of_bytes(exception->name)), class_name));
}

static void without_a_codec_cells_travel_in_the_message(void **state) {
    wire_table *t = *state;
    wire *w = wire_open(t->daemon->port, "ClientService", NULL);
    wire_put(w, t->region, "r", "q", "v");
    Pb__GetRequest *request = wire_get_request(w, t->region, "r");
    wire_reply reply = wire_call(w, "Get", request, &pb__get_response__descriptor);
    const Pb__Result *result = ((Pb__GetResponse *)reply.message)->result;
    assert_int_equal(reply.cells.size, 0);
    assert_int_equal(result->n_cells, 1);
    assert_true(basalt_slice_is(basalt_slice_of_bytes(result->cells[0]->value), "v"));
    assert_false(result->has_exists);

    BASALT_SET(request->get, existence_only, true);
    result = ((Pb__GetResponse *)wire_call(w, "Get", request, &pb__get_response__descriptor).message)->result;
    assert_true(result->exists);
    assert_int_equal(result->n_cells, 0);
    wire_close(w);
}

static void a_ttl_is_a_tag_only_under_the_codec_with_tags(void **state) {
    wire_table *t = *state;
    wire *w = wire_open(t->daemon->port, "ClientService", BASALT_CODEC_WITH_TAGS_CLASS);
    Pb__Mutation *put = put_of(w, "r", "v");
    put->n_attributes = 1;
    put->attributes = basalt_messages_new(&w->arena, &pb__name_bytes_pair__descriptor, 1);
    put->attributes[0]->name = wire_text("_ttl");
    BASALT_SET(put->attributes[0], value, basalt_bytes_of(basalt_slice_of("\0\0\0\0\1\0\0\0", 8)));
    assert_null(
        wire_call(w, "Mutate", wire_mutate_request(w, t->region, put), &pb__empty__descriptor).exception);

    wire *readers[] = {t->client, w};
    for (size_t with_tags = 0; with_tags <= 1; with_tags++) {
        wire_reply reply =
            wire_call(readers[with_tags], "Get", wire_get_request(w, t->region, "r"), &pb__empty__descriptor);
        basalt_cell cell;
        assert_int_equal(basalt_cell_decode(&reply.cells, &cell, NULL), BASALT_OK);
        assert_int_equal(basalt_cell_extract_ttl(&cell, &w->arena, NULL), BASALT_OK);
        assert_int_equal(cell.ttl_ms, with_tags ? 1 << 24 : 0);
    }
    wire_close(w);
}

static void columns_named_twice_and_out_of_order_come_once_and_in_order(void **state) {
    wire_table *t = *state;
    wire_put(t->client, t->region, "r", "a", "1");
    wire_put(t->client, t->region, "r", "b", "2");
    wire_put(t->client, t->region, "r", "c", "3");
    ProtobufCBinaryData qualifiers[] = {wire_text("c"), wire_text("a"), wire_text("c")};
    Pb__GetRequest *request = wire_get_request(t->client, t->region, "r");
    request->get->n_columns = BASALT_COUNT_OF(qualifiers);
    request->get->columns =
        basalt_messages_new(&t->client->arena, &pb__column__descriptor, request->get->n_columns);
    for (size_t i = 0; i < request->get->n_columns; i++) {
        BASALT_SET(request->get->columns[i], family, wire_text("f"));
        request->get->columns[i]->n_qualifiers = 1;
        request->get->columns[i]->qualifiers = &qualifiers[i];
    }
    wire_reply reply = wire_call(t->client, "Get", request, &pb__get_response__descriptor);
    assert_next_value(&reply.cells, "1");
    assert_next_value(&reply.cells, "3");
    assert_int_equal(reply.cells.size, 0);
}

static void a_put_may_carry_a_delete_marker(void **state) {
    wire_table *t = *state;
    wire_put(t->client, t->region, "r", "q", "v");
    Pb__Mutation *put = put_of(t->client, "r", "");
    BASALT_SET(put->columns[0]->values[0], delete_type, PB__QUALIFIER_VALUE__DELETE_TYPE__MULTIPLE_VERSIONS);
    assert_null(
        wire_call(t->client, "Mutate", wire_mutate_request(t->client, t->region, put), &pb__empty__descriptor)
            .exception);
    assert_null(wire_get(t->client, t->region, "r"));
}

static void an_append_sent_twice_with_one_nonce_is_applied_once(void **state) {
    wire_table *t = *state;
    Pb__MutateRequest *request = wire_mutate_request(t->client, t->region, append_of(t->client, "r", "x"));
    BASALT_SET(request, nonce_group, 5);
    BASALT_SET(request->mutation, nonce, 7);
    for (int attempt = 0; attempt < 2; attempt++) {
        wire_reply reply = wire_call(t->client, "Mutate", request, &pb__mutate_response__descriptor);
        assert_false(((Pb__MutateResponse *)reply.message)->has_processed);
        assert_next_value(&reply.cells, "x");
    }
    assert_string_equal(wire_get(t->client, t->region, "r"), "x");
}

static void a_plain_batch_gives_each_action_its_own_outcome_in_order(void **state) {
    wire_table *t = *state;
    wire *w = t->client;
    Pb__MultiRequest *request = multi_of(t, 6);
    Pb__Action **actions = request->region_actions[0]->actions;
    actions[0]->mutation = put_of(w, "b", "first");
    actions[1]->mutation = put_of(w, "a", "lost");
    actions[1]->mutation->columns[0]->family = wire_text("nope");
    actions[2]->mutation = put_of(w, "b", "second");
    actions[3]->get = wire_get_request(w, NULL, "b")->get; /* The puts are still queued. */
    actions[4]->mutation = append_of(w, "b", "+");
    actions[5]->get = actions[3]->get;
    wire_reply reply = wire_call(w, "Multi", request, &pb__multi_response__descriptor);
    const Pb__RegionActionResult *outcome = ((Pb__MultiResponse *)reply.message)->region_results[0];
    assert_false(outcome->has_processed);
    assert_int_equal(outcome->n_results, 6);
    for (size_t i = 0; i < outcome->n_results; i++) {
        assert_int_equal(outcome->results[i]->index, i + 1);
        const Pb__Result *result = outcome->results[i]->result;
        assert_int_equal(result == NULL, i == 1);
        if (result != NULL) assert_int_equal(result->cell_count, i >= 4);
    }
    assert_action_failed(w, outcome->results[1]->exception, "NoSuchColumnFamilyException");
    assert_next_value(&reply.cells, "second+");
    assert_next_value(&reply.cells, "second+");
}

static void the_cells_of_a_region_that_failed_are_passed_over(void **state) {
    wire_table *t = *state;
    Pb__MultiRequest *request = multi_of(t, 1);
    Pb__RegionAction *both[] = {multi_of(t, 1)->region_actions[0], request->region_actions[0]};
    request->region_actions = both;
    request->n_region_actions = 2;
    Pb__RegionSpecifier absent = *t->region;
    absent.value = wire_text("absent,,1");
    both[0]->region = &absent;
    const char *rows[] = {"lost", "kept"};
    basalt_buffer block = {0};
    for (size_t i = 0; i < 2; i++) {
        basalt_slice row = basalt_slice_of_text(rows[i]);
        const basalt_cell cell = {row,        basalt_slice_of_text("f"), row, row,
                                  BASALT_NOW, .type = BASALT_CELL_PUT};
        basalt_cell_encode(&block, &cell, false);
        both[i]->actions[0]->mutation = put_of(t->client, rows[i], "not this");
        BASALT_SET(both[i]->actions[0]->mutation, cell_count, 1);
    }
    wire_queue(t->client, "Multi", request, basalt_buffer_slice(&block));
    basalt_buffer_free(&block);
    const Pb__MultiResponse *response = wire_receive(t->client, &pb__multi_response__descriptor).message;
    assert_action_failed(t->client, response->region_results[0]->exception, "NotServingRegionException");
    assert_int_equal(response->region_results[0]->n_results, 0);
    assert_string_equal(wire_get(t->client, t->region, "kept"), "kept");
}

static void conditions_report_where_each_generation_of_client_looks(void **state) {
    wire_table *t = *state;
    wire *w = t->client;
    Pb__MultiRequest *request = multi_of(t, 2);
    Pb__RegionAction *actions = request->region_actions[0];
    BASALT_SET(actions, atomic, true);
    actions->actions[0]->mutation =
        wire_mutation(w, PB__MUTATION__TYPE__PUT, "r", "z", basalt_slice_of_text("z"));
    actions->actions[1]->mutation = append_of(w, "r", "x");
    const Pb__MultiResponse *response =
        wire_call(w, "Multi", request, &pb__multi_response__descriptor).message;
    assert_true(response->processed && response->region_results[0]->processed);
    assert_int_equal(response->region_results[0]->results[0]->result->n_cells, 1);
    assert_int_equal(response->region_results[0]->results[1]->index, 1);

    actions->condition = is_equal_to(w, "r", "other");
    response = wire_call(w, "Multi", request, &pb__multi_response__descriptor).message;
    assert_false(response->has_processed);
    assert_true(response->region_results[0]->has_processed && !response->region_results[0]->processed);
    assert_int_equal(response->region_results[0]->n_results, 2);

    actions->condition = NULL;
    request->condition = is_equal_to(w, "r", "x");
    response = wire_call(w, "Multi", request, &pb__multi_response__descriptor).message;
    assert_true(response->processed);
    assert_false(response->region_results[0]->has_processed);

    request->condition = NULL;
    actions->actions[0]->mutation->row = wire_text("another");
    response = wire_call(w, "Multi", request, &pb__multi_response__descriptor).message;
    assert_action_failed(w, response->region_results[0]->exception, "DoNotRetryIOException");
    assert_string_equal(wire_get(w, t->region, "r"), "xx");
}

static void a_batch_past_the_reply_limit_hands_its_last_actions_back(void **state) {
    wire_table *t = *state;
    const size_t value_bytes = 700 * 1000; /* The call moves to a worker on the way. */
    char *value = basalt_arena_zeroed(&t->client->arena, value_bytes + 1, 1);
    wire_put(t->client, t->region, "big", "q", memset(value, 'x', value_bytes));
    Pb__MultiRequest *request = multi_of(t, 6);
    Pb__Action **actions = request->region_actions[0]->actions;
    actions[0]->mutation = append_of(t->client, "once", "x");
    for (size_t i = 1; i <= 4; i++) {
        actions[i]->get = wire_get_request(t->client, NULL, "big")->get;
    }
    actions[5]->mutation = put_of(t->client, "late", "v");
    wire_reply reply = wire_call(t->client, "Multi", request, &pb__multi_response__descriptor);
    Pb__ActionResult **results = ((Pb__MultiResponse *)reply.message)->region_results[0]->results;
    assert_next_value(&reply.cells, "x");
    for (size_t i = 1; i <= 3; i++) {
        assert_next_value(&reply.cells, value);
    }
    assert_int_equal(reply.cells.size, 0);
    assert_action_failed(t->client, results[4]->exception, "MultiActionResultTooLarge");
    assert_action_failed(t->client, results[5]->exception, "MultiActionResultTooLarge");
    assert_string_equal(wire_get(t->client, t->region, "once"), "x");
    assert_null(wire_get(t->client, t->region, "late"));
}

static void pipelined_writes_keep_their_order_when_some_move_to_workers(void **state) {
    wire_table *t = *state;
    wire *w = t->client;
    const size_t calls = 60;
    const size_t large_batch = 300;
    basalt_buffer expected = {0};
    for (size_t i = 0; i < calls; i++) {
        const char *piece = basalt_arena_format(&w->arena, "%zu,", i);
        basalt_buffer_append(&expected, basalt_slice_of_text(piece));
        size_t count = i % 3 == 0 ? large_batch : 1;
        Pb__MultiRequest *request = multi_of(t, count);
        for (size_t j = 0; j < count; j++) {
            request->region_actions[0]->actions[j]->mutation =
                j + 1 == count ? append_of(w, "order", piece) : put_of(w, "filler", piece);
        }
        wire_queue(w, "Multi", request, (basalt_slice){0});
    }
    for (size_t i = 0; i < calls; i++) {
        assert_null(wire_receive(w, &pb__multi_response__descriptor).exception);
    }
    assert_string_equal(wire_get(w, t->region, "order"), basalt_buffer_text(&expected));
    basalt_buffer_free(&expected);
}

static void a_long_burst_of_gets_is_answered_in_full(void **state) {
    wire_table *t = *state;
    const size_t calls = 5000;
    wire_put(t->client, t->region, "r", "q", "v");
    const Pb__GetRequest *request = wire_get_request(t->client, t->region, "r");
    bool *answered = basalt_arena_zeroed(&t->client->arena, calls, sizeof *answered);
    t->client->next_id = 0;
    for (size_t i = 0; i < calls; i++) {
        wire_queue(t->client, "Get", request, (basalt_slice){0});
    }
    for (size_t i = 0; i < calls; i++) {
        wire_reply reply = wire_receive(t->client, &pb__get_response__descriptor);
        assert_true(reply.id < calls && !answered[reply.id]);
        answered[reply.id] = true;
        assert_next_value(&reply.cells, "v");
    }
}

static int start_daemon(void **state) {
    *state = test_daemon_start((const char *[]){"max_reply=2MiB", NULL});
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        wire_table_test(without_a_codec_cells_travel_in_the_message),
        wire_table_test(a_ttl_is_a_tag_only_under_the_codec_with_tags),
        wire_table_test(columns_named_twice_and_out_of_order_come_once_and_in_order),
        wire_table_test(a_put_may_carry_a_delete_marker),
        wire_table_test(an_append_sent_twice_with_one_nonce_is_applied_once),
        wire_table_test(a_plain_batch_gives_each_action_its_own_outcome_in_order),
        wire_table_test(the_cells_of_a_region_that_failed_are_passed_over),
        wire_table_test(conditions_report_where_each_generation_of_client_looks),
        wire_table_test(a_batch_past_the_reply_limit_hands_its_last_actions_back),
        wire_table_test(pipelined_writes_keep_their_order_when_some_move_to_workers),
        wire_table_test(a_long_burst_of_gets_is_answered_in_full),
    };
    return cmocka_run_group_tests(tests, start_daemon, test_daemon_teardown);
}
