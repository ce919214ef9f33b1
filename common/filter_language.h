/* filter_language.h: filters as text, in HBase's filter language and our additions (docs/filters.md). */
#ifndef BASALT_COMMON_FILTER_LANGUAGE_H
#define BASALT_COMMON_FILTER_LANGUAGE_H

#include "common/filter_tree.h"

/* The tree lives in `arena` and keeps no pointer into `text`, which may hold any bytes. A failure's message
 * gives the position, counted in bytes from 1. Its status is BASALT_TOO_LARGE past a limit in filter_tree.h,
 * and otherwise BASALT_INVALID. Empty text is an error. */
basalt_status basalt_filter_parse(basalt_slice text, basalt_arena *arena, const basalt_filter_node **out,
                                  basalt_error *err);

/* The names of the language's filters, in alphabetical order, from index 0. NULL past the last. */
const char *basalt_filter_language_name(size_t index);

#endif
