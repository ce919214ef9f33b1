/* multi.h: ClientService's Multi: batches of actions, each with its own outcome, and atomic sets of them. */
#ifndef BASALT_SERVER_RPC_MULTI_H
#define BASALT_SERVER_RPC_MULTI_H

#include "server/rpc/service.h"

rpc_handler multi_handle;

/* Whether a MultiRequest has a mutation. */
bool multi_writes(const void *request);

#endif
