/* page_family.h: the virtual family `.page`, whose columns are a page's options in a stock client's request,
 * and its summary in the answer. */
#ifndef BASALT_SERVER_RPC_PAGE_FAMILY_H
#define BASALT_SERVER_RPC_PAGE_FAMILY_H

#include "server/rpc/page_call.h"

#define PAGE_FAMILY ".page"

bool page_family_is_named(Pb__Column *const *columns, size_t count);

/* Takes the options out of the columns of `q`, and gives the request that they make, which borrows `q`. */
basalt_status page_family_take_options(query *q, basalt_arena *arena, page_request *out, basalt_error *err);

/* Appends the summary to the call's cells, as cells of `row`, and returns their number, which is never 0. */
uint32_t page_family_append_summary(rpc_call *call, basalt_slice row, const page_request *request,
                                    const page_answer *answer);

/* Answers a Get that names the family with a page of the row's columns, as rows_get() answers any other. */
basalt_status page_family_get(rpc_call *call, const Pb__RegionSpecifier *region_name, const Pb__Get *get,
                              bool in_block, Pb__Result **out, basalt_error *err);

#endif
