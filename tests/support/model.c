#include "tests/support/model.h"

#include <sys/param.h>

#include "common/alloc.h"

static bool is_put(const model_cell *c) {
    return c->cell.type == BASALT_CELL_PUT;
}

static bool same_column(const model_cell *a, const model_cell *b) {
    return basalt_slice_equal(a->cell.qualifier, b->cell.qualifier);
}

static bool same_key(const model_cell *a, const model_cell *b) {
    return same_column(a, b) && a->cell.timestamp == b->cell.timestamp && a->cell.type == b->cell.type;
}

static bool sorts_before(const model_cell *a, const model_cell *b) {
    if (!same_column(a, b)) return basalt_slice_compare(a->cell.qualifier, b->cell.qualifier) < 0;
    if (a->cell.timestamp != b->cell.timestamp) return a->cell.timestamp > b->cell.timestamp;
    return a->cell.type != b->cell.type ? a->cell.type > b->cell.type : a->write > b->write;
}

void model_add(model_cells *cells, model_cell added) {
    cells->items = basalt_grow(cells->items, &cells->capacity, cells->count + 1, sizeof added);
    size_t at = cells->count;
    while (at > 0 && !sorts_before(&cells->items[at - 1], &added)) {
        at--;
    }
    if (at == cells->count || sorts_before(&added, &cells->items[at])) {
        memmove(cells->items + at + 1, cells->items + at, (cells->count++ - at) * sizeof added);
    }
    cells->items[at] = added;
}

static bool is_past_own_ttl(const model_cell *c, int64_t now_ms) {
    return c->cell.has_ttl && c->cell.timestamp + c->cell.ttl_ms < now_ms;
}

static bool is_past_family_ttl(const model_cell *c, model_view view) {
    return view.now_ms - c->cell.timestamp > view.family->ttl_ms;
}

/* Whether the marker's reach takes in the put's column, and then whether it takes in the put. */
static bool concerns(const model_cell *marker, const model_cell *put) {
    bool is_for_family = marker->cell.type == BASALT_CELL_DELETE_FAMILY ||
                         marker->cell.type == BASALT_CELL_DELETE_FAMILY_VERSION;
    return !is_put(marker) && (is_for_family || same_column(marker, put));
}

static bool covers(const model_cell *marker, const model_cell *put) {
    if (!concerns(marker, put) || marker->cell.timestamp < put->cell.timestamp) return false;
    return marker->cell.timestamp == put->cell.timestamp || marker->cell.type >= BASALT_CELL_DELETE_COLUMN;
}

/* A marker replaces an earlier one with the same key, as a put does. */
static bool is_replaced(const model_cells *cells, const model_cell *c) {
    return c > cells->items && same_key(c - 1, c);
}

typedef bool (*marker_test)(const model_cell *marker, model_view view);

static bool applies_to_read(const model_cell *marker, model_view view) {
    return view.family->keep_deleted == KEEP_DELETED_FALSE || marker->cell.timestamp < view.time.to;
}

static bool applies_to_cleanup(const model_cell *marker, model_view view) {
    if (view.family->keep_deleted == KEEP_DELETED_TTL) return is_past_family_ttl(marker, view);
    return view.family->keep_deleted == KEEP_DELETED_FALSE;
}

static bool is_masked(const model_cells *cells, const model_cell *put, model_view view, marker_test applies) {
    for (const model_cell *m = cells->items; m < cells->items + cells->count; m++) {
        if (!covers(m, put) || !applies(m, view) || is_replaced(cells, m)) continue;
        bool only_shares_a_stamp = m->stamped && put->stamped && m->cell.timestamp == put->cell.timestamp;
        if (!only_shares_a_stamp || put->write <= m->write) return true;
    }
    return false;
}

/* Under NEW_VERSION_BEHAVIOR: the change in which a put is deleted or replaced, if any. */
static uint64_t deleted_in(const model_cells *cells, const model_cell *put, model_view view) {
    uint64_t first = UINT64_MAX;
    for (const model_cell *c = cells->items; c < cells->items + cells->count; c++) {
        bool deletes = covers(c, put) && applies_to_read(c, view) && c->write >= put->write;
        bool replaces = same_key(c, put) && !is_past_own_ttl(c, view.now_ms) && c->write > put->write;
        if ((deletes || replaces) && c->write < first) first = c->write;
    }
    return first;
}

/* Under NEW_VERSION_BEHAVIOR: the first change in which VERSIONS newer puts are live beside it, if any.
 * A change is atomic, so what it deletes is never live beside what it adds. */
