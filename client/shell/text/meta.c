#include "client/shell/text/meta.h"

#include "client/shell/text/converters.h"
#include "common/escape.h"
#include "common/message.h"
#include "proto/hbase.pb-c.h"

enum {
    ENCODED_NAME_BYTES = 32
};

static void append_field(basalt_buffer *out, const char *before, basalt_slice bytes) {
    basalt_buffer_append(out, basalt_slice_of_text(before));
    basalt_escape(out, bytes);
}

/* A name ends in ".ENCODED.", except for that of hbase:meta's own region. */
static basalt_slice encoded_name(basalt_slice name) {
    if (name.size <= ENCODED_NAME_BYTES) return basalt_slice_of_text("1588230740");
    return basalt_slice_of(name.data + name.size - ENCODED_NAME_BYTES - 1, ENCODED_NAME_BYTES);
}

void shell_format_region(basalt_buffer *out, basalt_slice name, basalt_slice start_key,
                         basalt_slice end_key) {
    append_field(out, "{ENCODED => ", encoded_name(name));
    append_field(out, ", NAME => '", name);
    append_field(out, "', STARTKEY => '", start_key);
    append_field(out, "', ENDKEY => '", end_key);
    basalt_buffer_format(out, "'}");
}

static bool format_region_info(basalt_buffer *out, const basalt_cell *cell) {
    basalt_slice magic = basalt_slice_of_text("PBUF");
    if (!basalt_slice_starts_with(cell->value, magic)) return false;
    basalt_arena arena = {0};
    const Pb__RegionInfo *region = basalt_message_unpack(&arena, &pb__region_info__descriptor,
                                                         basalt_slice_skip(cell->value, magic.size));
    if (region != NULL) {
        shell_format_region(out, cell->row, basalt_slice_of_bytes(region->start_key),
                            basalt_slice_of_bytes(region->end_key));
    }
    basalt_arena_free(&arena);
    return region != NULL;
}

bool shell_format_meta_value(basalt_buffer *out, const basalt_cell *cell) {
    if (!basalt_slice_is(cell->family, "info")) return false;
    if (basalt_slice_is(cell->qualifier, "regioninfo")) return format_region_info(out, cell);
    return basalt_slice_is(cell->qualifier, "serverstartcode") &&
           shell_convert(shell_find_converter(basalt_slice_of_text("toLong")), cell->value, out, NULL) ==
               BASALT_OK;
}
