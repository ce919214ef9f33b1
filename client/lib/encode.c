#include "client/lib/encode.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/lib/connection.h"
#include "common/cell.h"
#include "common/filter_language.h"
#include "common/filter_wire.h"

enum {
    OWN_ATTRIBUTES_MAX = 2, /* How many we may add to the caller's. */
    TTL_TAG_BYTES = 11,
};

static basalt_status check_row(basalt_slice row, basalt_error *err) {
    if (row.size == 0) return basalt_fail(err, BASALT_INVALID, "row key is empty");
    if (row.size <= BASALT_ROW_MAX_BYTES) return BASALT_OK;
    return basalt_fail(err, BASALT_TOO_LARGE, "row key of %zu bytes is over the limit of %d", row.size,
                       BASALT_ROW_MAX_BYTES);
}

/* HBase reads these numbers as signed. */
static uint32_t clamp(uint32_t number) {
    return number < INT32_MAX ? number : INT32_MAX;
}

static basalt_status encode_time_range(basalt_arena *arena, basalt_time_range range, Pb__TimeRange **out,
                                       basalt_error *err) {
    if (!range.set) return BASALT_OK;
    if (range.from < 0 || range.to < range.from) {
        return basalt_fail(err, BASALT_INVALID,
                           "time range [%" PRId64 ", %" PRId64 ") is negative or backward", range.from,
                           range.to);
    }
    *out = basalt_message_new(arena, &pb__time_range__descriptor);
    BASALT_SET(*out, from, (uint64_t)range.from);
    BASALT_SET(*out, to, (uint64_t)range.to);
    return BASALT_OK;
}

static ProtobufCBinaryData move_to_arena(basalt_arena *arena, basalt_buffer *buffer) {
    ProtobufCBinaryData bytes = basalt_bytes_copy(arena, basalt_buffer_slice(buffer));
    basalt_buffer_free(buffer);
    return bytes;
}

static basalt_status encode_filter(basalt_arena *arena, basalt_slice text, ProtobufCBinaryData *out,
                                   basalt_error *err) {
    const basalt_filter_node *tree;
    basalt_status rc = basalt_filter_parse(text, arena, &tree, err);
    if (rc != BASALT_OK) return rc;
    basalt_buffer message = {0};
    basalt_filter_encode(tree, &message);
    *out = move_to_arena(arena, &message);
    return BASALT_OK;
}

static Pb__NameBytesPair *new_attribute(basalt_arena *arena, basalt_slice name, basalt_slice value) {
    Pb__NameBytesPair *pair = basalt_message_new(arena, &pb__name_bytes_pair__descriptor);
    pair->name = basalt_bytes_copy(arena, name);
    BASALT_SET(pair, value, basalt_bytes_copy(arena, value));
    return pair;
}

static Pb__NameBytesPair *new_flag(basalt_arena *arena, const char *name, bool value) {
    uint8_t byte = value ? 0xFF : 0;
    return new_attribute(arena, basalt_text(name), basalt_slice_of(&byte, 1));
}

static Pb__NameBytesPair **encode_attributes(basalt_arena *arena, const basalt_attribute *attributes,
                                             size_t count) {
    Pb__NameBytesPair **pairs = basalt_arena_alloc(arena, (count + OWN_ATTRIBUTES_MAX) * sizeof *pairs);
    for (size_t i = 0; i < count; i++) {
        pairs[i] = new_attribute(arena, attributes[i].name, attributes[i].value);
    }
    return pairs;
}

static int compare_columns(const void *left, const void *right) {
    const basalt_column *a = left;
    const basalt_column *b = right;
    int order = basalt_slice_compare(a->family, b->family);
    return order != 0 ? order : b->whole_family - a->whole_family;
}

/* `columns` are of one family, with a wish for all of it first. */
static Pb__Column *encode_family(basalt_arena *arena, const basalt_column *columns, size_t count) {
    Pb__Column *family = basalt_message_new(arena, &pb__column__descriptor);
    BASALT_SET(family, family, basalt_bytes_copy(arena, columns[0].family));
    if (columns[0].whole_family) return family;
    family->n_qualifiers = count;
    family->qualifiers = basalt_arena_alloc(arena, count * sizeof *family->qualifiers);
    for (size_t i = 0; i < count; i++) {
        family->qualifiers[i] = basalt_bytes_copy(arena, columns[i].qualifier);
    }
    return family;
}

