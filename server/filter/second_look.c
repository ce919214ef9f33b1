#include "server/filter/second_look.h"

#include "common/decoder.h"

static size_t bitmap_bytes(const second_look *look) {
    return (look->node_count + 7) / 8;
}

void second_look_note(second_look *look, const basalt_cell *cell) {
    basalt_buffer_sized(&look->notes, cell->family);
    basalt_buffer_sized(&look->notes, cell->qualifier);
    basalt_buffer_be64(&look->notes, (uint64_t)cell->timestamp);
    basalt_buffer_u8(&look->notes, cell->type);
    uint8_t *keepers = memset(basalt_buffer_reserve(&look->notes, bitmap_bytes(look)), 0, bitmap_bytes(look));
    for (size_t i = 0; i < look->node_count; i++) {
        keepers[i / 8] |= look->nodes[i].row.kept_cell << (i % 8);
    }
    look->notes.size += bitmap_bytes(look);
}

/* Passes over the notes of cells that the reader dropped, such as surplus versions. */
static const uint8_t *find_keepers(second_look *look, const basalt_cell *cell) {
    basalt_decoder in =
        basalt_decoder_of(basalt_slice_skip(basalt_buffer_slice(&look->notes), look->read_bytes));
    for (;;) {
        basalt_slice family = basalt_decode_sized(&in);
        basalt_slice qualifier = basalt_decode_sized(&in);
        int64_t timestamp = (int64_t)basalt_decode_be64(&in);
        basalt_cell_type type = basalt_decode_u8(&in);
        basalt_slice keepers = basalt_decode_bytes(&in, bitmap_bytes(look));
        BASALT_ASSERT(!in.failed);
        if (timestamp == cell->timestamp && type == cell->type &&
            basalt_slice_equal(qualifier, cell->qualifier) && basalt_slice_equal(family, cell->family)) {
            look->read_bytes = look->notes.size - in.rest.size;
            return keepers.data;
        }
    }
}

/* Whether `node`, which kept the cell, still would. A veto outside any OR is left to filter_rejects_row(). */
static bool stands_by(const second_look *look, filter_node *node, const uint8_t *keepers, bool is_in_or) {
    if (!(node->traits & TRAIT_VETOES_LATE)) return true;
    if (node->child_count == 0 || node->class == &filter_skip)
        return !is_in_or || !filter_node_rejects_row(node);

    bool is_or = node->class == &filter_or;
    for (filter_node *child = node->children; child < node->children + node->child_count; child++) {
        size_t index = (size_t)(child - look->nodes);
        if (is_or && !(keepers[index / 8] >> (index % 8) & 1)) continue;
        if (stands_by(look, child, keepers, is_in_or || is_or) == is_or) return is_or;
    }
    return !is_or;
}

bool second_look_keeps(second_look *look, const basalt_cell *cell) {
    return stands_by(look, look->nodes, find_keepers(look, cell), false);
}

void second_look_free(second_look *look) {
    basalt_buffer_free(&look->notes);
}
