#include "server/region/markers.h"

enum {
    FIRST_FAMILY_MARKERS = 4
};

void rules_marks_add(rules_marks *marks, basalt_arena *arena, rules_mark mark) {
    marks->items = basalt_arena_grow(arena, marks->items, &marks->capacity, marks->count + 1, sizeof mark);
    marks->items[marks->count++] = mark;
}

bool marker_applies(const rules *r, int64_t timestamp) {
    keep_deleted keeps = r->options.family->keep_deleted;
    if (r->options.purpose == RULES_RAW) return false;
    if (keeps == KEEP_DELETED_FALSE) return true;
    if (r->options.purpose == RULES_READ) return timestamp < r->options.time.to;
    return keeps == KEEP_DELETED_TTL && timestamp < r->oldest_live;
}

bool marker_is_spent(const rules *r, const stored_cell *marker) {
    const rules_options *options = &r->options;
    if (!options->has_oldest_run) return false;
    /* Here a marker never hides a later put, so it needs no grace. */
    if (options->family->new_version_behavior) return options->family->keep_deleted == KEEP_DELETED_FALSE;
    if (marker->sequence > options->purge_through) return false;
    return marker_applies(r, marker->timestamp) || marker->timestamp < options->earliest_put;
}

/* Whether a read can do without this family marker and all older ones. */
static bool is_past_needed_markers(const rules *r, const stored_cell *marker) {
    if (r->options.purpose != RULES_READ) return false;
    if (marker->timestamp < r->options.time.from) return true;
    return !r->options.family->new_version_behavior && marker->timestamp < r->family_floor.timestamp;
}

/* Reads on through the markers at `timestamp`, and at least as many as so far, so that resuming stays cheap.
 */
static void read_family_markers(rules *r, int64_t timestamp) {
    merge *cells = r->cells;
    size_t least = 2 * r->family_markers.count + FIRST_FAMILY_MARKERS;
    r->unread_family_marker = RULES_NO_MARK;
    /* Of markers that differ only in sequence number the newest says all, unless their order matters. */
    bool needs_repeats = r->options.family->new_version_behavior && r->options.purpose != RULES_RAW;
    while (cells->cell != NULL && cell_is_family_marker(cells->cell)) {
        bool are_needed = !is_past_needed_markers(r, cells->cell);
        if (!are_needed || (cells->cell->timestamp < timestamp && r->family_markers.count >= least)) {
            if (are_needed) r->unread_family_marker = rules_mark_of(cells->cell);
            stored_cell first_column = cell_key_at((basalt_slice){0}, INT64_MAX);
            merge_skip_to_cell(cells, &first_column);
            return;
        }
        rules_mark mark = rules_mark_of(cells->cell);
        rules_marks_add(&r->family_markers, r->arena, mark);
        if (mark.type == BASALT_CELL_DELETE_FAMILY && r->family_floor.timestamp < 0 &&
            marker_applies(r, mark.timestamp)) {
            r->family_floor = mark;
        }
        r->steps++;
        rules_count_waste(r, mark.sequence);
        stored_cell next = {.timestamp = mark.timestamp,
                            .type = mark.type,
                            .sequence = needs_repeats ? mark.sequence - 1 : 0};
        merge_skip_to_cell(cells, &next);
    }
}

void markers_read_family(rules *r) {
    bool may_wait = r->options.purpose == RULES_READ && !r->options.family->new_version_behavior;
    read_family_markers(r, may_wait ? INT64_MAX : 0);
}

void markers_read_family_for(rules *r, const stored_cell *put) {
    rules_mark unread = r->unread_family_marker;
    stored_cell place = {r->qualifier.bytes, .timestamp = put->timestamp, .sequence = put->sequence,
                         .type = put->type};
    merge_seek_cell(
        r->cells,
        &(stored_cell){.timestamp = unread.timestamp, .sequence = unread.sequence, .type = unread.type});
    read_family_markers(r, place.timestamp);
    r->next_family_marker = r->family_markers.count;
    merge_skip_to_cell(r->cells, &place);
}

/* A marker spares a later put at its own timestamp when the server stamped both: they only share a
 * millisecond. */
static bool hides_at_same_time(const rules_mark *marker, const stored_cell *put) {
    return marker->timestamp == put->timestamp &&
           !(marker->stamped && put->stamped && put->sequence > marker->sequence);
}

static bool hides_up_to(const rules_mark *marker, const stored_cell *put) {
    return put->timestamp < marker->timestamp || hides_at_same_time(marker, put);
}

static const rules_mark *find_family_version_marker(const rules *r, int64_t timestamp) {
    const rules_marks *markers = &r->family_markers;
    size_t low = 0;
    size_t high = markers->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (markers->items[middle].timestamp >= timestamp) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    /* It would be the last of those at its timestamp. */
    const rules_mark *last = low == 0 ? NULL : &markers->items[low - 1];
    return last != NULL && last->type == BASALT_CELL_DELETE_FAMILY_VERSION ? last : NULL;
}

const rules_mark *markers_hiding(const rules *r, const stored_cell *put) {
    if (hides_up_to(&r->column_floor, put)) return &r->column_floor;
    if (hides_up_to(&r->family_floor, put)) return &r->family_floor;
    if (hides_at_same_time(&r->version_marker, put)) return &r->version_marker;
    const rules_mark *marker = find_family_version_marker(r, put->timestamp);
    return marker != NULL && hides_at_same_time(marker, put) && marker_applies(r, marker->timestamp) ? marker
                                                                                                     : NULL;
}
