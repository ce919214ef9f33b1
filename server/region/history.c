#include "server/region/history.h"

#include <stdlib.h>

#include "server/region/markers.h"

/* Puts go before the markers of the same write, which therefore hide them. */
static int compare_by_time_of_writing(const void *a, const void *b) {
    const rules_mark *left = a;
    const rules_mark *right = b;
    if (left->sequence != right->sequence) return left->sequence < right->sequence ? -1 : 1;
    return left->type - right->type;
}

/* The puts alive so far, oldest timestamp first. They overwrite the events already played, which outnumber
 * them. */
typedef struct {
    rules_mark *puts;
    size_t count;
} live_puts;

static size_t count_older(const live_puts *live, int64_t timestamp) {
    size_t low = 0;
    size_t high = live->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (live->puts[middle].timestamp < timestamp) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void drop_oldest(live_puts *live, size_t count) {
    live->puts += count;
    live->count -= count;
}

static void play(live_puts *live, rules_mark event) {
    size_t older = count_older(live, event.timestamp);
    size_t same = older < live->count && live->puts[older].timestamp == event.timestamp;
    if (event.type == BASALT_CELL_DELETE_COLUMN || event.type == BASALT_CELL_DELETE_FAMILY) {
        drop_oldest(live, older + same);
        return;
    }
    size_t added = event.type == BASALT_CELL_PUT;
    memmove(live->puts + older + added, live->puts + older + same,
            (live->count - older - same) * sizeof event);
    live->count = live->count + added - same;
    if (added) live->puts[older] = event;
}

static void play_all(rules_marks *history, uint32_t max_versions) {
    if (history->count == 0) return;
    qsort(history->items, history->count, sizeof(rules_mark), compare_by_time_of_writing);
    live_puts live = {history->items, 0};
    for (size_t i = 0; i < history->count; i++) {
        bool ends_write =
            i + 1 == history->count || history->items[i + 1].sequence != history->items[i].sequence;
        play(&live, history->items[i]);
        /* A write is atomic, so a version that it deletes was never alive beside one that it adds. */
        if (ends_write && live.count > max_versions) drop_oldest(&live, live.count - max_versions);
    }
    memmove(history->items, live.puts, live.count * sizeof(rules_mark));
    history->count = live.count;
    for (size_t i = 0; i < live.count / 2; i++) {
        rules_mark swapped = history->items[i];
        history->items[i] = history->items[live.count - 1 - i];
        history->items[live.count - 1 - i] = swapped;
    }
}

static void add_marker(rules *r, rules_mark marker, bool *has_markers) {
    if (r->options.purpose == RULES_READ && !marker_applies(r, marker.timestamp)) return;
    rules_marks_add(&r->history, r->arena, marker);
    *has_markers = true;
}

/* Lists the column's writes, and says whether any is a marker. Unless `is_thorough`, it stops at the first
 * marker, and until then takes short cuts, since each put that it meets survives. */
static bool gather(rules *r, bool is_thorough) {
    merge *cells = r->cells;
    bool has_markers = false;
    r->history.count = 0;
    for (size_t i = 0; i < r->family_markers.count && (is_thorough || !has_markers); i++) {
        add_marker(r, r->family_markers.items[i], &has_markers);
    }
    uint32_t in_range = 0;
    while (cells->cell != NULL && basalt_slice_equal(cells->cell->qualifier, r->qualifier.bytes)) {
        if (has_markers && !is_thorough) break;
        const stored_cell *cell = cells->cell;
        stored_cell next = {r->qualifier.bytes, .timestamp = cell->timestamp, .type = cell->type,
                            .sequence = cell->sequence - 1};
        r->steps++;
        /* An expired put is as if never written, so its expiry may bring back what it had pushed out. */
        r->unsettled |= cell->has_ttl;
        if (cell->type != BASALT_CELL_PUT) {
            add_marker(r, rules_mark_of(cell), &has_markers);
        } else if (cell_lives_until(cell) >= r->options.now_ms) {
            if (cell_lives_until(cell) < r->unchanged_until) r->unchanged_until = cell_lives_until(cell);
            rules_marks_add(&r->history, r->arena, rules_mark_of(cell));
            in_range += cell->timestamp < r->options.time.to;
            if (!is_thorough) next.sequence = 0;
        }
        if (is_thorough) rules_count_waste(r, cell->sequence);
        bool has_enough =
            r->history.count >= r->options.family->max_versions || in_range >= r->options.max_versions;
        /* Cleanup must see every marker, since it keeps them all or none. */
        if (!is_thorough && has_enough && r->options.purpose == RULES_READ) break;
        merge_skip_to_cell(cells, &next);
    }
    return has_markers;
}

static void rewind_column(rules *r) {
    stored_cell start = cell_key_at(r->qualifier.bytes, INT64_MAX);
    merge_seek_cell(r->cells, &start);
}

void history_replay_column(rules *r) {
    const rules_options *options = &r->options;
    uint32_t max_versions = options->family->max_versions;
    bool has_markers = gather(r, false);
    rewind_column(r);
    r->next_survivor = 0;
    bool may_purge = options->has_oldest_run && options->family->keep_deleted == KEEP_DELETED_FALSE;
    r->keeps_history = options->purpose == RULES_CLEAN && has_markers && !may_purge;
    if (!has_markers) {
        if (r->history.count > max_versions) r->history.count = max_versions;
    } else if (!r->keeps_history) {
        /* Now even a put that was replaced counts, for it may have pushed another out. */
        gather(r, true);
        rewind_column(r);
        play_all(&r->history, max_versions);
    }
}
