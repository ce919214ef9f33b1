#include "tests/support/relay.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/error.h"

enum {
    SOCKETS_MAX = 64
};

struct test_relay {
    pthread_t thread;
    int listener;
    uint16_t port;
    unsigned seed;
    atomic_int daemon_port;
    _Atomic test_relay_mode mode;
    /* A client's socket at each even index, its daemon's after it, and last the listener. */
    struct pollfd sockets[SOCKETS_MAX + 1];
};

static struct sockaddr_in loopback(uint16_t port) {
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static int new_socket(void) {
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    BASALT_ASSERT(fd >= 0);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return fd;
}

static void close_pair(test_relay *relay, size_t index) {
    for (size_t i = index & ~(size_t)1; i <= (index | 1); i++) {
        if (relay->sockets[i].fd >= 0) close(relay->sockets[i].fd);
        relay->sockets[i] = (struct pollfd){.fd = -1};
    }
}

/* False once the listener has been shut down. */
static bool accept_pair(test_relay *relay) {
    int client = accept4(relay->listener, NULL, NULL, SOCK_CLOEXEC);
    if (client < 0) return false;
    size_t index = 0;
    while (relay->sockets[index].fd >= 0) {
        index += 2;
        BASALT_ASSERT(index < SOCKETS_MAX);
    }
    int daemon = new_socket();
    relay->sockets[index] = (struct pollfd){.fd = client, .events = POLLIN};
    relay->sockets[index + 1] = (struct pollfd){.fd = daemon, .events = POLLIN};
    struct sockaddr_in address = loopback((uint16_t)relay->daemon_port);
    if (connect(daemon, (struct sockaddr *)&address, sizeof address) != 0) close_pair(relay, index);
    return true;
}

/* False if the connection is over. */
static bool forward(test_relay *relay, size_t from) {
    uint8_t bytes[64 * 1024];
    ssize_t size = recv(relay->sockets[from].fd, bytes, sizeof bytes, 0);
    if (size <= 0) return false;
    test_relay_mode mode = from % 2 == 1 ? relay->mode : TEST_RELAY_PASS;
    if (mode == TEST_RELAY_SWALLOW) return true;
    if (mode == TEST_RELAY_CUT_ONCE) {
        relay->mode = TEST_RELAY_PASS;
        return false;
    }
    if (mode == TEST_RELAY_GARBLE && memmem(bytes, (size_t)size, "127.0.0.1", 9) == NULL) {
        size_t at = (size_t)(rand_r(&relay->seed) % size);
        bytes[at] = (uint8_t)rand_r(&relay->seed);
    }
    return send(relay->sockets[from ^ 1].fd, bytes, (size_t)size, MSG_NOSIGNAL) == size;
}

static void *serve(void *context) {
    test_relay *relay = context;
    do {
        poll(relay->sockets, SOCKETS_MAX + 1, -1);
        for (size_t i = 0; i < SOCKETS_MAX; i++) {
            if (relay->sockets[i].revents != 0 && !forward(relay, i)) close_pair(relay, i);
        }
    } while (relay->sockets[SOCKETS_MAX].revents == 0 || accept_pair(relay));
    return NULL;
}

test_relay *test_relay_start(unsigned seed) {
    test_relay *relay = basalt_alloc_zeroed(1, sizeof *relay);
    relay->seed = seed;
    relay->listener = new_socket();
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    bool is_listening = bind(relay->listener, (struct sockaddr *)&address, size) == 0 &&
                        listen(relay->listener, SOCKETS_MAX) == 0 &&
                        getsockname(relay->listener, (struct sockaddr *)&address, &size) == 0;
    BASALT_ASSERT(is_listening);
    relay->port = ntohs(address.sin_port);
    for (size_t i = 0; i < SOCKETS_MAX; i++) {
        relay->sockets[i].fd = -1;
    }
    relay->sockets[SOCKETS_MAX] = (struct pollfd){.fd = relay->listener, .events = POLLIN};
    int cause = pthread_create(&relay->thread, NULL, serve, relay);
    BASALT_ASSERT(cause == 0);
    return relay;
}

uint16_t test_relay_port(const test_relay *relay) {
    return relay->port;
}

void test_relay_aim(test_relay *relay, uint16_t daemon_port) {
    relay->daemon_port = daemon_port;
}

void test_relay_set_mode(test_relay *relay, test_relay_mode mode) {
    relay->mode = mode;
}

test_relay_mode test_relay_get_mode(test_relay *relay) {
    return relay->mode;
}

void test_relay_free(test_relay *relay) {
    shutdown(relay->listener, SHUT_RDWR);
    pthread_join(relay->thread, NULL);
    for (size_t i = 0; i < SOCKETS_MAX; i += 2) {
        close_pair(relay, i);
    }
    close(relay->listener);
    free(relay);
}
