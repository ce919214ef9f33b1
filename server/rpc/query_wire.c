#include "server/rpc/query_wire.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/filter_wire.h"

basalt_status time_range_of(const Pb__TimeRange *message, time_range *out, basalt_error *err) {
    *out = TIME_RANGE_ALL;
    if (message == NULL) return BASALT_OK;
    out->from = (int64_t)message->from;
    if (message->has_to) out->to = (int64_t)message->to;
    if (out->from >= 0 && out->from <= out->to) return BASALT_OK;
    return basalt_fail(err, BASALT_INVALID,
                       "time range [%" PRId64 ", %" PRId64 ") is negative or ends before it starts",
                       out->from, out->to);
}

static basalt_status check_width(const char *name, basalt_slice value, size_t width, basalt_error *err) {
    if (value.size == width) return BASALT_OK;
    return basalt_fail(err, BASALT_INVALID, "attribute \"%s\" has %zu bytes instead of %zu", name, value.size,
                       width);
}

static basalt_status read_flag(const char *name, basalt_slice value, bool *out, basalt_error *err) {
    basalt_status rc = check_width(name, value, 1, err);
    if (rc == BASALT_OK) *out = value.data[0] != 0;
    return rc;
}

static basalt_status read_attribute(basalt_slice name, basalt_slice value, operation_attributes *out,
                                    basalt_error *err) {
    if (basalt_slice_is(name, "_raw_")) return read_flag("_raw_", value, &out->raw, err);
    if (basalt_slice_is(name, "_rr_")) return read_flag("_rr_", value, &out->returns_cells, err);
    if (basalt_slice_is(name, "acl")) {
        return basalt_fail(err, BASALT_UNSUPPORTED, "attribute \"acl\": cell permissions are not supported");
    }
    if (basalt_slice_is(name, "VISIBILITY")) {
        return basalt_fail(err, BASALT_UNSUPPORTED,
                           "attribute \"VISIBILITY\": visibility labels are not supported");
    }
    if (!basalt_slice_is(name, "_ttl")) return BASALT_OK;
    basalt_status rc = check_width("_ttl", value, sizeof(int64_t), err);
    if (rc != BASALT_OK) return rc;
    out->ttl_ms = (int64_t)basalt_load_be64(value.data);
    out->has_ttl = out->ttl_ms != INT64_MAX;
    return BASALT_OK;
}

basalt_status operation_attributes_of(Pb__NameBytesPair *const *pairs, size_t count,
                                      operation_attributes *out, basalt_error *err) {
    *out = (operation_attributes){.returns_cells = true};
    basalt_status rc = BASALT_OK;
    for (size_t i = 0; i < count && rc == BASALT_OK; i++) {
        rc = read_attribute(basalt_slice_of_bytes(pairs[i]->name), basalt_slice_of_bytes(pairs[i]->value),
                            out, err);
    }
    return rc;
}

typedef struct {
    basalt_slice family;
    size_t position;
    const Pb__Column *message;
} named_family;

static int compare_named_families(const void *a, const void *b) {
    const named_family *left = a;
    const named_family *right = b;
    int order = basalt_slice_compare(left->family, right->family);
    return order != 0 ? order : (left->position > right->position) - (left->position < right->position);
}

/* Merges the mentions of one family. As in HBase, naming the whole of it cancels the qualifiers before. */
static column_selection select_family(const named_family *mentions, size_t count, basalt_arena *arena) {
    size_t first = count;
    size_t total = 0;
    for (; first > 0 && mentions[first - 1].message->n_qualifiers > 0; first--) {
        total += mentions[first - 1].message->n_qualifiers;
    }
    basalt_slice *qualifiers = basalt_arena_alloc(arena, total * sizeof *qualifiers);
    basalt_slice *next = qualifiers;
    for (size_t i = first; i < count; i++) {
        for (size_t j = 0; j < mentions[i].message->n_qualifiers; j++) {
            *next++ = basalt_arena_copy(arena, basalt_slice_of_bytes(mentions[i].message->qualifiers[j]));
        }
    }
    qsort(qualifiers, total, sizeof *qualifiers, basalt_sort_by_slice);
    size_t distinct = 0;
    for (size_t i = 0; i < total; i++) {
        if (i == 0 || !basalt_slice_equal(qualifiers[i], qualifiers[distinct - 1])) {
            qualifiers[distinct++] = qualifiers[i];
        }
    }
    return (column_selection){basalt_arena_copy(arena, mentions[0].family), qualifiers, distinct};
}

