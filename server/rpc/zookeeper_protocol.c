/* Enough of ZooKeeper's protocol to read znodes.h. Nothing can be written, and no watch ever fires. */
#include "common/decoder.h"
#include "common/frame.h"
#include "server/rpc/loop.h"
#include "server/rpc/znodes.h"

enum {
    PACKET_MAX_BYTES = 64 * 1024,
    PASSWORD_BYTES = 16,
    SESSION_MIN_TIMEOUT_MS = 4000,
    /* A client refuses a server whose last transaction is older than one it has seen, so this never moves. */
    TRANSACTION_ID = 1,
};

enum {
    OP_CLOSE = -11,
    OP_EXISTS = 3,
    OP_GET_DATA = 4,
    OP_GET_CHILDREN = 8,
    OP_PING = 11,
    OP_GET_CHILDREN_AND_STAT = 12,
    OP_AUTH = 100,
    OP_SET_WATCHES = 101,
    OP_SET_WATCHES_2 = 105,
};

enum {
    ERROR_MARSHALLING = -5,
    ERROR_UNIMPLEMENTED = -6,
    ERROR_NO_NODE = -101,
};

typedef struct {
    int32_t opcode;
    bool gives_data;
    bool gives_children;
    bool gives_stat;
} operation;

/* One that gives nothing is only acknowledged. */
static const operation OPERATIONS[] = {
    {OP_EXISTS, .gives_stat = true},
    {OP_GET_DATA, .gives_data = true, .gives_stat = true},
    {OP_GET_CHILDREN, .gives_children = true},
    {OP_GET_CHILDREN_AND_STAT, .gives_children = true, .gives_stat = true},
    {.opcode = OP_PING},
    {.opcode = OP_CLOSE},
    {.opcode = OP_AUTH},
    {.opcode = OP_SET_WATCHES},
    {.opcode = OP_SET_WATCHES_2},
};

typedef struct {
    bool is_connected;
} session;

static void append_bytes(basalt_buffer *out, basalt_slice bytes) {
    basalt_buffer_be32(out, (uint32_t)bytes.size);
    basalt_buffer_append(out, bytes);
}

/* Sessions have no state, so any that a client asks to resume is still alive. */
static void answer_connect(const rpc_context *server, basalt_decoder *in, basalt_buffer *out) {
    uint32_t protocol_version = basalt_decode_be32(in);
    basalt_decode_be64(in); /* The last transaction that it saw. */
    int32_t timeout_ms = (int32_t)basalt_decode_be32(in);
    uint64_t session_id = basalt_decode_be64(in);
    if (protocol_version != 0) basalt_decoder_fail(in);

    static const uint8_t password[PASSWORD_BYTES];
    basalt_buffer_be32(out, 0);
    basalt_buffer_be32(out,
                       timeout_ms > SESSION_MIN_TIMEOUT_MS ? (uint32_t)timeout_ms : SESSION_MIN_TIMEOUT_MS);
    basalt_buffer_be64(out, session_id != 0 ? session_id : server->address.start_code);
    append_bytes(out, basalt_slice_of(password, sizeof password));
    basalt_buffer_u8(out, false); /* Whether it is read-only, which would make clients look elsewhere. */
}

static void append_stat(const rpc_context *server, const znode *node, basalt_buffer *out) {
    basalt_buffer_be64(out, TRANSACTION_ID); /* Created, and modified. */
    basalt_buffer_be64(out, TRANSACTION_ID);
    basalt_buffer_be64(out, server->address.start_code); /* The times of those two. */
    basalt_buffer_be64(out, server->address.start_code);
    basalt_buffer_be32(out, 0); /* Versions of the data, the children and the ACL. */
    basalt_buffer_be32(out, 0);
    basalt_buffer_be32(out, 0);
    basalt_buffer_be64(out, 0); /* The owner, if it were ephemeral. */
    basalt_buffer_be32(out, (uint32_t)node->data.size);
    basalt_buffer_be32(out, (uint32_t)node->child_count);
    basalt_buffer_be64(out, TRANSACTION_ID); /* The last change of children. */
}

static void append_node(const rpc_context *server, const operation *op, const znode *node,
                        basalt_buffer *out) {
    if (op->gives_data) append_bytes(out, node->data);
    if (op->gives_children) {
        basalt_buffer_be32(out, (uint32_t)node->child_count);
        for (size_t i = 0; i < node->child_count; i++) {
            append_bytes(out, basalt_slice_of_text(node->children[i]));
        }
    }
    if (op->gives_stat) append_stat(server, node, out);
}

/* Returns an error code, and appends a body only if that is 0. */
static int32_t perform(const rpc_context *server, int32_t opcode, basalt_decoder in, basalt_buffer *out) {
    const operation *op = NULL;
    for (size_t i = 0; i < BASALT_COUNT_OF(OPERATIONS); i++) {
        if (OPERATIONS[i].opcode == opcode) op = &OPERATIONS[i];
    }
    if (op == NULL) return ERROR_UNIMPLEMENTED;
    if (!op->gives_stat && !op->gives_children) return 0;

    basalt_slice path = basalt_decode_bytes(&in, basalt_decode_be32(&in));
    if (in.failed) return ERROR_MARSHALLING;
    basalt_arena arena = {0};
    znode node;
    bool found = znode_find(server, path, &arena, &node);
    if (found) append_node(server, op, &node, out);
    basalt_arena_free(&arena);
    return found ? 0 : ERROR_NO_NODE;
}

/* Returns the opcode. */
static int32_t answer_request(const rpc_context *server, basalt_decoder *in, basalt_buffer *out) {
    basalt_buffer_be32(out, basalt_decode_be32(in)); /* The request's id. */
    basalt_buffer_be64(out, TRANSACTION_ID);
    size_t error_offset = out->size;
    basalt_buffer_be32(out, 0);
    int32_t opcode = (int32_t)basalt_decode_be32(in);
    int32_t error = perform(server, opcode, *in, out);
    basalt_store_be32(out->data + error_offset, (uint32_t)error);
    return opcode;
}

static size_t consume(connection *c, void *state, void *context, basalt_slice input) {
    session *s = state;
    const rpc_context *server = ((const loop_context *)context)->server;
    size_t size = basalt_frame_size(input);
    if (size > PACKET_MAX_BYTES) {
        connection_finish(c);
        return size;
    }
    basalt_slice body;
    if (!basalt_frame_take(&input, &body)) return 0;

    basalt_decoder in = basalt_decoder_of(body);
    basalt_buffer reply = {0};
    bool is_last = false;
    if (s->is_connected) {
        is_last = answer_request(server, &in, &reply) == OP_CLOSE;
    } else {
        answer_connect(server, &in, &reply);
        s->is_connected = true;
    }
    if (!in.failed) append_bytes(connection_output(c), basalt_buffer_slice(&reply));
    if (in.failed || is_last) connection_finish(c);
    basalt_buffer_free(&reply);
    return size;
}

const connection_protocol zookeeper_protocol = {.state_bytes = sizeof(session), .consume = consume};
