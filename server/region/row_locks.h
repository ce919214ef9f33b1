/* row_locks.h: a fixed set of locks over which all rows are spread. A writer holds one at a time. */
#ifndef BASALT_SERVER_REGION_ROW_LOCKS_H
#define BASALT_SERVER_REGION_ROW_LOCKS_H

#include <pthread.h>

#include "common/slice.h"

typedef struct row_locks row_locks;

/* Besides the lock, what it knows of the latest writes to its rows. */
typedef struct {
    pthread_mutex_t mutex;
    int64_t last_stamp_ms;
    uint64_t sequence_before_batch;
    int64_t last_collision_ms;
    uint32_t collisions; /* Writes in close succession that met a version of their own millisecond. */
} row_lock;

row_locks *row_locks_new(void);
void row_locks_free(row_locks *locks);

/* NULL if it may not block and the lock stays taken. */
row_lock *row_lock_take(row_locks *locks, uint64_t region_id, basalt_slice row, bool may_block);
void row_lock_release(row_lock *lock);

/* Takes any mutex in that way. Its holder is usually done in a microsecond, so this spins that long first. */
bool lock_unless_slow(pthread_mutex_t *mutex, bool may_block);

#endif
