/* column_walk.h: goes through the columns that a query returns from one row, at one instant. */
#ifndef BASALT_SERVER_PAGING_COLUMN_WALK_H
#define BASALT_SERVER_PAGING_COLUMN_WALK_H

#include "server/paging/page_query.h"
#include "server/region/view.h"

typedef struct {
    const page_query *query;
    instant at;
    uint64_t steps_left;
} column_walk;

/* A place among the columns: before one, by the family's place in the schema. */
typedef struct {
    size_t family;
    basalt_slice qualifier;
} column_place;

int column_place_compare(column_place a, column_place b);

/* Given each cell in turn, with its encoded form; `starts_column` is set on a column's newest version. The
 * slices are borrowed. Returns whether to go on. */
typedef bool (*column_visitor)(void *context, column_place column, bool starts_column, basalt_slice encoded);

/* Visits the cells from `from` on. That is a seek, unless a filter, offset or limit needs the row from its
 * start. */
basalt_status column_walk_visit(column_walk *walk, column_place from, column_visitor visit, void *context,
                                basalt_error *err);

/* Moves `place` back over `count` stored columns, live or not, or else to the row's start. */
basalt_status column_walk_back_up(column_walk *walk, column_place *place, size_t count, basalt_arena *arena,
                                  basalt_error *err);

#endif
