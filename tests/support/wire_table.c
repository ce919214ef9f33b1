#include "tests/support/wire_table.h"

#include "common/alloc.h"

int wire_table_setup(void **state) {
    static unsigned tables_made;
    wire_table *t = basalt_alloc(sizeof *t);
    t->daemon = *state;
    t->client = wire_open(t->daemon->port, "ClientService", BASALT_CODEC_CLASS);
    const char *name = basalt_arena_format(&t->client->arena, "t%u", ++tables_made);
    t->region = wire_create_table(t->client, t->daemon->port, name);
    *state = t;
    return 0;
}

int wire_table_teardown(void **state) {
    wire_table *t = *state;
    wire_close(t->client);
    free(t);
    return 0;
}
