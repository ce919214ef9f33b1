#include "server/rpc/service.h"

#include "common/escape.h"
#include "proto/client.pb-c.h"

basalt_status rpc_refuse_coprocessor(rpc_call *call, const void *request, void *response, basalt_error *err) {
    (void)response;
    const Pb__CoprocessorCall *wanted = ((const Pb__CoprocessorRequest *)request)->call;
    basalt_slice name = wanted != NULL ? basalt_slice_of_bytes(wanted->service_name) : (basalt_slice){0};
    return rpc_fail(call, BASALT_EXCEPTION_UNKNOWN_PROTOCOL, err, BASALT_UNSUPPORTED,
                    "cannot call service \"%s\": coprocessors are not supported", basalt_show(name).text);
}

Pb__ServerName *rpc_server_name(const rpc_context *server, basalt_arena *arena) {
    Pb__ServerName *name = basalt_message_new(arena, &pb__server_name__descriptor);
    name->host = (char *)server->address.host;
    BASALT_SET(name, port, server->address.port);
    BASALT_SET(name, start_code, server->address.start_code);
    return name;
}
