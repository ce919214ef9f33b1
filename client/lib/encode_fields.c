#include "client/lib/encode_fields.h"

#include <inttypes.h>

#include "common/cell.h"
#include "common/filter_language.h"
#include "common/filter_wire.h"

enum {
    OWN_ATTRIBUTES_MAX = 2
};

basalt_status basalt_check_row(basalt_slice row, basalt_error *err) {
    if (row.size == 0) return basalt_fail(err, BASALT_INVALID, "row key is empty");
    if (row.size <= BASALT_ROW_MAX_BYTES) return BASALT_OK;
    return basalt_fail(err, BASALT_TOO_LARGE, "row key of %zu bytes is over the limit of %d", row.size,
                       BASALT_ROW_MAX_BYTES);
}

basalt_status basalt_encode_time_range(basalt_arena *arena, basalt_time_range range, Pb__TimeRange **out,
                                       basalt_error *err) {
    if (!range.set) return BASALT_OK;
    if (range.from < 0 || range.to < range.from) {
        return basalt_fail(err, BASALT_INVALID,
                           "time range [%" PRId64 ", %" PRId64 ") is negative or backward", range.from,
                           range.to);
    }
    *out = basalt_message_new(arena, &pb__time_range__descriptor);
    BASALT_SET(*out, from, (uint64_t)range.from);
    BASALT_SET(*out, to, (uint64_t)range.to);
    return BASALT_OK;
}

ProtobufCBinaryData basalt_move_to_arena(basalt_arena *arena, basalt_buffer *buffer) {
    ProtobufCBinaryData bytes = basalt_bytes_copy(arena, basalt_buffer_slice(buffer));
    basalt_buffer_free(buffer);
    return bytes;
}

basalt_status basalt_encode_filter(basalt_arena *arena, basalt_slice text, ProtobufCBinaryData *out,
                                   basalt_error *err) {
    const basalt_filter_node *tree;
    basalt_status rc = basalt_filter_parse(text, arena, &tree, err);
    if (rc != BASALT_OK) return rc;
    basalt_buffer message = {0};
    basalt_filter_encode(tree, &message);
    *out = basalt_move_to_arena(arena, &message);
    return BASALT_OK;
}

Pb__NameBytesPair *basalt_new_attribute(basalt_arena *arena, basalt_slice name, basalt_slice value) {
    Pb__NameBytesPair *pair = basalt_message_new(arena, &pb__name_bytes_pair__descriptor);
    pair->name = basalt_bytes_copy(arena, name);
    BASALT_SET(pair, value, basalt_bytes_copy(arena, value));
    return pair;
}

Pb__NameBytesPair *basalt_new_flag(basalt_arena *arena, const char *name, bool value) {
    uint8_t byte = value ? 0xFF : 0;
    return basalt_new_attribute(arena, basalt_text(name), basalt_slice_of(&byte, 1));
}

Pb__NameBytesPair **basalt_encode_attributes(basalt_arena *arena, const basalt_attribute *attributes,
                                             size_t count) {
    Pb__NameBytesPair **pairs = basalt_arena_alloc(arena, (count + OWN_ATTRIBUTES_MAX) * sizeof *pairs);
    for (size_t i = 0; i < count; i++) {
        pairs[i] = basalt_new_attribute(arena, attributes[i].name, attributes[i].value);
    }
    return pairs;
}
