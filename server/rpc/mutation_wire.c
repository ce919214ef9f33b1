#include "server/rpc/mutation_wire.h"

#include "common/cell.h"
#include "common/escape.h"
#include "common/filter_wire.h"
#include "server/rpc/query_wire.h"

static const basalt_cell_type MARKER_TYPES[] = {
    [PB__QUALIFIER_VALUE__DELETE_TYPE__ONE_VERSION] = BASALT_CELL_DELETE_VERSION,
    [PB__QUALIFIER_VALUE__DELETE_TYPE__MULTIPLE_VERSIONS] = BASALT_CELL_DELETE_COLUMN,
    [PB__QUALIFIER_VALUE__DELETE_TYPE__FAMILY] = BASALT_CELL_DELETE_FAMILY,
    [PB__QUALIFIER_VALUE__DELETE_TYPE__FAMILY_VERSION] = BASALT_CELL_DELETE_FAMILY_VERSION,
};

basalt_status mutation_locate(rpc_call *call, const Pb__Mutation *message, size_t *offset,
                              located_mutation *out, basalt_error *err) {
    *out = (located_mutation){message, basalt_slice_of_bytes(message->row), *offset};
    basalt_slice block = basalt_slice_skip(call->request_cells, *offset);
    for (int32_t i = 0; i < message->cell_count; i++) {
        if (block.size == 0) {
            return basalt_fail(err, BASALT_INVALID,
                               "a mutation counts %d cells, but the cell block has only %d left",
                               message->cell_count, i);
        }
        basalt_cell cell;
        basalt_status rc = basalt_cell_decode(&block, &cell, err);
        if (rc != BASALT_OK) return rc;
        if (i == 0 && !message->has_row) out->row = basalt_arena_copy(&call->arena, cell.row);
    }
    *offset = call->request_cells.size - block.size;
    return BASALT_OK;
}

static basalt_status read_block_cells(const rpc_call *call, const located_mutation *located,
                                      basalt_cell *cells, basalt_error *err) {
    basalt_slice block = basalt_slice_skip(call->request_cells, located->cells_offset);
    for (int32_t i = 0; i < located->message->cell_count; i++) {
        basalt_status rc = basalt_cell_decode(&block, &cells[i], err);
        if (rc != BASALT_OK) return rc;
        if (!basalt_slice_equal(cells[i].row, located->row)) {
            return basalt_fail(err, BASALT_INVALID, "a mutation of row \"%s\" has a cell of row \"%s\"",
                               basalt_show(located->row).text, basalt_show(cells[i].row).text);
        }
    }
    return BASALT_OK;
}

static basalt_status read_inline_cell(const mutation *whole, basalt_slice family,
                                      const Pb__QualifierValue *entry, basalt_cell *cell, basalt_error *err) {
    int64_t default_timestamp = whole->kind == MUTATION_PUT ? whole->timestamp : BASALT_NOW;
    *cell = (basalt_cell){
        .family = family,
        .qualifier = basalt_slice_of_bytes(entry->qualifier),
        .timestamp = entry->has_timestamp ? (int64_t)entry->timestamp : default_timestamp,
        .type = BASALT_CELL_PUT,
        .tags = basalt_slice_of_bytes(entry->tags),
    };
    bool is_marker =
        whole->kind == MUTATION_DELETE || (whole->kind == MUTATION_PUT && entry->has_delete_type);
    if (!is_marker) {
        cell->value = basalt_slice_of_bytes(entry->value);
        return entry->has_value ? BASALT_OK : rpc_missing(err, "value for one of its columns");
    }
    if ((size_t)entry->delete_type >= BASALT_COUNT_OF(MARKER_TYPES)) {
        return basalt_fail(err, BASALT_INVALID, "unknown delete type %d", (int)entry->delete_type);
    }
    cell->type = MARKER_TYPES[entry->delete_type];
    if (cell->type == BASALT_CELL_DELETE_FAMILY || cell->type == BASALT_CELL_DELETE_FAMILY_VERSION) {
        cell->qualifier = (basalt_slice){0};
    }
    return BASALT_OK;
}

