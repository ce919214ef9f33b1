/* sort_value.h: an indexed value in a form that sorts as bytes, and that no other such form starts with. */
#ifndef BASALT_SERVER_REGION_SORT_VALUE_H
#define BASALT_SERVER_REGION_SORT_VALUE_H

#include "server/region/schema.h"

enum {
    SORT_VALUE_MAX_BYTES = 4096 /* A longer value is unreadable. */
};

static inline size_t sort_value_max_size(basalt_slice value) {
    return 2 * value.size + 16;
}

/* Returns the end of what it wrote, or NULL if the value cannot be read as that type. */
uint8_t *sort_value_store(uint8_t *out, index_type type, bool descending, basalt_slice value);

#endif
