/* column_page.h: pages of one wide row's columns. It keeps no census: a total costs one pass over the row. */
#ifndef BASALT_SERVER_PAGING_COLUMN_PAGE_H
#define BASALT_SERVER_PAGING_COLUMN_PAGE_H

#include "server/paging/page_query.h"

basalt_status column_page_fetch(const page_query *q, basalt_arena *arena, basalt_buffer *cells,
                                page_answer *out, basalt_error *err);

#endif