static void select_columns(Pb__Column *const *columns, size_t count, basalt_arena *arena, query *out) {
    if (count == 0) return;
    named_family *mentions = basalt_arena_alloc(arena, count * sizeof *mentions);
    for (size_t i = 0; i < count; i++) {
        mentions[i] = (named_family){basalt_slice_of_bytes(columns[i]->family), i, columns[i]};
    }
    qsort(mentions, count, sizeof *mentions, compare_named_families);
    column_selection *selections = basalt_arena_alloc(arena, count * sizeof *selections);
    for (size_t first = 0, end = 1; first < count; end++) {
        if (end < count && basalt_slice_equal(mentions[end].family, mentions[first].family)) continue;
        selections[out->column_count++] = select_family(&mentions[first], end - first, arena);
        first = end;
    }
    out->columns = selections;
}

static basalt_status select_family_times(Pb__FamilyTimeRange *const *ranges, size_t count,
                                         basalt_arena *arena, query *out, basalt_error *err) {
    if (count == 0) return BASALT_OK;
    family_time_range *times = basalt_arena_alloc(arena, count * sizeof *times);
    out->family_times = times;
    out->family_time_count = count;
    basalt_status rc = BASALT_OK;
    for (size_t i = 0; i < count && rc == BASALT_OK; i++) {
        times[i].family = basalt_arena_copy(arena, basalt_slice_of_bytes(ranges[i]->family));
        rc = time_range_of(ranges[i]->time_range, &times[i].range, err);
    }
    return rc;
}

/* A Get asks what a Scan asks, but for the rows, under other field numbers. */
static basalt_status select_cells(const Pb__Scan *scan, cell_codec codec, basalt_arena *arena, query *out,
                                  basalt_error *err) {
    if (scan->max_versions == 0) return basalt_fail(err, BASALT_INVALID, "cannot read 0 versions");
    *out = query_all();
    out->max_versions = scan->max_versions;
    out->family_offset = scan->store_offset;
    if (scan->has_store_limit) out->family_limit = scan->store_limit;
    out->skip_cache = !scan->cache_blocks;
    out->with_tags = codec == CODEC_KEY_VALUE_WITH_TAGS;
    select_columns(scan->columns, scan->n_columns, arena, out);

    operation_attributes attributes;
    basalt_status rc = operation_attributes_of(scan->attributes, scan->n_attributes, &attributes, err);
    out->raw = attributes.raw;
    if (rc == BASALT_OK) rc = time_range_of(scan->time_range, &out->time, err);
    if (rc == BASALT_OK)
        rc = select_family_times(scan->family_time_ranges, scan->n_family_time_ranges, arena, out, err);
    if (rc != BASALT_OK || !scan->has_filter) return rc;
    return basalt_filter_decode(basalt_slice_of_bytes(scan->filter), arena, &out->filter, err);
}

basalt_status query_of_get(const Pb__Get *get, cell_codec codec, basalt_arena *arena, query *out,
                           basalt_error *err) {
    const Pb__Scan as_scan = {
        .n_columns = get->n_columns,
        .columns = get->columns,
        .n_attributes = get->n_attributes,
        .attributes = get->attributes,
        .has_filter = get->has_filter,
        .filter = get->filter,
        .time_range = get->time_range,
        .max_versions = get->max_versions,
        .cache_blocks = get->cache_blocks,
        .has_store_limit = get->has_store_limit,
        .store_limit = get->store_limit,
        .store_offset = get->store_offset,
        .n_family_time_ranges = get->n_family_time_ranges,
        .family_time_ranges = get->family_time_ranges,
    };
    return select_cells(&as_scan, codec, arena, out, err);
}

meta_bounds bounds_of_scan(const Pb__Scan *scan) {
    basalt_slice start = basalt_slice_of_bytes(scan->start_row);
    basalt_slice stop = basalt_slice_of_bytes(scan->stop_row);
    /* Clients that predate the flag ask for one row this way. */
    bool include_stop = scan->has_include_stop_row ? scan->include_stop_row : basalt_slice_equal(start, stop);
    return (meta_bounds){start, stop, scan->include_start_row, include_stop};
}

basalt_status query_of_scan(const Pb__Scan *scan, cell_codec codec, basalt_arena *arena, query *out,
                            basalt_error *err) {
    basalt_status rc = select_cells(scan, codec, arena, out, err);
    if (rc != BASALT_OK) return rc;
    meta_bounds bounds = bounds_of_scan(scan);
    out->reversed = scan->reversed;
    out->rows =
        basalt_key_range_of_scan(arena, basalt_arena_copy(arena, bounds.start), bounds.include_start,
                                 basalt_arena_copy(arena, bounds.stop), bounds.include_stop, out->reversed);
    return BASALT_OK;
}
