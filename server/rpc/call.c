#include "server/rpc/call.h"

#include <uv.h>

basalt_exception rpc_take_exception(rpc_call *call, basalt_status status) {
    basalt_exception named = call->exception;
    call->exception = BASALT_EXCEPTION_NONE;
    return named != BASALT_EXCEPTION_NONE ? named : basalt_exception_of_status(status);
}

uint64_t rpc_monotonic_ms(void) {
    return uv_hrtime() / 1000000;
}
