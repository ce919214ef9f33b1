/* coding.h: integers as bytes. Nothing here checks bounds; decoder.h does, for bytes from outside.
 * Each store returns the end of what it wrote. */
#ifndef BASALT_COMMON_CODING_H
#define BASALT_COMMON_CODING_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

enum {
    BASALT_VARINT_MAX_BYTES = 10
};

static inline uint16_t basalt_load_be16(const uint8_t *in) {
    uint16_t value;
    memcpy(&value, in, sizeof value);
    return be16toh(value);
}

static inline uint32_t basalt_load_be32(const uint8_t *in) {
    uint32_t value;
    memcpy(&value, in, sizeof value);
    return be32toh(value);
}

static inline uint64_t basalt_load_be64(const uint8_t *in) {
    uint64_t value;
    memcpy(&value, in, sizeof value);
    return be64toh(value);
}

static inline uint8_t *basalt_store_be16(uint8_t *out, uint16_t value) {
    value = htobe16(value);
    memcpy(out, &value, sizeof value);
    return out + sizeof value;
}

static inline uint8_t *basalt_store_be32(uint8_t *out, uint32_t value) {
    value = htobe32(value);
    memcpy(out, &value, sizeof value);
    return out + sizeof value;
}

static inline uint8_t *basalt_store_be64(uint8_t *out, uint64_t value) {
    value = htobe64(value);
    memcpy(out, &value, sizeof value);
    return out + sizeof value;
}

static inline uint8_t *basalt_store_varint(uint8_t *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        *out++ = (uint8_t)(value | 0x80);
    }
    *out++ = (uint8_t)value;
    return out;
}

/* Reads a varint that is known to be whole, and moves *in past it. */
static inline uint64_t basalt_take_varint(const uint8_t **in) {
    const uint8_t *at = *in;
    uint64_t value = *at & 0x7f;
    for (unsigned shift = 7; *at++ & 0x80; shift += 7) {
        value |= (uint64_t)(*at & 0x7f) << shift;
    }
    *in = at;
    return value;
}

/* Maps a difference that may have wrapped below zero to a small number, and back. */
static inline uint64_t basalt_zigzag(uint64_t difference) {
    return (difference << 1) ^ (0 - (difference >> 63));
}

static inline uint64_t basalt_unzigzag(uint64_t coded) {
    return (coded >> 1) ^ (0 - (coded & 1));
}

#endif
