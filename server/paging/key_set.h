/* key_set.h: a passing set of keys, held as 64-bit hashes under a secret seed. It stops growing at a bound,
 * so a key that it lacks may have been added all the same. */
#ifndef BASALT_SERVER_PAGING_KEY_SET_H
#define BASALT_SERVER_PAGING_KEY_SET_H

#include "common/slice.h"
#include "server/runtime/memory.h"

/* Set `memory`, and zero the rest. */
typedef struct {
    memory_budget *memory;
    uint64_t seed;
    uint64_t *slots;
    size_t capacity;
    size_t count;
} key_set;

/* False once the set is full. */
bool key_set_add(key_set *set, basalt_slice key);
bool key_set_has(const key_set *set, basalt_slice key);
void key_set_free(key_set *set);

#endif
