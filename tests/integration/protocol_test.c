/* The RPC and ZooKeeper ports, byte by byte: bad input, odd framing and slow clients. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>

#include <cmocka.h>

#include "common/cell.h"
#include "common/decoder.h"
#include "proto/registry.pb-c.h"
#include "tests/support/wire_table.h"

static void assert_connection_refused(wire *w, const char *class_name, const char *words) {
    wire_reply reply = wire_receive(w, &pb__empty__descriptor);
    assert_int_equal(reply.id, BASALT_NO_CALL_ID);
    wire_assert_exception(reply, class_name, words);
    wire_assert_closed(w);
    wire_close(w);
}

static wire *connect_saying(uint16_t port, const char *bytes, size_t size) {
    wire *w = wire_connect(port);
    basalt_buffer_append(&w->unsent, basalt_slice_of(bytes, size));
    return w;
}

static void assert_still_serves(wire_table *t) {
    wire_put(t->client, t->region, "probe", "q", "alive");
    assert_string_equal(wire_get(t->client, t->region, "probe"), "alive");
}

static void bad_greetings_are_refused_by_name(void **state) {
    wire_table *t = *state;
    uint16_t port = t->daemon->port;
    assert_connection_refused(connect_saying(port, "GET / HTTP/1.1\r\n", 16), "FatalConnectionException",
                              "\"GET \"");
    assert_connection_refused(connect_saying(port, "HBas\x07\x50", 6), "WrongVersionException", "version 7");
    assert_connection_refused(connect_saying(port, "HBas\x00\x09", 6), "BadAuthException", "method 9");
    assert_connection_refused(connect_saying(port, "HBas\x00\x50\0\0\0\1\xFF", 11),
                              "FatalConnectionException", "malformed connection header");
    assert_connection_refused(connect_saying(port, "HBas\x00\x50\x7F\0\0\0", 10), "FatalConnectionException",
                              "over the limit");
    assert_connection_refused(wire_open(port, "Nope\nService", NULL), "FatalConnectionException",
                              "service \"Nope\\x0AService\"");
    assert_connection_refused(wire_open(port, "ClientService", "my.Codec"), "FatalConnectionException",
                              "codec \"my.Codec\"");

    wire *w = wire_connect(port);
    Pb__ConnectionHeader header = PB__CONNECTION_HEADER__INIT;
    header.service_name = "ClientService";
    header.codec_class = BASALT_CODEC_CLASS;
    header.compressor_class = "SnappyCodec";
    basalt_frame_append_greeting(&w->unsent, &header);
    assert_connection_refused(w, "FatalConnectionException", "compressor \"SnappyCodec\"");
    assert_still_serves(t);
}

static void kerberos_is_refused_in_the_framing_of_sasl(void **state) {
    wire_table *t = *state;
    wire *w = connect_saying(t->daemon->port, "Securi", 6);
    wire_assert_exception(wire_receive(w, &pb__empty__descriptor), "SecurityNotEnabledException", "Kerberos");
    basalt_buffer_append(&w->unsent, basalt_slice_of("HBas\x00\x51", 6));
    wire_flush(w);
    uint8_t status[4];
    assert_int_equal(recv(w->socket, status, sizeof status, MSG_WAITALL), sizeof status);
    assert_int_not_equal(basalt_load_be32(status), 0);
    assert_non_null(strstr(basalt_arena_text(&w->arena, wire_receive_packet(w)), "BadAuthException"));
    assert_non_null(strstr(basalt_arena_text(&w->arena, wire_receive_packet(w)), "Kerberos"));
    wire_assert_closed(w);
    wire_close(w);
}

static void registry_preamble_and_service_give_one_cluster_id(void **state) {
    wire_table *t = *state;
    wire *first = connect_saying(t->daemon->port, "Regist", 6);
    const Pb__ClusterId *id = wire_receive(first, &pb__cluster_id__descriptor).message;
    wire_assert_closed(first);

    wire *w = wire_open(t->daemon->port, "ClientMetaService", NULL);
    const Pb__Empty nothing = PB__EMPTY__INIT;
    const Pb__ClusterId *again = wire_call(w, "GetClusterId", &nothing, &pb__cluster_id__descriptor).message;
    assert_string_equal(id->cluster_id, again->cluster_id);
    const Pb__GetMetaRegionLocationsResponse *meta =
        wire_call(w, "GetMetaRegionLocations", &nothing, &pb__get_meta_region_locations_response__descriptor)
            .message;
    assert_int_equal(meta->n_locations, 1);
    assert_int_equal(meta->locations[0]->server->port, t->daemon->port);
    wire_close(w);
    wire_close(first);
}

static void oversized_frame_closes_only_its_own_connection(void **state) {
    wire_table *t = *state;
    wire *w = wire_open(t->daemon->port, "ClientService", BASALT_CODEC_CLASS);
    const Pb__Empty nothing = PB__EMPTY__INIT;
    basalt_frame_append_request(&w->unsent, 41, "Mutate", 0, &nothing.base, 1U << 31);
    wire_reply reply = wire_receive(w, &pb__empty__descriptor);
    assert_int_equal(reply.id, 41);
    wire_assert_exception(reply, "RequestTooBigException", "max_request");
    wire_assert_closed(w);
    wire_close(w);

    w = wire_open(t->daemon->port, "ClientService", NULL);
    basalt_buffer_be32(&w->unsent, UINT32_MAX);
    assert_connection_refused(w, "FatalConnectionException", "max_request");
    assert_still_serves(t);
}

static void frame_without_a_header_closes_only_its_own_connection(void **state) {
    wire_table *t = *state;
    const basalt_slice frames[] = {basalt_slice_of("\0\0\0\0", 4), basalt_slice_of("\0\0\0\2\x7F\x01", 6),
                                   basalt_slice_of("\0\0\0\2\x01\xFF", 6)};
    for (size_t i = 0; i < BASALT_COUNT_OF(frames); i++) {
        wire *w = wire_open(t->daemon->port, "ClientService", NULL);
        basalt_buffer_append(&w->unsent, frames[i]);
        assert_connection_refused(w, "FatalConnectionException", "bad request header");
    }
    assert_still_serves(t);
}

static void bad_requests_fail_alone_and_name_their_cause(void **state) {
    wire_table *t = *state;
    wire *w = t->client;
    const ProtobufCMessageDescriptor *none = &pb__empty__descriptor;
    Pb__GetRequest *get = wire_get_request(w, t->region, "r");
    wire_assert_exception(wire_call(w, "get", get, none), "DoNotRetryIOException", "unknown method \"get\"");
    wire_assert_exception(wire_call(w, "Get", wire_get_request(w, NULL, "r"), none), "DoNotRetryIOException",
                          "no region");
    wire_assert_exception(wire_call(w, "Get", wire_get_request(w, t->region, ""), none),
                          "DoNotRetryIOException", "row key");
    const Pb__Empty nothing = PB__EMPTY__INIT;
    wire_assert_exception(wire_call(w, "Mutate", &nothing, none), "DoNotRetryIOException", "no mutation");
    wire_assert_exception(wire_call(w, "Scan", &nothing, none), "DoNotRetryIOException", "no scan");
    wire_assert_exception(wire_call(w, "ExecService", &nothing, none), "UnknownProtocolException",
                          "coprocessors");
    wire_assert_exception(wire_call(w, "BulkLoadHFile", &nothing, none), "DoNotRetryIOException",
                          "bulk load");

    Pb__RegionSpecifier elsewhere = *t->region;
    elsewhere.value = wire_text("absent,,1");
    wire_assert_exception(wire_call(w, "Get", wire_get_request(w, &elsewhere, "r"), none),
                          "NotServingRegionException", "absent");

    Pb__Mutation *put = wire_mutation(w, PB__MUTATION__TYPE__PUT, "r", "q", basalt_slice_of_text("v"));
    elsewhere.value = wire_text("hbase:meta,,1");
    wire_assert_exception(wire_call(w, "Mutate", wire_mutate_request(w, &elsewhere, put), none),
                          "DoNotRetryIOException", "read-only");
    put->columns[0]->family = wire_text("nope");
    wire_assert_exception(wire_call(w, "Mutate", wire_mutate_request(w, t->region, put), none),
                          "NoSuchColumnFamilyException", "nope");
    put->columns[0]->family = wire_text("f");
    put->n_attributes = 1;
    put->attributes = basalt_messages_new(&w->arena, &pb__name_bytes_pair__descriptor, 1);
    put->attributes[0]->name = wire_text("VISIBILITY");
    wire_assert_exception(wire_call(w, "Mutate", wire_mutate_request(w, t->region, put), none),
                          "DoNotRetryIOException", "visibility labels");

    wire_queue(w, "Get", get, (basalt_slice){0});
    w->unsent.data[w->unsent.size - 2] = 0x7F; /* The row's length. */
    wire_assert_exception(wire_receive(w, none), "DoNotRetryIOException", "malformed");
    assert_null(wire_get(w, t->region, "r"));
}

