#include "server/region/row_locks.h"

#include "common/alloc.h"
#include "server/runtime/checksum.h"

enum {
    LOCK_COUNT = 2048,
    SPINS = 2000,
};

struct row_locks {
    row_lock locks[LOCK_COUNT];
};

row_locks *row_locks_new(void) {
    row_locks *locks = basalt_alloc_zeroed(1, sizeof *locks);
    for (size_t i = 0; i < LOCK_COUNT; i++) {
        pthread_mutex_init(&locks->locks[i].mutex, NULL);
    }
    return locks;
}

void row_locks_free(row_locks *locks) {
    for (size_t i = 0; i < LOCK_COUNT; i++) {
        pthread_mutex_destroy(&locks->locks[i].mutex);
    }
    free(locks);
}

bool lock_unless_slow(pthread_mutex_t *mutex, bool may_block) {
    if (may_block) return pthread_mutex_lock(mutex) == 0;
    for (int spin = 0; spin < SPINS; spin++) {
        if (pthread_mutex_trylock(mutex) == 0) return true;
    }
    return false;
}

row_lock *row_lock_take(row_locks *locks, uint64_t region_id, basalt_slice row, bool may_block) {
    row_lock *lock = &locks->locks[(checksum_of(row, 0) + region_id) % LOCK_COUNT];
    return lock_unless_slow(&lock->mutex, may_block) ? lock : NULL;
}

void row_lock_release(row_lock *lock) {
    pthread_mutex_unlock(&lock->mutex);
}
