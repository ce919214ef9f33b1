/* fetch.h: one reply's worth of a scanner's rows, cut into results by the limits of its request. */
#ifndef BASALT_SERVER_RPC_FETCH_H
#define BASALT_SERVER_RPC_FETCH_H

#include "proto/client.pb-c.h"
#include "server/rpc/scanners.h"

typedef struct fetch fetch;

/* It lives in the call's arena. */
fetch *fetch_new(rpc_call *call, scanner *s, const Pb__ScanRequest *request);
scanner *fetch_scanner(const fetch *f);

/* Reads into the call's cell block. On a loop it stops early with `*is_done` false, and is then to be run
 * again on a worker. After any failure, BASALT_WOULD_BLOCK too, the scanner can only be closed. */
basalt_status fetch_run(fetch *f, bool *is_done, basalt_error *err);

/* Fills in the results, and the flags that say how the scan goes on. */
void fetch_describe(fetch *f, Pb__ScanResponse *out);

#endif