static basalt_status read_inline_cells(const Pb__Mutation *message, const mutation *whole, basalt_cell *cells,
                                       basalt_error *err) {
    basalt_status rc = BASALT_OK;
    for (size_t i = 0; i < message->n_columns; i++) {
        const Pb__ColumnValue *column = message->columns[i];
        for (size_t j = 0; j < column->n_values && rc == BASALT_OK; j++) {
            rc = read_inline_cell(whole, basalt_slice_of_bytes(column->family), column->values[j], cells++,
                                  err);
        }
    }
    return rc;
}

static size_t count_cells(const Pb__Mutation *message) {
    if (message->cell_count > 0) return (size_t)message->cell_count;
    size_t count = 0;
    for (size_t i = 0; i < message->n_columns; i++) {
        count += message->columns[i]->n_values;
    }
    return count;
}

/* A cell with a TTL of its own keeps the shorter, as it would under HBase's two tags. */
static basalt_status settle_ttl(basalt_cell *cell, const operation_attributes *attributes,
                                basalt_arena *arena, basalt_error *err) {
    basalt_status rc = basalt_cell_extract_ttl(cell, arena, err);
    if (!attributes->has_ttl || cell->type != BASALT_CELL_PUT) return rc;
    if (!cell->has_ttl || attributes->ttl_ms < cell->ttl_ms) cell->ttl_ms = attributes->ttl_ms;
    cell->has_ttl = true;
    return rc;
}

static basalt_status check_enums(const Pb__Mutation *message, basalt_error *err) {
    if (!message->has_type) return rpc_missing(err, "type of mutation");
    if ((unsigned)message->type > MUTATION_DELETE) {
        return basalt_fail(err, BASALT_INVALID, "unknown mutation type %d", (int)message->type);
    }
    if (message->durability <= BASALT_FSYNC_WAL) return BASALT_OK;
    return basalt_fail(err, BASALT_INVALID, "unknown durability %u", message->durability);
}

basalt_status mutation_of(rpc_call *call, const located_mutation *located, mutation *out, basalt_error *err) {
    const Pb__Mutation *message = located->message;
    operation_attributes attributes;
    basalt_status rc = check_enums(message, err);
    if (rc == BASALT_OK)
        rc = operation_attributes_of(message->attributes, message->n_attributes, &attributes, err);
    if (rc != BASALT_OK) return rc;

    size_t count = count_cells(message);
    basalt_cell *cells = basalt_arena_alloc(&call->scratch, count * sizeof *cells);
    *out = (mutation){
        .kind = (mutation_kind)message->type,
        .cells = cells,
        .cell_count = count,
        .timestamp = message->has_timestamp ? (int64_t)message->timestamp : BASALT_NOW,
        .durability = (basalt_durability)message->durability,
        .returns_cells = attributes.returns_cells,
    };
    rc = time_range_of(message->time_range, &out->time, err);
    if (rc != BASALT_OK) return rc;
    rc = message->cell_count > 0 ? read_block_cells(call, located, cells, err)
                                 : read_inline_cells(message, out, cells, err);
    for (size_t i = 0; i < count && rc == BASALT_OK; i++) {
        rc = settle_ttl(&cells[i], &attributes, &call->scratch, err);
    }
    return rc;
}

basalt_status condition_of(rpc_call *call, const Pb__Condition *message, condition *out, basalt_error *err) {
    *out = (condition){
        .family = basalt_slice_of_bytes(message->family),
        .qualifier = basalt_slice_of_bytes(message->qualifier),
        .op = (basalt_compare_op)message->compare_op,
    };
    basalt_status rc = time_range_of(message->time_range, &out->time, err);
    if (rc != BASALT_OK) return rc;
    if (message->has_filter) {
        return basalt_filter_decode(basalt_slice_of_bytes(message->filter), &call->scratch, &out->filter,
                                    err);
    }
    if (message->compare_op > BASALT_NO_OP) {
        return basalt_fail(err, BASALT_INVALID, "unknown comparison %u in a condition", message->compare_op);
    }
    if (!message->has_comparator) return rpc_missing(err, "comparator or filter in its condition");
    basalt_comparator *comparator = basalt_arena_alloc(&call->scratch, sizeof *comparator);
    out->comparator = comparator;
    return basalt_comparator_decode(basalt_slice_of_bytes(message->comparator), &call->scratch, comparator,
                                    err);
}
