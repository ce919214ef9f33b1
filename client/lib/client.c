#include "client/lib/client.h"

#include <errno.h>
#include <limits.h>
#include <sys/random.h>
#include <time.h>

#include "client/lib/registry.h"
#include "client/lib/table.h"
#include "common/alloc.h"
#include "common/escape.h"

enum {
    DEFAULT_TIMEOUT_MS = 60000,
    DEFAULT_SERVER_PORT = 16000,
    DEFAULT_ZOOKEEPER_PORT = 2181,
};

int64_t basalt_client_tick(basalt_client *client) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    client->now_ms = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
    return client->now_ms;
}

void basalt_client_note_trouble(basalt_client *client, const basalt_error *err) {
    client->trouble = *err;
    client->trouble_ms = client->now_ms;
}

void basalt_client_flush(basalt_client *client) {
    for (size_t i = 0; i < client->connection_count; i++) {
        basalt_connection_flush(client->connections[i]);
    }
}

static int poll_timeout_ms(basalt_client *client, int64_t until_ms) {
    if (client->wake_ms < until_ms) until_ms = client->wake_ms;
    int64_t left_ms = until_ms - basalt_client_tick(client);
    if (left_ms < 0 || basalt_client_is_interrupted(client)) return 0;
    return left_ms < INT_MAX ? (int)left_ms : INT_MAX;
}

void basalt_client_step(basalt_client *client, int64_t until_ms) {
    basalt_client_flush(client);
    size_t count = client->connection_count;
    for (size_t i = 0; i < count; i++) {
        client->poll_set[i] = basalt_connection_interest(client->connections[i]);
    }
    int ready = poll(client->poll_set, count, poll_timeout_ms(client, until_ms));
    basalt_client_tick(client);
    for (size_t i = 0; ready > 0 && i < count; i++) {
        if (client->poll_set[i].revents != 0) basalt_connection_on_ready(client->connections[i]);
    }
    if (client->now_ms >= client->wake_ms || basalt_client_is_interrupted(client)) {
        client->wake_ms = BASALT_NEVER;
        basalt_calls_expire(client);
    }
    basalt_tables_locate(client);
}

static basalt_status add_seeds(basalt_client *client, const char *addresses, uint32_t default_port,
                               basalt_error *err) {
    size_t capacity = 0;
    char *rest = basalt_arena_text(&client->arena, basalt_text(addresses));
    for (char *address; (address = strsep(&rest, ",")) != NULL;) {
        basalt_server *seed = basalt_server_at(client, basalt_text(address), default_port);
        if (seed == NULL) {
            return basalt_fail(err, BASALT_INVALID, "address \"%s\" is not HOST or HOST:PORT",
                               basalt_show(basalt_text(address)).text);
        }
        client->seeds =
            basalt_arena_grow(&client->arena, client->seeds, &capacity, client->seed_count + 1, sizeof seed);
        client->seeds[client->seed_count++] = seed;
    }
    return BASALT_OK;
}

static const char *keep_text(basalt_client *client, const char *text, const char *fallback) {
    return text != NULL ? basalt_arena_text(&client->arena, basalt_text(text)) : fallback;
}

static basalt_status configure(basalt_client *client, const basalt_client_options *options,
                               basalt_error *err) {
    if (options->server != NULL && options->zookeeper != NULL) {
        return basalt_fail(err, BASALT_INVALID, "cannot connect by both a server address and ZooKeeper");
    }
    if (getentropy(&client->nonce_group, sizeof client->nonce_group) != 0) {
        return basalt_fail(err, BASALT_IO, "could not get random bytes: %s", strerror(errno));
    }
    client->user = keep_text(client, options->user, "basalt");
    client->interrupt = options->interrupt;
    basalt_set_timeout(client, options->timeout_ms);
    if (options->zookeeper == NULL) {
        return add_seeds(client, keep_text(client, options->server, "localhost"), DEFAULT_SERVER_PORT, err);
    }
    client->znode_parent = keep_text(client, options->znode_parent, "/hbase");
    return add_seeds(client, options->zookeeper, DEFAULT_ZOOKEEPER_PORT, err);
}

static basalt_client *client_new(void) {
    basalt_client *client = basalt_alloc_zeroed(1, sizeof *client);
    basalt_link_init(&client->tables);
    basalt_link_init(&client->tables_to_locate);
    basalt_link_init(&client->running_calls);
    basalt_link_init(&client->ended_calls);
    basalt_link_init(&client->spare_calls);
    client->wake_ms = BASALT_NEVER;
    client->meta = basalt_table_new(client, BASALT_META_TABLE);
    client->master = basalt_table_new(client, "");
    return client;
}

basalt_status basalt_connect(const basalt_client_options *options, basalt_client **client,
                             basalt_error *err) {
    *client = client_new();
    basalt_status rc = configure(*client, options != NULL ? options : &(basalt_client_options){0}, err);
    if (rc == BASALT_OK) rc = basalt_registry_probe(*client, err);
    if (rc != BASALT_OK) {
        basalt_disconnect(*client);
        *client = NULL;
    }
    return rc;
}

void basalt_disconnect(basalt_client *client) {
    if (client == NULL) return;
    basalt_table_close(client->master);
    basalt_table_close(client->meta);
    basalt_calls_free_spares(client);
    for (size_t i = 0; i < client->connection_count; i++) {
        basalt_connection_free(client->connections[i]);
    }
    free(client->connections);
    free(client->poll_set);
    basalt_arena_free(&client->scratch);
    basalt_arena_free(&client->arena);
    free(client);
}

void basalt_set_timeout(basalt_client *client, uint32_t timeout_ms) {
    client->timeout_ms = timeout_ms > 0 ? timeout_ms : DEFAULT_TIMEOUT_MS;
}

basalt_slice basalt_text(const char *text) {
    return basalt_slice_of_text(text);
}
