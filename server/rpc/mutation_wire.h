/* mutation_wire.h: Mutation and Condition messages as what a region takes. */
#ifndef BASALT_SERVER_RPC_MUTATION_WIRE_H
#define BASALT_SERVER_RPC_MUTATION_WIRE_H

#include "proto/client.pb-c.h"
#include "server/region/mutation.h"
#include "server/rpc/call.h"

/* A mutation whose cells have been found. It stays valid when its call moves to a worker. */
typedef struct {
    const Pb__Mutation *message;
    basalt_slice row;
    size_t cells_offset; /* In the request's cell block. */
} located_mutation;

/* Checks the form of the message's cells, which start at *offset, and moves that past them. */
basalt_status mutation_locate(rpc_call *call, const Pb__Mutation *message, size_t *offset,
                              located_mutation *out, basalt_error *err);

/* These two borrow from the request, and put the rest in the call's scratch arena. */
basalt_status mutation_of(rpc_call *call, const located_mutation *located, mutation *out, basalt_error *err);
basalt_status condition_of(rpc_call *call, const Pb__Condition *message, condition *out, basalt_error *err);

/* Whether it builds on stored values, and so has a nonce and may return cells. */
static inline bool mutation_reads(const Pb__Mutation *message) {
    return message->type == PB__MUTATION__TYPE__APPEND || message->type == PB__MUTATION__TYPE__INCREMENT;
}

#endif
