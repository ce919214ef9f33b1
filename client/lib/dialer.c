#include "client/lib/dialer.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <unistd.h>

#include "common/slice.h"

/* The kernel gives up on a host that has vanished: after 7 seconds when connecting, and 30 when connected. */
static const struct {
    int level;
    int name;
    int value;
} socket_options[] = {
    {IPPROTO_TCP, TCP_NODELAY, 1},   {IPPROTO_TCP, TCP_SYNCNT, 2},    {SOL_SOCKET, SO_KEEPALIVE, 1},
    {IPPROTO_TCP, TCP_KEEPIDLE, 15}, {IPPROTO_TCP, TCP_KEEPINTVL, 5}, {IPPROTO_TCP, TCP_KEEPCNT, 3},
};

/* Gives the socket, or -1 and errno. */
static int begin_connecting(const struct addrinfo *address) {
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) return -1;
    for (size_t i = 0; i < BASALT_COUNT_OF(socket_options); i++) {
        setsockopt(fd, socket_options[i].level, socket_options[i].name, &socket_options[i].value,
                   sizeof(int));
    }
    if (connect(fd, address->ai_addr, address->ai_addrlen) == 0 || errno == EINPROGRESS) return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static basalt_status try_next(basalt_dialer *dialer, int cause, int *fd, basalt_error *err) {
    while (dialer->untried != NULL) {
        *fd = begin_connecting(dialer->untried);
        dialer->untried = dialer->untried->ai_next;
        if (*fd >= 0) return BASALT_WOULD_BLOCK;
        if (cause == 0) cause = errno;
    }
    basalt_dialer_stop(dialer);
    return basalt_fail(err, BASALT_IO, "%s", strerror(cause));
}

basalt_status basalt_dialer_start(basalt_dialer *dialer, const char *host, uint32_t port, int *fd,
                                  basalt_error *err) {
    char service[sizeof "4294967295"];
    snprintf(service, sizeof service, "%u", port);
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *addresses;
    *fd = -1;
    int code = getaddrinfo(host, service, &hints, &addresses);
    if (code != 0) return basalt_fail(err, BASALT_IO, "%s", gai_strerror(code));
    *dialer = (basalt_dialer){addresses, addresses};
    return try_next(dialer, 0, fd, err);
}

basalt_status basalt_dialer_continue(basalt_dialer *dialer, int *fd, basalt_error *err) {
    int cause = 0;
    socklen_t size = sizeof cause;
    if (getsockopt(*fd, SOL_SOCKET, SO_ERROR, &cause, &size) != 0) cause = errno;
    if (cause == 0) {
        basalt_dialer_stop(dialer);
        return BASALT_OK;
    }
    close(*fd);
    *fd = -1;
    return try_next(dialer, cause, fd, err);
}

void basalt_dialer_stop(basalt_dialer *dialer) {
    if (dialer->addresses != NULL) freeaddrinfo(dialer->addresses);
    *dialer = (basalt_dialer){0};
}
