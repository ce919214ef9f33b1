/* model.h: HBase's rules for versions, deletes and TTL, with Basalt's for stamps, written as plainly as can
 * be and sharing no code with the engine. It models one family of one row. */
#ifndef BASALT_TESTS_SUPPORT_MODEL_H
#define BASALT_TESTS_SUPPORT_MODEL_H

#include "server/region/query.h"
#include "server/region/schema.h"

typedef struct {
    basalt_cell cell; /* Borrows its bytes. */
    uint64_t write;   /* The number of the change that it came in. */
    bool stamped;
    bool flushed;
} model_cell;

/* In HBase's order. Zeroed, it is empty; free() its items. */
typedef struct {
    model_cell *items;
    size_t count;
    size_t capacity;
} model_cells;

/* It replaces a cell with the same key from the same change. */
void model_add(model_cells *cells, model_cell added);

typedef struct {
    const family_schema *family;
    int64_t now_ms;
    time_range time;
    uint32_t max_versions;
    bool raw;
} model_view;

/* What a read is given before any filter. */
model_cells model_read(const model_cells *stored, model_view view);

void model_flush(model_cells *stored, const family_schema *family, int64_t now_ms);

/* `earliest_put` is the least timestamp of a flushed put in the family, in any row of the region. */
void model_compact_major(model_cells *stored, const family_schema *family, int64_t now_ms,
                         int64_t earliest_put);

#endif