static wire_reply put_block(wire_table *t, basalt_slice block, int32_t cell_count) {
    Pb__Mutation put = PB__MUTATION__INIT;
    BASALT_SET(&put, type, PB__MUTATION__TYPE__PUT);
    BASALT_SET(&put, row, wire_text("row"));
    BASALT_SET(&put, cell_count, cell_count);
    wire_queue(t->client, "Mutate", wire_mutate_request(t->client, t->region, &put), block);
    return wire_receive(t->client, &pb__mutate_response__descriptor);
}

static void damaged_cells_are_refused_and_never_logged(void **state) {
    wire_table *t = *state;
    const basalt_cell cell = {basalt_slice_of_text("row"),
                              basalt_slice_of_text("f"),
                              basalt_slice_of_text("q"),
                              basalt_slice_of_text("v"),
                              BASALT_NOW,
                              .type = BASALT_CELL_PUT};
    basalt_buffer block = {0};
    basalt_cell_encode(&block, &cell, false);
    const struct {
        size_t offset;
        const char *words;
    } damages[] = {{3, "overruns"},           {7, "disagree"},  {11, "disagree"},        {13, "disagree"},
                   {14, "has a cell of row"}, {17, "disagree"}, {block.size - 2, "type"}};
    for (size_t i = 0; i < BASALT_COUNT_OF(damages); i++) {
        block.data[damages[i].offset] += 64;
        wire_reply reply = put_block(t, basalt_buffer_slice(&block), 1);
        assert_non_null(reply.exception);
        assert_true(reply.exception->do_not_retry);
        assert_non_null(strstr(reply.exception->text, damages[i].words));
        block.data[damages[i].offset] -= 64;
    }
    wire_assert_exception(put_block(t, basalt_buffer_slice(&block), INT32_MAX), "DoNotRetryIOException",
                          "only 1 left");
    basalt_buffer_free(&block);
    assert_still_serves(t);

    test_daemon_kill(t->daemon);
    test_daemon_restart(t->daemon);
    wire *w = wire_open(t->daemon->port, "ClientService", BASALT_CODEC_CLASS);
    assert_null(wire_get(w, t->region, "row"));
    assert_string_equal(wire_get(w, t->region, "probe"), "alive");
    wire_close(w);
}

