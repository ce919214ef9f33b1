/* procedures.h: HBase's clients start a change, get a procedure's id, and poll it. Here a change is done
 * before its reply leaves, and a failure is the call's own exception, so an id only ever names a success.
 * This is MasterService's state. */
#ifndef BASALT_SERVER_RPC_PROCEDURES_H
#define BASALT_SERVER_RPC_PROCEDURES_H

#include "proto/master.pb-c.h"
#include "server/rpc/service.h"

void *procedures_open(const rpc_context *server);
void procedures_close(void *state);

/* Waits for any other change. False if this nonce has succeeded lately, and then `response` has the same id
 * as it had. If true, the caller makes its change and calls procedure_end(). A nonce of 0 is none. */
bool procedure_begin(rpc_call *call, uint64_t nonce_group, uint64_t nonce, Pb__ProcedureResponse *response);

/* Returns `outcome`. */
basalt_status procedure_end(rpc_call *call, basalt_status outcome, Pb__ProcedureResponse *response);

/* In the place of those two, for work that is done and may safely be done twice. */
void procedure_record(rpc_call *call, Pb__ProcedureResponse *response);

rpc_handler master_get_procedure_result;

#endif
