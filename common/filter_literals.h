/* filter_literals.h: numbers and comparators as the filter language writes them. */
#ifndef BASALT_COMMON_FILTER_LITERALS_H
#define BASALT_COMMON_FILTER_LITERALS_H

#include "common/filter_tree.h"

/* Decimal digits, after an optional minus sign. */
bool basalt_filter_parse_integer(basalt_slice text, int64_t *out);

/* The same with an optional fraction and exponent, whatever the locale. */
bool basalt_filter_parse_float(basalt_slice text, float *out);

/* "type:operand". The comparator points into `text` and `arena`. */
basalt_status basalt_filter_parse_comparator(basalt_slice text, basalt_arena *arena, basalt_comparator *out,
                                             basalt_error *err);

#endif