static void every_one_bit_change_to_a_request_gets_an_answer(void **state) {
    wire_table *t = *state;
    wire *model = wire_connect(t->daemon->port);
    Pb__Mutation *append =
        wire_mutation(model, PB__MUTATION__TYPE__APPEND, "r", "q", basalt_slice_of_text("v"));
    wire_queue(model, "Mutate", wire_mutate_request(model, t->region, append), (basalt_slice){0});
    for (size_t bit = 8 * BASALT_FRAME_PREFIX_BYTES; bit < 8 * model->unsent.size; bit++) {
        wire *w = wire_open(t->daemon->port, "ClientService", BASALT_CODEC_CLASS);
        size_t start = w->unsent.size;
        basalt_buffer_append(&w->unsent, basalt_buffer_slice(&model->unsent));
        w->unsent.data[start + bit / 8] ^= 1U << (bit % 8);
        wire_reply reply = wire_receive(w, &pb__mutate_response__descriptor);
        assert_true(reply.exception != NULL || reply.message != NULL);
        wire_close(w);
    }
    wire_close(model);
    assert_still_serves(t);
}

static void request_sent_byte_by_byte_is_answered_after_a_half_close(void **state) {
    wire_table *t = *state;
    wire *w = wire_open(t->daemon->port, "ClientService", NULL);
    Pb__Mutation *put = wire_mutation(w, PB__MUTATION__TYPE__PUT, "r", "q", basalt_slice_of_text("slowly"));
    wire_queue(w, "Mutate", wire_mutate_request(w, t->region, put), (basalt_slice){0});
    for (size_t i = 0; i < w->unsent.size; i++) {
        assert_int_equal(send(w->socket, &w->unsent.data[i], 1, 0), 1);
        assert_null(wire_get(t->client, t->region, "other")); /* Gives the server time to read it. */
    }
    w->unsent.size = 0;
    shutdown(w->socket, SHUT_WR);
    assert_null(wire_receive(w, &pb__mutate_response__descriptor).exception);
    wire_assert_closed(w);
    wire_close(w);
    assert_string_equal(wire_get(t->client, t->region, "r"), "slowly");
}

