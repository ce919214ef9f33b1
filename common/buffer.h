/* buffer.h: bytes that grow at their end. A zeroed buffer is empty and ready. Growing may move the bytes. */
#ifndef BASALT_COMMON_BUFFER_H
#define BASALT_COMMON_BUFFER_H

#include "common/error.h"
#include "common/slice.h"

typedef struct {
    uint8_t *data;
    size_t size; /* May be lowered, to drop the end. */
    size_t capacity;
} basalt_buffer;

void basalt_buffer_grow(basalt_buffer *buffer, size_t extra);
void basalt_buffer_free(basalt_buffer *buffer);

/* Returns room for `extra` bytes at the end. basalt_buffer_commit() says where the writing stopped. */
static inline uint8_t *basalt_buffer_reserve(basalt_buffer *buffer, size_t extra) {
    if (buffer->data == NULL || buffer->capacity - buffer->size < extra) basalt_buffer_grow(buffer, extra);
    return buffer->data + buffer->size;
}

static inline void basalt_buffer_commit(basalt_buffer *buffer, const uint8_t *end) {
    buffer->size = (size_t)(end - buffer->data);
}

static inline basalt_slice basalt_buffer_slice(const basalt_buffer *buffer) {
    return basalt_slice_of(buffer->data, buffer->size);
}

/* `bytes` must not lie in the buffer itself. */
static inline void basalt_buffer_append(basalt_buffer *buffer, basalt_slice bytes) {
    basalt_buffer_commit(buffer, basalt_store_slice(basalt_buffer_reserve(buffer, bytes.size), bytes));
}

/* Replaces the contents, and returns the copy. */
static inline basalt_slice basalt_buffer_set(basalt_buffer *buffer, basalt_slice bytes) {
    buffer->size = 0;
    basalt_buffer_append(buffer, bytes);
    return basalt_buffer_slice(buffer);
}

static inline void basalt_buffer_u8(basalt_buffer *buffer, uint8_t value) {
    *basalt_buffer_reserve(buffer, 1) = value;
    buffer->size++;
}

static inline void basalt_buffer_be32(basalt_buffer *buffer, uint32_t value) {
    basalt_buffer_commit(buffer, basalt_store_be32(basalt_buffer_reserve(buffer, 4), value));
}

static inline void basalt_buffer_be64(basalt_buffer *buffer, uint64_t value) {
    basalt_buffer_commit(buffer, basalt_store_be64(basalt_buffer_reserve(buffer, 8), value));
}

static inline void basalt_buffer_varint(basalt_buffer *buffer, uint64_t value) {
    uint8_t *room = basalt_buffer_reserve(buffer, BASALT_VARINT_MAX_BYTES);
    basalt_buffer_commit(buffer, basalt_store_varint(room, value));
}

/* A varint size, then the bytes. */
static inline void basalt_buffer_sized(basalt_buffer *buffer, basalt_slice bytes) {
    basalt_buffer_varint(buffer, bytes.size);
    basalt_buffer_append(buffer, bytes);
}

void basalt_buffer_format(basalt_buffer *buffer, const char *format, ...) BASALT_PRINTF(2, 3);

/* The contents as a C string, valid until the buffer changes. */
const char *basalt_buffer_text(basalt_buffer *buffer);

#endif