static void encode_columns(basalt_arena *arena, const basalt_selection *select, Pb__Get *get) {
    size_t count = select->column_count;
    if (count == 0) return;
    basalt_column *columns = basalt_arena_alloc(arena, count * sizeof *columns);
    memcpy(columns, select->columns, count * sizeof *columns);
    qsort(columns, count, sizeof *columns, compare_columns);
    get->columns = basalt_arena_alloc(arena, count * sizeof *get->columns);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && basalt_slice_equal(columns[end].family, columns[first].family)) {
            end++;
        }
        get->columns[get->n_columns++] = encode_family(arena, &columns[first], end - first);
    }
}

static basalt_status encode_time_ranges(basalt_arena *arena, const basalt_selection *select, Pb__Get *get,
                                        basalt_error *err) {
    basalt_status rc = encode_time_range(arena, select->time_range, &get->time_range, err);
    get->n_family_time_ranges = select->family_time_range_count;
    get->family_time_ranges =
        basalt_messages_new(arena, &pb__family_time_range__descriptor, get->n_family_time_ranges);
    for (size_t i = 0; rc == BASALT_OK && i < get->n_family_time_ranges; i++) {
        const basalt_family_time_range *given = &select->family_time_ranges[i];
        basalt_time_range range = given->range.set ? given->range : (basalt_time_range){true, 0, INT64_MAX};
        BASALT_SET(get->family_time_ranges[i], family, basalt_bytes_copy(arena, given->family));
        rc = encode_time_range(arena, range, &get->family_time_ranges[i]->time_range, err);
    }
    return rc;
}

static basalt_status encode_selection(basalt_arena *arena, const basalt_selection *select, Pb__Get *get,
                                      basalt_error *err) {
    encode_columns(arena, select, get);
    get->n_attributes = select->attribute_count;
    get->attributes = encode_attributes(arena, select->attributes, select->attribute_count);
    if (select->versions > 1) BASALT_SET(get, max_versions, clamp(select->versions));
    if (select->column_offset > 0) BASALT_SET(get, store_offset, clamp(select->column_offset));
    if (select->column_limit > 0) BASALT_SET(get, store_limit, clamp(select->column_limit));
    if (select->bypass_cache) BASALT_SET(get, cache_blocks, false);
    basalt_status rc = encode_time_ranges(arena, select, get, err);
    get->has_filter = select->filter.size > 0;
    if (rc == BASALT_OK && get->has_filter) rc = encode_filter(arena, select->filter, &get->filter, err);
    return rc;
}

basalt_status basalt_encode_get(basalt_arena *arena, const basalt_get_request *request, Pb__Get **out,
                                basalt_error *err) {
    basalt_status rc = check_row(request->row, err);
    if (rc != BASALT_OK) return rc;
    Pb__Get *get = basalt_message_new(arena, &pb__get__descriptor);
    BASALT_SET(get, row, basalt_bytes_copy(arena, request->row));
    if (request->existence_only) BASALT_SET(get, existence_only, true);
    *out = get;
    return encode_selection(arena, &request->select, get, err);
}

/* A Scan has the same selecting fields as a Get, under other numbers. */
static void copy_selection(Pb__Scan *scan, const Pb__Get *get) {
    scan->n_columns = get->n_columns;
    scan->columns = get->columns;
    scan->n_attributes = get->n_attributes;
    scan->attributes = get->attributes;
    scan->time_range = get->time_range;
    scan->n_family_time_ranges = get->n_family_time_ranges;
    scan->family_time_ranges = get->family_time_ranges;
    if (get->has_filter) BASALT_SET(scan, filter, get->filter);
    if (get->has_max_versions) BASALT_SET(scan, max_versions, get->max_versions);
    if (get->has_store_offset) BASALT_SET(scan, store_offset, get->store_offset);
    if (get->has_store_limit) BASALT_SET(scan, store_limit, get->store_limit);
    if (get->has_cache_blocks) BASALT_SET(scan, cache_blocks, get->cache_blocks);
}

