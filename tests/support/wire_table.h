/* wire_table.h: a cmocka fixture: a connection, and a new table on the group's daemon. */
#ifndef BASALT_TESTS_SUPPORT_WIRE_TABLE_H
#define BASALT_TESTS_SUPPORT_WIRE_TABLE_H

#include "tests/support/daemon.h"
#include "tests/support/wire.h"

typedef struct {
    test_daemon *daemon;
    wire *client; /* To ClientService, with a codec. */
    Pb__RegionSpecifier *region;
} wire_table;

/* *state must hold a test_daemon, and then holds a wire_table. */
int wire_table_setup(void **state);
int wire_table_teardown(void **state);

#define wire_table_test(test) cmocka_unit_test_setup_teardown(test, wire_table_setup, wire_table_teardown)

#endif
