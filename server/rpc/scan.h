/* scan.h: ClientService's Scan, which opens, continues, renews and closes scanners. */
#ifndef BASALT_SERVER_RPC_SCAN_H
#define BASALT_SERVER_RPC_SCAN_H

#include "server/rpc/service.h"

/* The call's service state is the table of scanners. */
rpc_handler scan_handle;

#endif