basalt_status basalt_encode_scan(basalt_arena *arena, const basalt_scan *scan, Pb__Scan **out,
                                 basalt_error *err) {
    Pb__Get selection = PB__GET__INIT;
    basalt_status rc = encode_selection(arena, &scan->select, &selection, err);
    if (rc != BASALT_OK) return rc;
    Pb__Scan *message = basalt_message_new(arena, &pb__scan__descriptor);
    copy_selection(message, &selection);
    BASALT_SET(message, start_row, basalt_bytes_copy(arena, scan->start_row));
    BASALT_SET(message, stop_row, basalt_bytes_copy(arena, scan->stop_row));
    BASALT_SET(message, include_start_row, !scan->exclude_start || scan->start_row.size == 0);
    BASALT_SET(message, include_stop_row, scan->include_stop);
    if (scan->reversed) BASALT_SET(message, reversed, true);
    if (scan->batch > 0) BASALT_SET(message, batch_size, clamp(scan->batch));
    if (scan->raw) message->attributes[message->n_attributes++] = new_flag(arena, "_raw_", true);
    *out = message;
    return BASALT_OK;
}

static bool is_marker(basalt_cell_type type) {
    return type == BASALT_CELL_DELETE_VERSION || type == BASALT_CELL_DELETE_FAMILY_VERSION ||
           type == BASALT_CELL_DELETE_COLUMN || type == BASALT_CELL_DELETE_FAMILY;
}

static basalt_status check_cell(const basalt_cell *cell, basalt_mutation_type type, basalt_error *err) {
    if (type == BASALT_DELETE && !is_marker(cell->type)) {
        return basalt_fail(err, BASALT_INVALID, "cell of a delete is not a delete marker");
    }
    if (type != BASALT_DELETE && cell->type != BASALT_CELL_PUT) {
        return basalt_fail(err, BASALT_INVALID, "cell to be written is not of type BASALT_CELL_PUT");
    }
    if (type == BASALT_INCREMENT && cell->value.size != sizeof(int64_t)) {
        return basalt_fail(err, BASALT_INVALID, "amount of an increment is %zu bytes, not 8",
                           cell->value.size);
    }
    if (cell->timestamp < 0) return basalt_fail(err, BASALT_INVALID, "timestamp is negative");
    if (cell->family.size > BASALT_FAMILY_MAX_BYTES) {
        return basalt_fail(err, BASALT_TOO_LARGE, "family name is over %d bytes", BASALT_FAMILY_MAX_BYTES);
    }
    if (cell->tags.size > BASALT_TAGS_MAX_BYTES - TTL_TAG_BYTES) {
        return basalt_fail(err, BASALT_TOO_LARGE, "cell's tags are over %d bytes",
                           BASALT_TAGS_MAX_BYTES - TTL_TAG_BYTES);
    }
    return BASALT_OK;
}

static basalt_status encode_cells(const basalt_mutation *mutation, basalt_buffer *cells, basalt_error *err) {
    for (size_t i = 0; i < mutation->cell_count; i++) {
        basalt_cell cell = mutation->cells[i];
        cell.row = mutation->row;
        basalt_status rc = check_cell(&cell, mutation->type, err);
        if (rc != BASALT_OK) return rc;
        if (cells->size + basalt_cell_size(&cell) > BASALT_REQUEST_MAX_BYTES) {
            return basalt_fail(err, BASALT_TOO_LARGE, "cells of one call are over the limit of 256 MiB");
        }
        if (cell.type == BASALT_CELL_DELETE_FAMILY || cell.type == BASALT_CELL_DELETE_FAMILY_VERSION) {
            cell.qualifier = (basalt_slice){0};
        }
        basalt_cell_encode(cells, &cell, true);
    }
    return BASALT_OK;
}

