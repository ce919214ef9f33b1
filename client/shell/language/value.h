/* value.h: the values of the shell's language, which are Ruby's literals plus table handles. */
#ifndef BASALT_SHELL_VALUE_H
#define BASALT_SHELL_VALUE_H

#include "common/arena.h"
#include "common/buffer.h"

/* Bounds on a statement, and on any value that variables build up over several. */
enum {
    SHELL_MAX_DEPTH = 32,
    SHELL_MAX_ITEMS = 1000000,
    SHELL_MAX_HASH_KEYS = 1000,
    SHELL_MAX_MIB = 64,
    SHELL_MAX_BYTES = SHELL_MAX_MIB << 20,
};

typedef enum {
    SHELL_NIL = 0,
    SHELL_BOOLEAN,
    SHELL_INTEGER,
    SHELL_FLOAT,
    SHELL_STRING,
    SHELL_TABLE,
    SHELL_ARRAY,
    SHELL_HASH,
} shell_type;

/* Never changed once made, so values share their parts. Zeroed, it is nil. */
typedef struct shell_value {
    shell_type type;
    union {
        bool boolean;
        int64_t integer;
        double real;
        basalt_slice text; /* A string's bytes, or a table's name. */
        struct {
            const struct shell_value *items; /* In a hash, keys and values alternate. */
            size_t count;
        };
    };
} shell_value;

static inline shell_value shell_boolean(bool boolean) {
    return (shell_value){.type = SHELL_BOOLEAN, .boolean = boolean};
}

static inline shell_value shell_integer(int64_t integer) {
    return (shell_value){.type = SHELL_INTEGER, .integer = integer};
}

static inline shell_value shell_string(basalt_slice text) {
    return (shell_value){.type = SHELL_STRING, .text = text};
}

static inline shell_value shell_array(const shell_value *items, size_t count) {
    return (shell_value){.type = SHELL_ARRAY, .items = items, .count = count};
}

/* With its article, as in "an array". */
const char *shell_type_name(shell_type type);

/* A copy that shares nothing with `value`. */
shell_value shell_value_copy(basalt_arena *arena, shell_value value);

/* Fails if `value` is past one of the bounds above. */
basalt_status shell_value_check(shell_value value, basalt_error *err);

/* Appends `value` as it would be typed. */
void shell_value_inspect(basalt_buffer *out, shell_value value);

/* Like Ruby's to_s: a string is itself, and nil is empty. */
basalt_slice shell_value_text(basalt_arena *arena, shell_value value);

#endif
