/* relay.h: a TCP relay on loopback that can spoil what a daemon answers. Have the daemon advertise its
 * address. */
#ifndef BASALT_TESTS_SUPPORT_RELAY_H
#define BASALT_TESTS_SUPPORT_RELAY_H

#include <stdint.h>

typedef struct test_relay test_relay;

typedef enum {
    TEST_RELAY_PASS,
    TEST_RELAY_CUT_ONCE, /* Closes the connection in place of the next reply, then passes. */
    TEST_RELAY_SWALLOW,  /* Drops replies. */
    TEST_RELAY_GARBLE,   /* Changes a byte in each reply, but in none that holds an address. */
} test_relay_mode;

test_relay *test_relay_start(unsigned seed);
uint16_t test_relay_port(const test_relay *relay);
void test_relay_aim(test_relay *relay, uint16_t daemon_port);
void test_relay_set_mode(test_relay *relay, test_relay_mode mode);
test_relay_mode test_relay_get_mode(test_relay *relay);
void test_relay_free(test_relay *relay);

#endif
