/* index_entry.h: the entries of secondary indexes.
 *
 * Each put to an indexed column adds an entry, blindly, whose key sorts as the index does:
 *
 *   salt | group | the value, in a form that sorts as bytes | the rest of the row key
 *
 * An entry only says that the row once had that value, so a reader checks it against the row. Rows with no
 * readable value have no entry. */
#ifndef BASALT_SERVER_REGION_INDEX_ENTRY_H
#define BASALT_SERVER_REGION_INDEX_ENTRY_H

#include "common/buffer.h"
#include "server/region/record.h"
#include "server/region/schema.h"

/* The place in the schema of the indexed family. */
size_t index_family_of(const table_schema *schema, const index_schema *index);

/* The size of the group with which a key starts, once its salt is off. False if it is in no group. */
bool index_group_size(const index_schema *index, basalt_slice unsalted_key, size_t *size);

/* The key of a row's entry for this value, in `arena`. Empty if there is none to make. */
basalt_slice index_entry_key(const index_schema *index, uint32_t salt_bytes, basalt_slice row,
                             basalt_slice value, basalt_arena *arena);

/* Adds the entry for a put. `sequence` is the put's, or 0 if the record holds the put too. */
void index_add_entry(const table_schema *schema, const index_schema *index, basalt_slice row,
                     const stored_cell *put, uint64_t sequence, write_record *record, basalt_arena *arena);

/* Adds the entries for all of a record's puts. */
void index_add_entries(const table_schema *schema, write_record *record, basalt_arena *arena);

typedef struct {
    basalt_slice row;
    uint64_t sequence; /* Of the put. */
} index_entry_facts;

/* The row is put together in `row`. */
index_entry_facts index_entry_read(const index_schema *index, uint32_t salt_bytes, basalt_slice key,
                                   const stored_cell *entry, basalt_buffer *row);

#endif
