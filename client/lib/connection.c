#include "client/lib/connection.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/lib/client.h"
#include "client/lib/dialer.h"
#include "common/alloc.h"

enum {
    READ_MIN_BYTES = 64 * 1024,
    BUFFER_KEPT_MAX_BYTES = 16 * 1024 * 1024,
    INITIAL_SLOTS = 16,
    IDLE_MS = 2,
};

struct basalt_connection {
    basalt_server *server;
    basalt_service service;
    const basalt_protocol *protocol;
    int fd;
    basalt_dialer dialer;
    bool has_heard; /* A whole frame has come on this socket. */
    int64_t heard_ms;
    int64_t frame_begun_ms; /* When the first of `input` came. */

    basalt_buffer input;
    basalt_buffer output;
    size_t output_sent;
    uint64_t output_offset; /* Of the start of `output` in the stream. */

    /* A request waits in the slot that the low bits of its id name. At most half the slots are taken. */
    basalt_request **slots;
    uint32_t slot_count;
    uint32_t pending_count;
    uint32_t last_id;
};

basalt_connection *basalt_connection_new(basalt_server *server, basalt_service service) {
    basalt_connection *connection = basalt_alloc(sizeof *connection);
    *connection = (basalt_connection){
        .server = server,
        .service = service,
        .protocol = service == BASALT_SERVICE_ZOOKEEPER ? &basalt_zookeeper_protocol : &basalt_rpc_protocol,
        .fd = -1,
        .slots = basalt_alloc_zeroed(INITIAL_SLOTS, sizeof(basalt_request *)),
        .slot_count = INITIAL_SLOTS,
    };
    return connection;
}

static void hang_up(basalt_connection *connection) {
    if (connection->fd >= 0) close(connection->fd);
    basalt_dialer_stop(&connection->dialer);
    basalt_buffer_free(&connection->input);
    basalt_buffer_free(&connection->output);
    connection->fd = -1;
    connection->has_heard = false;
    connection->output_sent = 0;
    connection->output_offset = 0;
}

void basalt_connection_free(basalt_connection *connection) {
    hang_up(connection);
    free(connection->slots);
    free(connection);
}

static basalt_request **slot_of(const basalt_connection *connection, uint32_t id) {
    return &connection->slots[id & (connection->slot_count - 1)];
}

static void double_slots(basalt_connection *connection) {
    basalt_request **old = connection->slots;
    uint32_t old_count = connection->slot_count;
    connection->slot_count *= 2;
    connection->slots = basalt_alloc_zeroed(connection->slot_count, sizeof *old);
    for (uint32_t i = 0; i < old_count; i++) {
        if (old[i] != NULL) *slot_of(connection, old[i]->id) = old[i];
    }
    free(old);
}

static void enrol(basalt_connection *connection, basalt_request *request) {
    if (++connection->pending_count > connection->slot_count / 2) double_slots(connection);
    do {
        connection->last_id = connection->last_id % INT32_MAX + 1;
    } while (*slot_of(connection, connection->last_id) != NULL);
    request->connection = connection;
    request->id = connection->last_id;
    *slot_of(connection, request->id) = request;
}

void basalt_request_withdraw(basalt_request *request) {
    if (request->connection == NULL) return;
    *slot_of(request->connection, request->id) = NULL;
    request->connection->pending_count--;
    request->connection = NULL;
}

/* Ends every request with `reply`, but for those that cannot have reached the server whole. */
static void break_off(basalt_connection *connection, basalt_reply reply) {
    uint64_t sent_offset = connection->output_offset + connection->output_sent;
    basalt_reply unsent = {.verdict = BASALT_REPLY_DECLINED, .error = reply.error, .snubbed = reply.snubbed};
    hang_up(connection);
    basalt_client_wake_by(connection->server->client, 0);
    for (uint32_t i = 0; i < connection->slot_count; i++) {
        basalt_request *request = connection->slots[i];
        if (request == NULL) continue;
        basalt_request_withdraw(request);
        bool never_ran = reply.verdict == BASALT_REPLY_LOST && request->end_offset > sent_offset;
        request->on_reply(request, never_ran ? &unsent : &reply);
    }
}

static void lose(basalt_connection *connection, const char *cause) {
    basalt_error err;
    basalt_error_set(&err, BASALT_IO, "lost the connection to %s: %s", connection->server->label, cause);
    break_off(connection,
              (basalt_reply){.verdict = BASALT_REPLY_LOST, .error = &err, .snubbed = !connection->has_heard});
}

static void reject(basalt_connection *connection, const char *what) {
    basalt_error err;
    basalt_error_set(&err, BASALT_CORRUPT, "server %s sent %s", connection->server->label, what);
    break_off(connection, (basalt_reply){.verdict = BASALT_REPLY_FAILED, .error = &err});
}

static void on_dialled(basalt_connection *connection, basalt_status rc, basalt_error *err) {
    if (rc == BASALT_OK || rc == BASALT_WOULD_BLOCK) return;
    basalt_wrap(err, "could not connect to %s", connection->server->label);
    break_off(connection, (basalt_reply){.verdict = BASALT_REPLY_DECLINED, .error = err});
}

static bool is_temporary(int cause) {
    return cause == EAGAIN || cause == EINTR;
}

