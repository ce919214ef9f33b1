/* paging_attributes.h: the table attributes COUNT.name and INDEX.name, and the derived INDEX_STATE.name. */
#ifndef BASALT_SERVER_CATALOG_PAGING_ATTRIBUTES_H
#define BASALT_SERVER_CATALOG_PAGING_ATTRIBUTES_H

#include "server/catalog/table.h"

enum {
    TABLE_MAX_INDEXES = 16,
    TABLE_MAX_KEPT_COUNTS = 16,
    PAGING_NAME_MAX_BYTES = 64, /* Of an index or a kept count. */
};

/* Gives `draft` its kept counts and its indexes, in order of name, and those with no id yet. They live in
 * `arena` and borrow from `table`, which must be in order. */
basalt_status paging_attributes_parse(const table_descriptor *table, basalt_arena *arena, table_schema *draft,
                                      basalt_error *err);

/* Checks the filters of the kept counts that paging_attributes_parse() gave `draft`. */
basalt_status paging_attributes_check_counts(const table_descriptor *table, const table_schema *draft,
                                             basalt_arena *arena, basalt_error *err);

/* The id under which `old` holds the entries that this index of `schema` needs, or 0. `old` may be NULL. */
uint32_t paging_attributes_find_index(const table_schema *old, const table_schema *schema,
                                      const index_schema *index);

/* A caller's attributes as they are to be stored. The keys and values are still borrowed. */
attribute_list paging_attributes_accept(basalt_arena *arena, attribute_list given);

/* The table's attributes as callers see them: the stored ones, then the state of each index. */
attribute_list paging_attributes_show(basalt_arena *arena, const catalog_table *table, uint64_t read_point);

#endif
