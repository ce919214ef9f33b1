/* record.h: one atomic write to a region, and its form in the log. */
#ifndef BASALT_SERVER_REGION_RECORD_H
#define BASALT_SERVER_REGION_RECORD_H

#include "common/arena.h"
#include "server/region/nonces.h"
#include "server/storage/cursor.h"

/* Cells for one row of one store, in order and distinct. Their sequence numbers are set when they are
 * applied. */
typedef struct {
    uint32_t store_id;
    basalt_slice row;
    stored_cell *cells;
    size_t cell_count;
} write_section;

typedef struct {
    uint64_t region_id;
    int64_t stamp_ms;
    nonce_key nonce;
    write_section *sections;
    size_t section_count;
    size_t section_capacity;
} write_record;

void write_record_add(write_record *record, basalt_arena *arena, write_section section);
basalt_slice write_record_encode(const write_record *record, basalt_arena *arena);

/* False if the bytes are not a record. The cells borrow from them. */
bool write_record_decode(basalt_slice bytes, basalt_arena *arena, write_record *record);

#endif