static basalt_status check_mutation(const basalt_mutation *mutation, basalt_error *err) {
    if ((unsigned)mutation->type > BASALT_APPEND || (unsigned)mutation->durability > BASALT_FSYNC_WAL) {
        return basalt_fail(err, BASALT_INVALID, "mutation has an unknown type or durability");
    }
    if (mutation->cell_count == 0 && mutation->type != BASALT_DELETE) {
        return basalt_fail(err, BASALT_INVALID, "mutation has no cells to write");
    }
    if (mutation->has_timestamp && mutation->cell_count > 0) {
        return basalt_fail(err, BASALT_INVALID,
                           "mutation has both a timestamp and cells, which have their own");
    }
    if (mutation->ttl_ms < 0 || (mutation->has_timestamp && mutation->timestamp < 0)) {
        return basalt_fail(err, BASALT_INVALID, "mutation has a negative TTL or timestamp");
    }
    return check_row(mutation->row, err);
}

basalt_status basalt_encode_mutation(basalt_arena *arena, const basalt_mutation *mutation, Pb__Mutation **out,
                                     basalt_buffer *cells, basalt_error *err) {
    static const Pb__Mutation__Type wire_types[] = {
        [BASALT_PUT] = PB__MUTATION__TYPE__PUT,
        [BASALT_DELETE] = PB__MUTATION__TYPE__DELETE,
        [BASALT_INCREMENT] = PB__MUTATION__TYPE__INCREMENT,
        [BASALT_APPEND] = PB__MUTATION__TYPE__APPEND,
    };
    basalt_status rc = check_mutation(mutation, err);
    if (rc == BASALT_OK) rc = encode_cells(mutation, cells, err);
    if (rc != BASALT_OK) return rc;

    Pb__Mutation *message = basalt_message_new(arena, &pb__mutation__descriptor);
    BASALT_SET(message, row, basalt_bytes_copy(arena, mutation->row));
    BASALT_SET(message, type, wire_types[mutation->type]);
    if (mutation->cell_count > 0) BASALT_SET(message, cell_count, (int32_t)mutation->cell_count);
    if (mutation->has_timestamp) BASALT_SET(message, timestamp, (uint64_t)mutation->timestamp);
    if (mutation->durability != BASALT_DURABILITY_DEFAULT)
        BASALT_SET(message, durability, mutation->durability);
    message->n_attributes = mutation->attribute_count;
    message->attributes = encode_attributes(arena, mutation->attributes, mutation->attribute_count);
    if (mutation->ttl_ms > 0) {
        uint8_t ttl[sizeof(uint64_t)];
        basalt_store_be64(ttl, (uint64_t)mutation->ttl_ms);
        message->attributes[message->n_attributes++] =
            new_attribute(arena, basalt_text("_ttl"), basalt_slice_of(ttl, sizeof ttl));
    }
    if (mutation->discard_result)
        message->attributes[message->n_attributes++] = new_flag(arena, "_rr_", false);
    *out = message;
    return encode_time_range(arena, mutation->time_range, &message->time_range, err);
}

basalt_status basalt_encode_condition(basalt_arena *arena, const basalt_condition *condition,
                                      basalt_slice row, Pb__Condition **out, basalt_error *err) {
    Pb__Condition *message = basalt_message_new(arena, &pb__condition__descriptor);
    *out = message;
    BASALT_SET(message, row, basalt_bytes_copy(arena, row));
    basalt_status rc = encode_time_range(arena, condition->time_range, &message->time_range, err);
    if (rc != BASALT_OK) return rc;
    message->has_filter = condition->filter.size > 0;
    if (message->has_filter) return encode_filter(arena, condition->filter, &message->filter, err);

    if ((unsigned)condition->op >= BASALT_NO_OP) {
        return basalt_fail(err, BASALT_INVALID, "condition has neither a filter nor a comparison");
    }
    basalt_buffer comparator = {0};
    basalt_comparator_encode(&(basalt_comparator){.value = condition->value}, &comparator);
    BASALT_SET(message, comparator, move_to_arena(arena, &comparator));
    BASALT_SET(message, family, basalt_bytes_copy(arena, condition->family));
    BASALT_SET(message, qualifier, basalt_bytes_copy(arena, condition->qualifier));
    BASALT_SET(message, compare_op, condition->op);
    return BASALT_OK;
}
