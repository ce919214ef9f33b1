/* dialer.h: opens a non-blocking TCP socket to the first address of a host that accepts. A zeroed dialer is
 * idle. */
#ifndef BASALT_CLIENT_DIALER_H
#define BASALT_CLIENT_DIALER_H

#include <netdb.h>

#include "common/error.h"

typedef struct {
    struct addrinfo *addresses;
    const struct addrinfo *untried;
} basalt_dialer;

/* These give BASALT_WOULD_BLOCK while *fd is connecting: call basalt_dialer_continue() once it is writable.
 * On failure *fd is -1, and the message is only the cause. Resolving the name may block. */
basalt_status basalt_dialer_start(basalt_dialer *dialer, const char *host, uint32_t port, int *fd,
                                  basalt_error *err);
basalt_status basalt_dialer_continue(basalt_dialer *dialer, int *fd, basalt_error *err);

static inline bool basalt_dialer_is_busy(const basalt_dialer *dialer) {
    return dialer->addresses != NULL;
}

void basalt_dialer_stop(basalt_dialer *dialer);

#endif