static wire *ask_for_much_without_reading(wire_table *t, size_t calls, size_t value_bytes) {
    char *value = basalt_arena_zeroed(&t->client->arena, value_bytes + 1, 1);
    wire_put(t->client, t->region, "big", "q", memset(value, 'x', value_bytes));
    wire *w = wire_open(t->daemon->port, "ClientService", BASALT_CODEC_CLASS);
    for (size_t i = 0; i < calls; i++) {
        wire_queue(w, "Get", wire_get_request(w, t->region, "big"), (basalt_slice){0});
    }
    wire_flush(w);
    return w;
}

static void client_that_reads_late_gets_every_reply_and_delays_no_other(void **state) {
    wire_table *t = *state;
    const size_t calls = 100;
    const size_t value_bytes = 600 * 1000;
    wire *w = ask_for_much_without_reading(t, calls, value_bytes);
    assert_still_serves(t);
    size_t sum_of_ids = 0;
    for (size_t i = 0; i < calls; i++) {
        wire_reply reply = wire_receive(w, &pb__get_response__descriptor);
        basalt_cell cell;
        assert_int_equal(basalt_cell_decode(&reply.cells, &cell, NULL), BASALT_OK);
        assert_int_equal(cell.value.size, value_bytes);
        sum_of_ids += reply.id;
        basalt_arena_reset(&w->arena);
    }
    assert_int_equal(sum_of_ids, calls * (calls - 1) / 2);
    wire_close(w);
}

static void client_that_vanishes_with_calls_in_flight_harms_no_other(void **state) {
    wire_table *t = *state;
    wire_close(ask_for_much_without_reading(t, 100, 600 * 1000));
    assert_still_serves(t);
}

