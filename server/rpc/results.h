/* results.h: Result messages for the cells that a handler has put in its call's cell block. */
#ifndef BASALT_SERVER_RPC_RESULTS_H
#define BASALT_SERVER_RPC_RESULTS_H

#include "proto/client.pb-c.h"
#include "server/rpc/call.h"

/* One result for the cells from `offset` to the block's end. Unless `in_block`, they move into the message.
 */
Pb__Result *result_of_last_cells(rpc_call *call, size_t offset, uint32_t cell_count, bool in_block);

/* For a connection with no codec: moves the whole block into `count` results of these sizes. */
Pb__Result **results_of_all_cells(rpc_call *call, const uint32_t *cell_counts, size_t count);

#endif
