#include "common/arena.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/alloc.h"

enum {
    CHUNK_MIN_BYTES = 512,
    CHUNK_MAX_BYTES = 64 * 1024,
    KEPT_MAX_BYTES = 16 * 1024,
};

struct basalt_arena_chunk {
    basalt_arena_chunk *older;
    size_t size;
    uint8_t bytes[];
};

static basalt_arena_chunk *add_chunk(basalt_arena *arena, size_t size) {
    basalt_arena_chunk *chunk = basalt_alloc(sizeof *chunk + size);
    chunk->older = arena->chunks;
    chunk->size = size;
    arena->chunks = chunk;
    arena->held_bytes += size;
    return chunk;
}

void *basalt_arena_alloc_in_new_chunk(basalt_arena *arena, size_t size) {
    /* A large allocation gets a chunk of its own, so that the rest of the current one is not wasted. */
    if (size > CHUNK_MAX_BYTES / 4) return add_chunk(arena, size)->bytes;

    size_t chunk_size = arena->held_bytes + size + CHUNK_MIN_BYTES;
    if (chunk_size > CHUNK_MAX_BYTES) chunk_size = CHUNK_MAX_BYTES;
    basalt_arena_chunk *chunk = add_chunk(arena, chunk_size);
    arena->next = chunk->bytes + size;
    arena->available = chunk_size - size;
    return chunk->bytes;
}

basalt_slice basalt_arena_copy(basalt_arena *arena, basalt_slice bytes) {
    if (bytes.size == 0) return (basalt_slice){0};
    return basalt_slice_of(memcpy(basalt_arena_alloc(arena, bytes.size), bytes.data, bytes.size), bytes.size);
}

char *basalt_arena_text(basalt_arena *arena, basalt_slice bytes) {
    uint8_t *text = basalt_arena_alloc(arena, bytes.size + 1);
    *basalt_store_slice(text, bytes) = '\0';
    return (char *)text;
}

char *basalt_arena_format(basalt_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = basalt_arena_alloc(arena, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *basalt_arena_grow(basalt_arena *arena, void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (needed <= *capacity) return items;
    basalt_slice old = basalt_slice_of(items, *capacity * item_size);
    *capacity = 2 * needed;
    uint8_t *grown = basalt_arena_alloc(arena, *capacity * item_size);
    basalt_store_slice(grown, old);
    return grown;
}

void basalt_arena_reset(basalt_arena *arena) {
    basalt_arena_chunk *kept = NULL;
    for (basalt_arena_chunk *chunk = arena->chunks, *older; chunk != NULL; chunk = older) {
        older = chunk->older;
        if (kept == NULL && chunk->size <= KEPT_MAX_BYTES) {
            kept = chunk;
        } else {
            free(chunk);
        }
    }
    *arena = (basalt_arena){0};
    if (kept == NULL) return;
    kept->older = NULL;
    *arena = (basalt_arena){kept->bytes, kept->size, kept, kept->size};
}

void basalt_arena_free(basalt_arena *arena) {
    for (basalt_arena_chunk *chunk = arena->chunks, *older; chunk != NULL; chunk = older) {
        older = chunk->older;
        free(chunk);
    }
    *arena = (basalt_arena){0};
}