/* Gives the reply's error code, and leaves `body` at what follows. */
static int32_t ask_zookeeper(wire *w, int32_t opcode, const char *path, basalt_decoder *body) {
    uint32_t id = ++w->next_id;
    basalt_buffer_be32(&w->unsent, (uint32_t)(13 + strlen(path)));
    basalt_buffer_be32(&w->unsent, id);
    basalt_buffer_be32(&w->unsent, (uint32_t)opcode);
    basalt_buffer_be32(&w->unsent, (uint32_t)strlen(path));
    basalt_buffer_append(&w->unsent, basalt_slice_of_text(path));
    basalt_buffer_u8(&w->unsent, false);
    *body = basalt_decoder_of(wire_receive_packet(w));
    assert_int_equal(basalt_decode_be32(body), id);
    basalt_decode_be64(body);
    return (int32_t)basalt_decode_be32(body);
}

static void *read_znode(wire *w, const char *path, const ProtobufCMessageDescriptor *type) {
    const int32_t get_data = 4;
    const size_t stat_bytes = 68;
    basalt_decoder body;
    assert_int_equal(ask_zookeeper(w, get_data, path, &body), 0);
    basalt_decoder data = basalt_decoder_of(basalt_decode_bytes(&body, basalt_decode_be32(&body)));
    assert_int_equal(body.rest.size, stat_bytes);
    assert_int_equal(basalt_decode_u8(&data), 0xFF);
    basalt_decode_bytes(&data, basalt_decode_be32(&data));
    assert_true(basalt_slice_is(basalt_decode_bytes(&data, 4), "PBUF"));
    return basalt_message_unpack(&w->arena, type, data.rest);
}

static void zookeeper_port_shows_the_server_and_takes_no_writes(void **state) {
    wire_table *t = *state;
    const char connect_request[32] = {0, 0, 0, 28};
    wire *w = connect_saying(t->daemon->zookeeper_port, connect_request, sizeof connect_request);
    assert_int_equal(wire_receive_packet(w).size, 37);
    const Pb__MetaServerZnode *meta =
        read_znode(w, "/hbase/meta-region-server", &pb__meta_server_znode__descriptor);
    assert_string_equal(meta->server->host, "127.0.0.1");
    assert_int_equal(meta->server->port, t->daemon->port);
    const Pb__TableState *table = read_znode(w, "/hbase/table/t1", &pb__table_state__descriptor);
    assert_int_equal(table->state, PB__TABLE_STATE__STATE__ENABLED);

    const int32_t create = 1;
    const int32_t exists = 3;
    const int32_t close = -11;
    basalt_decoder body;
    assert_int_equal(ask_zookeeper(w, exists, "/hbase/table/absent", &body), -101);
    assert_int_equal(ask_zookeeper(w, exists, "/hbase/root-region-server", &body), -101);
    assert_int_equal(ask_zookeeper(w, create, "/mine", &body), -6);
    assert_int_equal(ask_zookeeper(w, close, "", &body), 0);
    wire_assert_closed(w);
    wire_close(w);

    w = connect_saying(t->daemon->zookeeper_port, BASALT_PREAMBLE, BASALT_PREAMBLE_BYTES);
    wire_assert_closed(w);
    wire_close(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        wire_table_test(bad_greetings_are_refused_by_name),
        wire_table_test(kerberos_is_refused_in_the_framing_of_sasl),
        wire_table_test(registry_preamble_and_service_give_one_cluster_id),
        wire_table_test(oversized_frame_closes_only_its_own_connection),
        wire_table_test(frame_without_a_header_closes_only_its_own_connection),
        wire_table_test(bad_requests_fail_alone_and_name_their_cause),
        wire_table_test(damaged_cells_are_refused_and_never_logged),
        wire_table_test(every_one_bit_change_to_a_request_gets_an_answer),
        wire_table_test(request_sent_byte_by_byte_is_answered_after_a_half_close),
        wire_table_test(client_that_reads_late_gets_every_reply_and_delays_no_other),
        wire_table_test(client_that_vanishes_with_calls_in_flight_harms_no_other),
        wire_table_test(zookeeper_port_shows_the_server_and_takes_no_writes),
    };
    return cmocka_run_group_tests(tests, test_daemon_setup, test_daemon_teardown);
}
