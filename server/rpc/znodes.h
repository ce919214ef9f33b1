/* znodes.h: the few znodes from which HBase's clients learn where the server is, as a view of the catalog. */
#ifndef BASALT_SERVER_RPC_ZNODES_H
#define BASALT_SERVER_RPC_ZNODES_H

#include "server/rpc/call.h"

typedef struct {
    basalt_slice data;
    const char *const *children;
    size_t child_count;
} znode;

/* False if there is none at `path`. What `out` points to lasts as long as `arena`. */
bool znode_find(const rpc_context *server, basalt_slice path, basalt_arena *arena, znode *out);

#endif
