#include "common/alloc.h"

#include "common/error.h"
#include "common/slice.h"

static void *checked(void *memory) {
    BASALT_ASSERT(memory != NULL && "out of memory");
    return memory;
}

void *basalt_alloc(size_t size) {
    return checked(malloc(size ? size : 1));
}

void *basalt_alloc_zeroed(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *basalt_realloc(void *memory, size_t size) {
    return checked(realloc(memory, size ? size : 1));
}

char *basalt_alloc_text(basalt_slice bytes) {
    uint8_t *text = basalt_alloc(bytes.size + 1);
    *basalt_store_slice(text, bytes) = '\0';
    return (char *)text;
}

void *basalt_grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (needed <= *capacity) return items;
    size_t doubled = *capacity < 4 ? 8 : 2 * *capacity;
    *capacity = needed > doubled ? needed : doubled;
    return checked(reallocarray(items, *capacity, item_size));
}
