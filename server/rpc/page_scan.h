/* page_scan.h: a scan that names the family `.page`. Its page is fetched whole when it opens, and its scanner
 * then hands over the summary and the rows in the batches that the client asks for. */
#ifndef BASALT_SERVER_RPC_PAGE_SCAN_H
#define BASALT_SERVER_RPC_PAGE_SCAN_H

#include "proto/client.pb-c.h"
#include "server/rpc/scanners.h"

/* Set in the id of such a scanner, so that its loss is known for a page's even after a restart. */
#define PAGE_SCANNER_ID_BIT (UINT64_C(1) << 62)

/* Answers the opening call. */
basalt_status page_scan_open(rpc_call *call, const Pb__ScanRequest *request, Pb__ScanResponse *response,
                             basalt_error *err);

/* Answers with the next batch of a scanner that has a `page`. Returns whether that was its last reply. */
bool page_scan_next(rpc_call *call, scanner *s, const Pb__ScanRequest *request, Pb__ScanResponse *response);

/* Fails with an exception after which no client reopens its scan. */
basalt_status page_scan_interrupted(rpc_call *call, basalt_error *err);

#endif
