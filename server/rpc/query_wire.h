/* query_wire.h: Get and Scan messages as queries. A query lives in `arena`, and borrows nothing. */
#ifndef BASALT_SERVER_RPC_QUERY_WIRE_H
#define BASALT_SERVER_RPC_QUERY_WIRE_H

#include "proto/client.pb-c.h"
#include "server/rpc/call.h"

basalt_status query_of_get(const Pb__Get *get, cell_codec codec, basalt_arena *arena, query *out,
                           basalt_error *err);

/* Leaves out what only shapes replies, such as the batch size. */
basalt_status query_of_scan(const Pb__Scan *scan, cell_codec codec, basalt_arena *arena, query *out,
                            basalt_error *err);

/* Borrows from `scan`. */
meta_bounds bounds_of_scan(const Pb__Scan *scan);

/* `message` may be NULL, for all of time. */
basalt_status time_range_of(const Pb__TimeRange *message, time_range *out, basalt_error *err);

/* The attributes of an operation that change what it does. */
typedef struct {
    bool raw;
    bool returns_cells;
    bool has_ttl;
    int64_t ttl_ms;
} operation_attributes;

/* Passes over hints, and refuses those that promise access control. */
basalt_status operation_attributes_of(Pb__NameBytesPair *const *pairs, size_t count,
                                      operation_attributes *out, basalt_error *err);

#endif
