#include "server/paging/key_set.h"

#include "common/alloc.h"
#include "server/runtime/checksum.h"

enum {
    FIRST_CAPACITY = 1024
};

static uint64_t hash_of(const key_set *set, basalt_slice key) {
    uint64_t hash = checksum_of(key, set->seed);
    return hash == 0 ? 1 : hash;
}

static uint64_t *slot_of(const key_set *set, uint64_t hash) {
    /* By the high bits, so that growing moves through both tables in order. */
    size_t at = hash >> (__builtin_clzll(set->capacity) + 1);
    while (set->slots[at] != 0 && set->slots[at] != hash) {
        at = (at + 1) & (set->capacity - 1);
    }
    return &set->slots[at];
}

static bool grow(key_set *set) {
    key_set larger = *set;
    larger.capacity = set->capacity == 0 ? FIRST_CAPACITY : 2 * set->capacity;
    size_t bytes = larger.capacity * sizeof(uint64_t);
    if (memory_used(set->memory, MEMORY_CALLS) + bytes > memory_limit(set->memory, MEMORY_CALLS) / 2)
        return false;
    if (set->capacity == 0) larger.seed = checksum_random_seed();
    larger.slots = basalt_alloc_zeroed(larger.capacity, sizeof(uint64_t));
    memory_charge(set->memory, MEMORY_CALLS, bytes);
    for (size_t i = 0; i < set->capacity; i++) {
        if (set->slots[i] != 0) *slot_of(&larger, set->slots[i]) = set->slots[i];
    }
    key_set_free(set);
    *set = larger;
    return true;
}

bool key_set_add(key_set *set, basalt_slice key) {
    if (4 * set->count >= 3 * set->capacity && !grow(set)) return false;
    uint64_t hash = hash_of(set, key);
    *slot_of(set, hash) = hash;
    set->count++;
    return true;
}

bool key_set_has(const key_set *set, basalt_slice key) {
    return set->count > 0 && *slot_of(set, hash_of(set, key)) != 0;
}

void key_set_free(key_set *set) {
    memory_release(set->memory, MEMORY_CALLS, set->capacity * sizeof(uint64_t));
    free(set->slots);
    *set = (key_set){.memory = set->memory};
}
