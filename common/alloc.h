/* alloc.h: heap memory, released with free(). These never return NULL: sizes are bounded before they get
 * here, so a failure means that the machine is out of memory, and the process aborts. */
#ifndef BASALT_COMMON_ALLOC_H
#define BASALT_COMMON_ALLOC_H

#include <stdlib.h>

#include "common/basalt_types.h"

void *basalt_alloc(size_t size) __attribute__((malloc, returns_nonnull));
void *basalt_alloc_zeroed(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *basalt_realloc(void *memory, size_t size) __attribute__((returns_nonnull));

/* A copy with a NUL after it. */
char *basalt_alloc_text(basalt_slice bytes) __attribute__((malloc, returns_nonnull));

/* Returns `items`, moved if need be, with room for at least `needed` of them. */
void *basalt_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

#endif
