/* walker.h: reads what a shape counts from a region's instant: its rows, or its index entries checked against
 * their rows. Counting and listing both go through here, so they cannot disagree. One thread at a time. */
#ifndef BASALT_SERVER_PAGING_WALKER_H
#define BASALT_SERVER_PAGING_WALKER_H

#include "server/paging/effort.h"
#include "server/paging/shape.h"
#include "server/region/row_reader.h"

typedef struct {
    const shape *shape;
    effort *effort;
    query row_query;
    query value_query;
    column_selection value_column;

    table_schema *schema; /* For which the readers are open, or NULL. */
    const index_schema *index;
    basalt_arena arena;
    row_reader rows;
    row_reader values; /* Of the indexed column. */
    read_context entry_context;
    source_set entries;

    region *region; /* With the instant, while attached. */
    instant at;
    basalt_arena cursor_arena;
    wasted_steps wasted; /* On stale entries. */

    basalt_key_range range;
    bool is_on_entry;
    row_survey next_value; /* A scan reads the indexed column in step with the rows. */
    bool has_next_value;
    basalt_buffer cells;
    basalt_buffer value_cells;
    basalt_buffer entry_row;
    basalt_arena key_arena;
} walker;

/* What was found of one stored row or entry. Its slices last until the walker's next call. */
typedef struct {
    row_survey survey;
    basalt_slice key; /* In the shape's order. Empty for a row that has no index entry now. */
    basalt_slice row;
} sighting;

/* Borrows its arguments. */
void walker_init(walker *w, const shape *counted, bool reversed, effort *work);
void walker_free(walker *w);

/* Reads `at` from now on, holding a reference to its view. Costs nothing if it does already. */
basalt_status walker_attach(walker *w, region *r, const instant *at, basalt_error *err);

/* Looks one row up. */
basalt_status walker_probe(walker *w, basalt_slice row, sighting *out, basalt_error *err);

/* Scans the stored rows of a borrowed range, whatever the shape. */
void walker_seek_rows(walker *w, basalt_key_range range);
basalt_status walker_next_row(walker *w, sighting *out, basalt_error *err);

/* Scans the stored keys of the shape's own order. An index entry is then only seen to exist, until it is
 * checked. */
void walker_seek(walker *w, basalt_key_range range);
basalt_status walker_next(walker *w, sighting *out, basalt_error *err);
basalt_status walker_check_entry(walker *w, sighting *entry, basalt_error *err);

/* Calls `visit` with the entry key of each stored version of a row's indexed column, seen or not. */
basalt_status walker_visit_versions(walker *w, basalt_slice row,
                                    void (*visit)(void *context, basalt_slice key), void *context,
                                    basalt_error *err);

/* Grows with the blocks and cells gone through, to tell wide rows from small. */
uint64_t walker_mileage(const walker *w);

#endif