/* A socket that the server closed while we were idle would swallow the next request, and leave its outcome
 * unknown. A frame that claims more bytes than will ever come would swallow every reply. */
static bool died_while_idle(const basalt_connection *connection) {
    const basalt_client *client = connection->server->client;
    if (connection->fd < 0 || connection->pending_count > 0 || connection->output.size > 0) return false;
    if (connection->input.size > 0 && client->now_ms - connection->frame_begun_ms >= client->timeout_ms)
        return true;
    if (client->now_ms - connection->heard_ms < IDLE_MS) return false;
    struct pollfd closed = {.fd = connection->fd, .events = POLLRDHUP};
    return poll(&closed, 1, 0) > 0;
}

uint8_t *basalt_connection_ask(basalt_connection *connection, basalt_request *request,
                               const basalt_question *question) {
    basalt_buffer *output = &connection->output;
    if (died_while_idle(connection)) hang_up(connection);
    if (connection->fd < 0 && output->size == 0) {
        connection->protocol->greet(output, connection->service, connection->server->client->user);
    }
    enrol(connection, request);
    connection->protocol->ask(output, request->id, question);
    uint8_t *cells = basalt_buffer_reserve(output, question->cells_size);
    output->size += question->cells_size;
    request->end_offset = connection->output_offset + output->size;
    return cells;
}

static void drop_front(basalt_buffer *buffer, size_t count) {
    buffer->size -= count;
    if (buffer->size > 0 && count > 0) memmove(buffer->data, buffer->data + count, buffer->size);
    if (buffer->size == 0 && buffer->capacity > BUFFER_KEPT_MAX_BYTES) basalt_buffer_free(buffer);
}

static void send_output(basalt_connection *connection) {
    basalt_slice unsent =
        basalt_slice_skip(basalt_buffer_slice(&connection->output), connection->output_sent);
    ssize_t count = send(connection->fd, unsent.data, unsent.size, MSG_NOSIGNAL);
    /* A failure is left for the read that follows, which may first find the server's reason for closing. */
    if (count < 0) return;
    connection->output_sent += (size_t)count;
    if (connection->output_sent < connection->output.size / 2) return;
    drop_front(&connection->output, connection->output_sent);
    connection->output_offset += connection->output_sent;
    connection->output_sent = 0;
}

void basalt_connection_flush(basalt_connection *connection) {
    if (connection->output.size == 0 || basalt_dialer_is_busy(&connection->dialer)) return;
    if (connection->fd >= 0) {
        send_output(connection);
        return;
    }
    const basalt_server *server = connection->server;
    basalt_error err;
    on_dialled(connection,
               basalt_dialer_start(&connection->dialer, server->host, server->port, &connection->fd, &err),
               &err);
}

struct pollfd basalt_connection_interest(const basalt_connection *connection) {
    return (struct pollfd){.fd = connection->fd,
                           .events = POLLIN | (connection->output.size > 0 ? POLLOUT : 0)};
}

/* False if the frame ended the connection. */
static bool deliver(basalt_connection *connection, basalt_slice frame) {
    bool answers_greeting = !connection->has_heard && connection->protocol->greeting_is_answered;
    connection->has_heard = true;
    if (answers_greeting) return true;

    basalt_arena *scratch = &connection->server->client->scratch;
    basalt_arena_reset(scratch);
    uint32_t id;
    basalt_reply reply;
    basalt_error err;
    if (!connection->protocol->parse(frame, scratch, &id, &reply, &err)) {
        reject(connection, "a malformed reply");
        return false;
    }
    if (id == BASALT_NO_CALL_ID && reply.error != NULL) {
        break_off(connection, (basalt_reply){.verdict = BASALT_REPLY_FAILED, .error = &err});
        return false;
    }
    basalt_request *request = *slot_of(connection, id);
    if (request == NULL || request->id != id) return true;
    basalt_request_withdraw(request);
    request->on_reply(request, &reply);
    return true;
}

static void receive(basalt_connection *connection) {
    basalt_buffer *input = &connection->input;
    uint8_t *room = basalt_buffer_reserve(input, READ_MIN_BYTES);
    ssize_t count = recv(connection->fd, room, input->capacity - input->size, 0);
    if (count < 0 && is_temporary(errno)) return;
    if (count <= 0) {
        lose(connection, count == 0 ? "closed by the server" : strerror(errno));
        return;
    }
    input->size += (size_t)count;
    connection->heard_ms = connection->server->client->now_ms;

    basalt_slice rest = basalt_buffer_slice(input);
    for (basalt_slice frame; basalt_frame_take(&rest, &frame);) {
        if (!deliver(connection, frame)) return;
    }
    if (basalt_frame_size(rest) > BASALT_REPLY_MAX_BYTES) {
        reject(connection, "a reply of over 1 GiB, or speaks another protocol");
        return;
    }
    if (rest.size <= (size_t)count) connection->frame_begun_ms = connection->heard_ms;
    drop_front(input, input->size - rest.size);
}

void basalt_connection_on_ready(basalt_connection *connection) {
    if (basalt_dialer_is_busy(&connection->dialer)) {
        basalt_error err;
        on_dialled(connection, basalt_dialer_continue(&connection->dialer, &connection->fd, &err), &err);
    } else if (connection->fd >= 0) {
        receive(connection);
    }
}
