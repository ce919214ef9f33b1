/* table_pattern.h: the regular expression by which a client lists tables. One thread at a time. */
#ifndef BASALT_SERVER_RPC_TABLE_PATTERN_H
#define BASALT_SERVER_RPC_TABLE_PATTERN_H

#include "server/catalog/table.h"

typedef struct table_pattern table_pattern;

basalt_status table_pattern_new(basalt_slice source, table_pattern **out, basalt_error *err);
void table_pattern_free(table_pattern *pattern);

/* The whole name must match, with or without "default:". BASALT_TOO_LARGE if the pattern runs away. */
basalt_status table_pattern_match(table_pattern *pattern, const catalog_table *table, bool *matches,
                                  basalt_error *err);

#endif
