/* What makes a change unfit to be written, whatever the row holds. */
#include <inttypes.h>

#include "common/cell.h"
#include "common/decoder.h"
#include "common/escape.h"
#include "server/region/write_plan.h"

enum {
    ACL_TAG = 1,
    VISIBILITY_TAG = 2,
    STRING_VISIBILITY_TAG = 7,
    TTL_TAG_ROOM_BYTES = 11,
};

static basalt_status check_tags(basalt_slice tags, basalt_error *err) {
    if (tags.size > BASALT_TAGS_MAX_BYTES - TTL_TAG_ROOM_BYTES) {
        return basalt_fail(err, BASALT_INVALID, "a cell's tags are over the limit of %d bytes",
                           BASALT_TAGS_MAX_BYTES - TTL_TAG_ROOM_BYTES);
    }
    for (basalt_decoder in = basalt_decoder_of(tags); in.rest.size > 0;) {
        basalt_slice tag = basalt_decode_bytes(&in, basalt_decode_be16(&in));
        if (tag.size == 0)
            return basalt_fail(err, BASALT_INVALID, "cell has a tag that is empty or cut short");
        if (tag.data[0] == ACL_TAG || tag.data[0] == VISIBILITY_TAG || tag.data[0] == STRING_VISIBILITY_TAG) {
            return basalt_fail(err, BASALT_UNSUPPORTED, "cell ACLs and visibility labels are not supported");
        }
    }
    return BASALT_OK;
}

static bool is_marker_type(basalt_cell_type type) {
    return type == BASALT_CELL_DELETE_VERSION || type == BASALT_CELL_DELETE_COLUMN ||
           type == BASALT_CELL_DELETE_FAMILY_VERSION || type == BASALT_CELL_DELETE_FAMILY;
}

static basalt_status check_timestamp(int64_t timestamp, basalt_error *err) {
    return timestamp >= 0 ? BASALT_OK
                          : basalt_fail(err, BASALT_INVALID, "timestamp %" PRId64 " is negative", timestamp);
}

static basalt_status check_cell(uint64_t max_bytes, mutation_kind kind, const basalt_cell *cell, size_t size,
                                basalt_error *err) {
    bool takes_markers = kind == MUTATION_DELETE || kind == MUTATION_PUT;
    if (is_marker_type(cell->type) ? !takes_markers
                                   : (cell->type != BASALT_CELL_PUT || kind == MUTATION_DELETE)) {
        return basalt_fail(err, BASALT_INVALID, "cell type %d does not belong in this mutation",
                           (int)cell->type);
    }
    if (size > max_bytes) {
        return basalt_fail(err, BASALT_INVALID, "Cell with size %zu exceeds limit of %" PRIu64 " bytes", size,
                           max_bytes);
    }
    if (kind == MUTATION_INCREMENT && cell->value.size != sizeof(int64_t)) {
        return basalt_fail(err, BASALT_INVALID, "an increment's amount is %zu bytes wide, not 8",
                           cell->value.size);
    }
    if (cell->has_ttl && cell->ttl_ms < 0)
        return basalt_fail(err, BASALT_INVALID, "TTL %" PRId64 " is negative", cell->ttl_ms);
    basalt_status rc = check_timestamp(cell->timestamp, err);
    return rc == BASALT_OK && cell->tags.size > 0 ? check_tags(cell->tags, err) : rc;
}

uint64_t write_plan_max_cell_bytes(const region *r, const table_schema *schema) {
    return schema->max_cell_bytes > 0 ? schema->max_cell_bytes : r->engine->options.max_cell_bytes;
}

static basalt_status check_mutation(const region *r, const table_schema *schema, basalt_slice row,
                                    const mutation *m, basalt_error *err) {
    if (m->cell_count == 0) {
        if (m->kind == MUTATION_DELETE) return check_timestamp(m->timestamp, err);
        return basalt_fail(err, BASALT_INVALID, "mutation of row \"%s\" has no columns",
                           basalt_show(row).text);
    }
    uint64_t max_bytes = write_plan_max_cell_bytes(r, schema);
    for (const basalt_cell *cell = m->cells; cell < m->cells + m->cell_count; cell++) {
        size_t family;
        size_t size = basalt_cell_size(cell) - cell->row.size + row.size;
        basalt_status rc = table_schema_find_family(schema, cell->family, &family, err);
        if (rc == BASALT_OK) rc = check_cell(max_bytes, m->kind, cell, size, err);
        if (rc != BASALT_OK) return rc;
    }
    return BASALT_OK;
}

basalt_status write_plan_check(const region *r, const table_schema *schema, const row_change *change,
                               basalt_error *err) {
    if (schema->read_only)
        return basalt_fail(err, BASALT_INVALID, "table \"%s\" is read only", schema->table_name);
    basalt_status rc = region_check_row(r, change->row, err);
    for (size_t i = 0; i < change->mutation_count && rc == BASALT_OK; i++) {
        rc = check_mutation(r, schema, change->row, &change->mutations[i], err);
    }
    return rc;
}

size_t write_plan_size(const row_change *change) {
    size_t bytes = BASALT_CELL_OVERHEAD_BYTES + change->row.size;
    for (const mutation *m = change->mutations; m < change->mutations + change->mutation_count; m++) {
        for (size_t i = 0; i < m->cell_count; i++) {
            bytes += basalt_cell_size(&m->cells[i]);
        }
    }
    return bytes;
}
