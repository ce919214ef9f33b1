#include "server/region/index_entry.h"

#include "common/decoder.h"
#include "server/region/sort_value.h"

size_t index_family_of(const table_schema *schema, const index_schema *index) {
    size_t family = 0;
    basalt_status rc = table_schema_find_family(schema, index->family, &family, NULL);
    BASALT_ASSERT(rc == BASALT_OK);
    return family;
}

bool index_group_size(const index_schema *index, basalt_slice unsalted_key, size_t *size) {
    *size = index->within_bytes;
    if (index->within.size == 0) return unsalted_key.size >= *size;
    if (unsalted_key.size == 0) return false;
    const uint8_t *found =
        memmem(unsalted_key.data, unsalted_key.size, index->within.data, index->within.size);
    if (found != NULL) *size = (size_t)(found - unsalted_key.data) + index->within.size;
    return found != NULL;
}

/* The size of the salt and group with which a row's key, or its entry's, starts. */
static bool head_size(const index_schema *index, uint32_t salt_bytes, basalt_slice key, size_t *size) {
    *size = 0;
    if (key.size < salt_bytes || !index_group_size(index, basalt_slice_skip(key, salt_bytes), size))
        return false;
    *size += salt_bytes;
    return true;
}

basalt_slice index_entry_key(const index_schema *index, uint32_t salt_bytes, basalt_slice row,
                             basalt_slice value, basalt_arena *arena) {
    size_t head;
    if (!head_size(index, salt_bytes, row, &head) || value.size > SORT_VALUE_MAX_BYTES)
        return (basalt_slice){0};
    uint8_t *key = basalt_arena_alloc(arena, row.size + sort_value_max_size(value));
    uint8_t *at = basalt_store_slice(key, basalt_slice_of(row.data, head));
    at = sort_value_store(at, index->type, index->descending, value);
    if (at == NULL) return (basalt_slice){0};
    at = basalt_store_slice(at, basalt_slice_skip(row, head));
    return basalt_slice_of(key, (size_t)(at - key));
}

void index_add_entry(const table_schema *schema, const index_schema *index, basalt_slice row,
                     const stored_cell *put, uint64_t sequence, write_record *record, basalt_arena *arena) {
    basalt_slice key = index_entry_key(index, schema->salt_bytes, row, put->value, arena);
    if (key.size == 0) return;
    /* The put's number goes in the qualifier, which keeps apart the entries that one record has for one key.
     */
    uint8_t *bytes = basalt_arena_alloc(arena, 2 * BASALT_VARINT_MAX_BYTES);
    uint8_t *value = sequence == 0 ? bytes : basalt_store_varint(bytes, sequence);
    uint8_t *end = basalt_store_varint(value, key.size - row.size);
    stored_cell *entry = basalt_arena_alloc(arena, sizeof *entry);
    *entry = (stored_cell){
        .qualifier = {bytes, (size_t)(value - bytes)},
        .value = {value, (size_t)(end - value)},
        .timestamp = put->timestamp,
        .type = BASALT_CELL_PUT,
    };
    write_record_add(record, arena, (write_section){index->id, key, entry, 1});
}

void index_add_entries(const table_schema *schema, write_record *record, basalt_arena *arena) {
    size_t section_count = record->section_count;
    for (const index_schema *index = schema->indexes; index < schema->indexes + schema->index_count;
         index++) {
        uint32_t family_id = schema->families[index_family_of(schema, index)].id;
        for (size_t i = 0; i < section_count; i++) {
            write_section section = record->sections[i];
            for (size_t j = 0; section.store_id == family_id && j < section.cell_count; j++) {
                const stored_cell *cell = &section.cells[j];
                if (cell->type != BASALT_CELL_PUT || !basalt_slice_equal(cell->qualifier, index->qualifier))
                    continue;
                index_add_entry(schema, index, section.row, cell, 0, record, arena);
            }
        }
    }
}

index_entry_facts index_entry_read(const index_schema *index, uint32_t salt_bytes, basalt_slice key,
                                   const stored_cell *entry, basalt_buffer *row) {
    size_t head;
    head_size(index, salt_bytes, key, &head);
    basalt_decoder value = basalt_decoder_of(entry->value);
    basalt_decoder parts = basalt_decoder_of(key);
    basalt_buffer_set(row, basalt_decode_bytes(&parts, head));
    basalt_decode_bytes(&parts, basalt_decode_varint(&value));
    basalt_buffer_append(row, parts.rest);

    basalt_decoder qualifier = basalt_decoder_of(entry->qualifier);
    uint64_t sequence = entry->qualifier.size == 0 ? entry->sequence : basalt_decode_varint(&qualifier);
    return (index_entry_facts){basalt_buffer_slice(row), sequence};
}