static uint64_t pushed_out_in(const model_cells *cells, const model_cell *put, const uint64_t *died_in,
                              model_view view) {
    uint64_t first = UINT64_MAX;
    const model_cell *column = put;
    while (column > cells->items && same_column(column - 1, put)) {
        column--;
    }
    for (const model_cell *moment = column; moment <= put; moment++) {
        if (moment->write < put->write) continue;
        uint32_t newer = 0;
        int64_t counted = put->cell.timestamp;
        for (const model_cell *c = column; c->cell.timestamp > put->cell.timestamp; c++) {
            if (!is_put(c) || is_past_own_ttl(c, view.now_ms) || c->cell.timestamp == counted) continue;
            if (c->write > moment->write || died_in[c - cells->items] <= moment->write) continue;
            counted = c->cell.timestamp;
            newer++;
        }
        if (newer >= view.family->max_versions) first = MIN(first, moment->write);
    }
    return first;
}

/* For each cell, whether it is a put that a marker, or under NEW_VERSION_BEHAVIOR a later put, has killed. */
static bool *find_dead(const model_cells *cells, model_view view, marker_test applies) {
    bool *dead = basalt_alloc_zeroed(cells->count + 1, sizeof *dead);
    uint64_t *died_in = basalt_alloc_zeroed(cells->count + 1, sizeof *died_in);
    for (size_t i = 0; i < cells->count && !view.raw; i++) {
        const model_cell *put = &cells->items[i];
        if (!is_put(put)) continue;
        if (view.family->new_version_behavior) {
            uint64_t pushed_out = pushed_out_in(cells, put, died_in, view);
            died_in[i] = deleted_in(cells, put, view);
            died_in[i] = MIN(died_in[i], pushed_out);
            dead[i] = died_in[i] != UINT64_MAX;
        } else {
            dead[i] = is_masked(cells, put, view, applies);
        }
    }
    free(died_in);
    return dead;
}

static model_cells select_cells(const model_cells *cells, model_view view, marker_test applies) {
    bool *dead = find_dead(cells, view, applies);
    model_cells selected = {0};
    uint32_t versions = 0;
    const model_cell *counted = NULL;
    for (size_t i = 0; i < cells->count; i++) {
        const model_cell *c = &cells->items[i];
        if (i > 0 && !same_column(c - 1, c)) versions = 0;
        if (c->cell.timestamp < view.time.from || c->cell.timestamp >= view.time.to) continue;
        if (!is_put(c)) {
            if (view.raw && versions <= view.max_versions && !is_replaced(cells, c)) model_add(&selected, *c);
            continue;
        }
        if (dead[i] || is_past_own_ttl(c, view.now_ms) || (counted != NULL && same_key(counted, c))) continue;
        counted = c;
        bool has_expired = !view.raw && is_past_family_ttl(c, view) && versions >= view.family->min_versions;
        if (++versions <= view.max_versions && !has_expired) model_add(&selected, *c);
    }
    free(dead);
    return selected;
}

model_cells model_read(const model_cells *stored, model_view view) {
    return select_cells(stored, view, applies_to_read);
}

typedef struct {
    model_view view;
    bool is_major;
    int64_t earliest_put;
} cleaning;

static bool has_marker_for(const model_cells *cells, const model_cell *put) {
    for (size_t i = 0; i < cells->count; i++) {
        if (concerns(&cells->items[i], put)) return true;
    }
    return false;
}

/* What cleanup keeps besides the versions that it counts. */
static bool is_kept_anyway(const model_cells *input, const model_cell *c, cleaning how) {
    const family_schema *family = how.view.family;
    if (family->min_versions == 0 && is_past_family_ttl(c, how.view)) return false;
    if (family->new_version_behavior) {
        if (how.is_major && family->keep_deleted == KEEP_DELETED_FALSE) return false;
        return has_marker_for(input, c) && !is_past_own_ttl(c, how.view.now_ms);
    }
    if (is_put(c) || is_replaced(input, c)) return false;
    return !how.is_major || (!applies_to_cleanup(c, how.view) && c->cell.timestamp >= how.earliest_put);
}

static void clean(model_cells *stored, cleaning how) {
    model_cells input = {0};
    model_cells others = {0};
    for (size_t i = 0; i < stored->count; i++) {
        model_add(stored->items[i].flushed == how.is_major ? &input : &others, stored->items[i]);
    }
    model_cells kept = select_cells(&input, how.view, applies_to_cleanup);
    for (size_t i = 0; i < input.count; i++) {
        if (is_kept_anyway(&input, &input.items[i], how)) model_add(&kept, input.items[i]);
    }
    for (size_t i = 0; i < kept.count; i++) {
        kept.items[i].flushed = true;
        model_add(&others, kept.items[i]);
    }
    free(input.items);
    free(kept.items);
    free(stored->items);
    *stored = others;
}

static model_view view_for_cleanup(const family_schema *family, int64_t now_ms) {
    return (model_view){family, now_ms, TIME_RANGE_ALL, family->max_versions, false};
}

void model_flush(model_cells *stored, const family_schema *family, int64_t now_ms) {
    clean(stored, (cleaning){.view = view_for_cleanup(family, now_ms)});
}

void model_compact_major(model_cells *stored, const family_schema *family, int64_t now_ms,
                         int64_t earliest_put) {
    clean(stored, (cleaning){view_for_cleanup(family, now_ms), true, earliest_put});
}
