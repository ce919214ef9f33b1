#include "common/escape.h"

enum {
    ESCAPED_MAX_BYTES = 4
};

static uint8_t *escape_byte(uint8_t *out, uint8_t byte) {
    static const char digits[] = "0123456789ABCDEF";
    if (byte >= ' ' && byte <= '~' && byte != '\\') {
        *out++ = byte;
        return out;
    }
    *out++ = '\\';
    *out++ = 'x';
    *out++ = digits[byte >> 4];
    *out++ = digits[byte & 15];
    return out;
}

void basalt_escape(basalt_buffer *out, basalt_slice bytes) {
    uint8_t *at = basalt_buffer_reserve(out, ESCAPED_MAX_BYTES * bytes.size);
    for (size_t i = 0; i < bytes.size; i++) {
        at = escape_byte(at, bytes.data[i]);
    }
    basalt_buffer_commit(out, at);
}

basalt_printable basalt_show(basalt_slice bytes) {
    basalt_printable shown;
    uint8_t *at = (uint8_t *)shown.text;
    const uint8_t *limit = at + sizeof shown.text - ESCAPED_MAX_BYTES - sizeof "...";
    size_t done = 0;
    while (done < bytes.size && at <= limit) {
        at = escape_byte(at, bytes.data[done++]);
    }
    if (done < bytes.size) at = basalt_store_slice(at, basalt_slice_of_text("..."));
    *at = '\0';
    return shown;
}
