#include "client/shell/text/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    int64_t size;
} unit;

struct shell_units {
    unit units[5]; /* The largest first, down to a size of 1. */
    size_t count;
    char optional_ending; /* Of a unit's name. */
    bool is_time;
};

const shell_units shell_seconds = {
    {{"DAY", 86400}, {"HOUR", 3600}, {"MINUTE", 60}, {"SECOND", 1}}, 4, 'S', true};
const shell_units shell_bytes = {
    {{"T", INT64_C(1) << 40}, {"G", 1 << 30}, {"M", 1 << 20}, {"K", 1 << 10}, {"", 1}}, 5, 'B', false};

static void format_term(basalt_buffer *out, const shell_units *units, int64_t count, const char *name) {
    if (units->is_time) {
        basalt_buffer_format(out, "%" PRId64 " %s%s", count, name, count == 1 ? "" : "S");
    } else {
        basalt_buffer_format(out, "%" PRId64 "%sB", count, name);
    }
}

void shell_format_amount(basalt_buffer *out, const shell_units *units, int64_t amount) {
    if (units->is_time && amount == INT32_MAX) {
        basalt_buffer_format(out, "FOREVER");
        return;
    }
    format_term(out, units, amount, units->is_time ? "SECOND" : " ");
    if (amount < units->units[units->count - 2].size) return;
    const char *separator = " (";
    for (const unit *u = units->units; amount > 0; amount %= u->size, u++) {
        if (amount < u->size) continue;
        basalt_buffer_format(out, "%s", separator);
        format_term(out, units, amount / u->size, u->name);
        separator = " ";
    }
    basalt_buffer_u8(out, ')');
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " ");
}

/* The size of the unit named at *text. With no name there, that is the smallest. */
static int64_t take_unit(const char **text, const shell_units *units) {
    for (size_t i = 0; i < units->count; i++) {
        size_t size = strlen(units->units[i].name);
        if (strncasecmp(*text, units->units[i].name, size) != 0) continue;
        *text += size + (toupper((uint8_t)(*text)[size]) == units->optional_ending);
        return units->units[i].size;
    }
    return 1;
}

/* Adds up numbers with ever smaller units. Returns what follows them, or NULL if there is no such sum. */
static const char *read_sum(const char *text, const shell_units *units, int64_t *sum) {
    int64_t last_size = INT64_MAX;
    *sum = 0;
    for (text = skip_spaces(text); isdigit((uint8_t)*text); text = skip_spaces(text)) {
        char *end;
        errno = 0;
        int64_t term = strtoll(text, &end, 10);
        text = skip_spaces(end);
        int64_t size = take_unit(&text, units);
        if (errno != 0 || size >= last_size) return NULL;
        if (__builtin_mul_overflow(term, size, &term) || __builtin_add_overflow(*sum, term, sum)) return NULL;
        last_size = size;
    }
    return last_size == INT64_MAX ? NULL : text;
}

bool shell_read_amount(const char *text, const shell_units *units, int64_t *amount) {
    if (units->is_time && strcasecmp(text, "FOREVER") == 0) {
        *amount = INT32_MAX;
        return true;
    }
    text = read_sum(text, units, amount);
    if (text == NULL || *text != '(') return text != NULL && *text == '\0';
    int64_t restated;
    text = read_sum(text + 1, units, &restated);
    return text != NULL && strcmp(text, ")") == 0 && restated == *amount;
}
