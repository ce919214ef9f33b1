#include "common/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/alloc.h"

enum {
    BUFFER_MIN_BYTES = 64
};

void basalt_buffer_grow(basalt_buffer *buffer, size_t extra) {
    size_t needed = buffer->size + extra;
    if (needed < BUFFER_MIN_BYTES) needed = BUFFER_MIN_BYTES;
    buffer->data = basalt_grow(buffer->data, &buffer->capacity, needed, 1);
}

void basalt_buffer_free(basalt_buffer *buffer) {
    free(buffer->data);
    *buffer = (basalt_buffer){0};
}

void basalt_buffer_format(basalt_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vsnprintf((char *)basalt_buffer_reserve(buffer, size + 1), size + 1, format, arguments);
    va_end(arguments);
    buffer->size += size;
}

const char *basalt_buffer_text(basalt_buffer *buffer) {
    *basalt_buffer_reserve(buffer, 1) = '\0';
    return (const char *)buffer->data;
}
