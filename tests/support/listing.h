/* listing.h: all that a page's query holds, in its order, worked out from plain scans and one sort. */
#ifndef BASALT_TESTS_SUPPORT_LISTING_H
#define BASALT_TESTS_SUPPORT_LISTING_H

#include "tests/support/paging_fixture.h"

/* A row, or a column of a wide row. */
typedef struct {
    basalt_slice key; /* A column's is family:qualifier. */
    basalt_slice cells;
    uint32_t cell_count;
    bool has_value; /* One that the index can read. */
    basalt_slice value;
    double number;
} listed;

typedef struct {
    listed *items;
    size_t count;
    bool is_of_columns;
    bool reversed;
    uint32_t salt_bytes;
    index_type type;
    bool descending;
} listing;

/* Looks only at the request's query, prefix, order and row. The listing lives in `arena`. */
listing listing_of(paging_fixture *f, const page_request *request, basalt_arena *arena);

/* How many items come before `item`, which need not be among them. One equal to it counts if `or_equal`. */
size_t listing_rank(const listing *all, const listed *item, bool or_equal);

bool listings_agree(const listing *a, const listing *b);

/* NULL if the page is right to show `count` items from `offset`; otherwise what is wrong, in `arena`. */
const char *listing_check(const listing *all, const page_request *request, size_t offset, size_t count,
                          const fetched_page *page, basalt_arena *arena);

#endif
