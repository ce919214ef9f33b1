#include "server/paging/token.h"

#include <openssl/evp.h>

#include "common/decoder.h"
#include "server/runtime/checksum.h"

enum {
    TOKEN_VERSION = 1,
    TOKEN_MAX_BYTES = 16 << 20, /* A qualifier may be nearly as large as a cell. */
};

static void swap_characters(uint8_t *text, size_t size, const char from[2], const char to[2]) {
    for (size_t i = 0; i < size; i++) {
        if (text[i] == (uint8_t)from[0]) text[i] = (uint8_t)to[0];
        if (text[i] == (uint8_t)from[1]) text[i] = (uint8_t)to[1];
    }
}

const char *token_encode(gap place, uint64_t query_id, basalt_arena *arena) {
    uint8_t *bytes =
        basalt_arena_alloc(arena, 1 + 3 * BASALT_VARINT_MAX_BYTES + place.key.size + CHECKSUM_BYTES + 2);
    uint8_t *at = basalt_store_varint(bytes, TOKEN_VERSION);
    at = basalt_store_varint(at, place.part);
    at = basalt_store_varint(at, place.salts_passed);
    at = basalt_store_slice(basalt_store_varint(at, place.key.size), place.key);
    at = basalt_store_be64(at, checksum_of(basalt_slice_of(bytes, (size_t)(at - bytes)), query_id));
    /* Whole groups of three need no '=', which a URL would have to escape. */
    while ((at - bytes) % 3 != 0) {
        *at++ = 0;
    }
    uint8_t *text = basalt_arena_alloc(arena, (size_t)(at - bytes) / 3 * 4 + 1);
    int size = EVP_EncodeBlock(text, bytes, (int)(at - bytes));
    swap_characters(text, (size_t)size, "+/", "-_");
    return (const char *)text;
}

basalt_status token_decode(basalt_slice text, uint64_t query_id, basalt_arena *arena, gap *out,
                           basalt_error *err) {
    if (text.size <= TOKEN_MAX_BYTES) {
        uint8_t *standard = (uint8_t *)basalt_arena_text(arena, text);
        swap_characters(standard, text.size, "-_", "+/");
        uint8_t *bytes = basalt_arena_alloc(arena, text.size);
        int size = EVP_DecodeBlock(bytes, standard, (int)text.size);
        basalt_decoder in = basalt_decoder_of(basalt_slice_of(bytes, size < 0 ? 0 : (size_t)size));
        basalt_decode_varint(&in);
        out->part = (uint32_t)basalt_decode_varint(&in);
        out->salts_passed = (uint32_t)basalt_decode_varint(&in);
        out->key = basalt_decode_sized(&in);
        /* Writing it again checks the version, the checksum and the spelling at once. */
        if (!in.failed && basalt_slice_is(text, token_encode(*out, query_id, arena))) return BASALT_OK;
    }
    return basalt_fail(err, BASALT_INVALID, "page token is damaged, or belongs to another query");
}
