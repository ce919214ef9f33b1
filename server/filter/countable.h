/* countable.h: what paging must know of a filter before it counts rows through it. */
#ifndef BASALT_SERVER_FILTER_COUNTABLE_H
#define BASALT_SERVER_FILTER_COUNTABLE_H

#include "common/filter_tree.h"
#include "common/key_range.h"

typedef bool filter_selects_column(const void *context, basalt_slice family, basalt_slice qualifier);

/* Fails with BASALT_INVALID, naming the filter, if any part of `tree` has no stable count or would silently
 * miscount. A tree that passes judges each row alone. `selects` says which columns the query reads. */
basalt_status filter_check_countable(const basalt_filter_node *tree, filter_selects_column *selects,
                                     const void *context, basalt_error *err);

/* A range outside which `tree` surely rejects every row. It may be empty, or unbounded. Its bounds point into
 * `tree` or `arena`. */
basalt_key_range filter_row_bounds(const basalt_filter_node *tree, basalt_arena *arena);

#endif
