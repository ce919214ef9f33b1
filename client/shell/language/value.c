#include "client/shell/language/value.h"

#include <inttypes.h>

#include "client/shell/text/real.h"
#include "common/escape.h"

static bool has_text(shell_value value) {
    return value.type == SHELL_STRING || value.type == SHELL_TABLE;
}

static bool has_items(shell_value value) {
    return value.type == SHELL_ARRAY || value.type == SHELL_HASH;
}

const char *shell_type_name(shell_type type) {
    static const char *const names[] = {
        [SHELL_NIL] = "nil",          [SHELL_BOOLEAN] = "a boolean", [SHELL_INTEGER] = "an integer",
        [SHELL_FLOAT] = "a fraction", [SHELL_STRING] = "a string",   [SHELL_TABLE] = "a table",
        [SHELL_ARRAY] = "an array",   [SHELL_HASH] = "a hash",
    };
    return names[type];
}

shell_value shell_value_copy(basalt_arena *arena, shell_value value) {
    if (has_text(value)) value.text = basalt_arena_copy(arena, value.text);
    if (!has_items(value)) return value;
    shell_value *items = basalt_arena_alloc(arena, value.count * sizeof *items);
    for (size_t i = 0; i < value.count; i++) {
        items[i] = shell_value_copy(arena, value.items[i]);
    }
    value.items = items;
    return value;
}

typedef struct {
    size_t items;
    size_t bytes;
} value_size;

static bool fits(shell_value value, int depth, value_size *size) {
    size->items++;
    if (has_text(value)) size->bytes += value.text.size;
    if (depth > SHELL_MAX_DEPTH || size->items > SHELL_MAX_ITEMS || size->bytes > SHELL_MAX_BYTES)
        return false;
    for (size_t i = 0; has_items(value) && i < value.count; i++) {
        if (!fits(value.items[i], depth + 1, size)) return false;
    }
    return true;
}

basalt_status shell_value_check(shell_value value, basalt_error *err) {
    if (fits(value, 0, &(value_size){0})) return BASALT_OK;
    return basalt_fail(err, BASALT_TOO_LARGE, "a value is limited to %d levels, %d items and %d MiB",
                       SHELL_MAX_DEPTH, SHELL_MAX_ITEMS, SHELL_MAX_MIB);
}

static void inspect_string(basalt_buffer *out, basalt_slice text) {
    basalt_buffer_u8(out, '"');
    for (size_t i = 0; i < text.size; i++) {
        bool opens_interpolation = text.data[i] == '#' && i + 1 < text.size && text.data[i + 1] == '{';
        if (text.data[i] == '"' || opens_interpolation) basalt_buffer_u8(out, '\\');
        basalt_escape(out, basalt_slice_of(text.data + i, 1));
    }
    basalt_buffer_u8(out, '"');
}

static void inspect_items(basalt_buffer *out, shell_value value) {
    bool is_hash = value.type == SHELL_HASH;
    basalt_buffer_u8(out, is_hash ? '{' : '[');
    for (size_t i = 0; i < value.count; i++) {
        if (i > 0) basalt_buffer_format(out, is_hash && i % 2 == 1 ? "=>" : ", ");
        shell_value_inspect(out, value.items[i]);
    }
    basalt_buffer_u8(out, is_hash ? '}' : ']');
}

void shell_value_inspect(basalt_buffer *out, shell_value value) {
    switch (value.type) {
    case SHELL_NIL:
        basalt_buffer_format(out, "nil");
        break;
    case SHELL_BOOLEAN:
        basalt_buffer_format(out, value.boolean ? "true" : "false");
        break;
    case SHELL_INTEGER:
        basalt_buffer_format(out, "%" PRId64, value.integer);
        break;
    case SHELL_FLOAT:
        shell_format_real(out, value.real);
        break;
    case SHELL_STRING:
        inspect_string(out, value.text);
        break;
    case SHELL_TABLE:
        basalt_buffer_format(out, "Hbase::Table - ");
        basalt_buffer_append(out, value.text);
        break;
    case SHELL_ARRAY:
    case SHELL_HASH:
        inspect_items(out, value);
        break;
    }
}

basalt_slice shell_value_text(basalt_arena *arena, shell_value value) {
    if (value.type == SHELL_STRING) return value.text;
    if (value.type == SHELL_NIL) return basalt_slice_of_text("");
    basalt_buffer buffer = {0};
    shell_value_inspect(&buffer, value);
    basalt_slice text = basalt_arena_copy(arena, basalt_buffer_slice(&buffer));
    basalt_buffer_free(&buffer);
    return text;
}
