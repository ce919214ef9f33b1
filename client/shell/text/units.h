/* units.h: the times and sizes of a schema, as people write them: "1 DAY 2 HOURS", "64KB". */
#ifndef BASALT_SHELL_UNITS_H
#define BASALT_SHELL_UNITS_H

#include "common/buffer.h"

typedef struct shell_units shell_units;
extern const shell_units shell_seconds, shell_bytes;

/* Appends "93600 SECONDS (1 DAY 2 HOURS)", "FOREVER", "65536 B (64KB)" or the like. */
void shell_format_amount(basalt_buffer *out, const shell_units *units, int64_t amount);

/* Reads that form, either half of it, or a bare number. */
bool shell_read_amount(const char *text, const shell_units *units, int64_t *amount);

#endif
