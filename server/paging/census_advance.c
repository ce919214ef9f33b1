#include "server/paging/census_advance.h"

enum {
    NOTES_WORTH_A_RECOUNT = 8
};

typedef struct {
    census *census;
    const advance *step;
    walker before;
    walker after;
} advancer;

static basalt_status probe_both(advancer *a, basalt_slice row, sighting *before, sighting *after,
                                basalt_error *err) {
    basalt_status rc = walker_attach(&a->before, a->step->region, &a->step->from, err);
    if (rc == BASALT_OK) rc = walker_attach(&a->after, a->step->region, &a->step->to, err);
    if (rc == BASALT_OK) rc = walker_probe(&a->before, row, before, err);
    return rc == BASALT_OK ? walker_probe(&a->after, row, after, err) : rc;
}

/* Whether the segment will not have to be counted again anyway. */
static bool stays_exact(const advancer *a, const segment *s) {
    return s->exact_until >= a->step->to.now_ms;
}

static void finish_change(advancer *a, segment *s, bool lost_row) {
    if (s->count > 0 && s->stored > 2 * census_segment_size(a->census)) {
        census_mark_stale(a->census, s);
        return;
    }
    segment_changed(s);
    if (lost_row) census_join_if_empty(a->census, s);
}

static bool is_plain(const row_survey *row) {
    return !row->unsettled && row->unchanged_until == INT64_MAX;
}

static basalt_status apply_to_row(advancer *a, segment *s, basalt_slice row, basalt_error *err) {
    sighting before;
    sighting after;
    basalt_status rc = probe_both(a, row, &before, &after, err);
    if (rc != BASALT_OK) return rc;
    bool was_counted = before.survey.counts;
    s->stored += !was_counted && (after.survey.counts || !before.survey.exists);
    if (was_counted == after.survey.counts && is_plain(&before.survey) && is_plain(&after.survey))
        return BASALT_OK;

    census_expire(s, a->step->from.now_ms);
    s->count -= was_counted;
    if (before.survey.then_expires) segment_remove_expiry(s, before.survey.unchanged_until);
    census_add_row(a->census, s, &after.survey);
    finish_change(a, s, was_counted);
    return BASALT_OK;
}

static size_t count_notes_in(const advancer *a, const segment *s) {
    basalt_key_range range = segment_range(s);
    size_t end = a->census->notes_applied + 1;
    while (end < a->step->row_count && basalt_key_range_contains(range, a->step->rows[end])) {
        end++;
    }
    return end - a->census->notes_applied;
}

static basalt_status advance_rows(advancer *a, basalt_error *err) {
    census *c = a->census;
    basalt_slice row = a->step->rows[c->notes_applied];
    segment *s = segment_tree_find(&c->segments, row);
    size_t notes = count_notes_in(a, s);
    if (stays_exact(a, s) && notes < NOTES_WORTH_A_RECOUNT && !a->step->gives_up) {
        basalt_status rc = apply_to_row(a, s, row, err);
        if (rc == BASALT_WOULD_BLOCK) return rc;
        if (rc == BASALT_OK) {
            c->notes_applied++;
            return BASALT_OK;
        }
    }
    census_mark_stale(c, s);
    c->notes_applied += notes;
    a->after.effort->left -= (int64_t)notes;
    return BASALT_OK;
}

typedef struct {
    advancer *advancer;
    row_survey row;
} possible_entries;

/* Time or cleanup may make any stored version the current one, with no write to tell of it. */
static void watch_possible_entry(void *context, basalt_slice key) {
    possible_entries *watch = context;
    census *c = watch->advancer->census;
    segment *s = segment_tree_find(&c->segments, key);
    if (!stays_exact(watch->advancer, s)) return;
    census_add_row(c, s, &watch->row);
    segment_changed(s);
}

static void count_entry(advancer *a, const sighting *row, int change) {
    segment *s = row->survey.counts ? segment_tree_find(&a->census->segments, row->key) : NULL;
    if (s == NULL || !stays_exact(a, s)) return;
    s->count += change;
    s->stored += change > 0;
    finish_change(a, s, change < 0);
}

static basalt_status apply_to_entries(advancer *a, basalt_slice row, basalt_error *err) {
    sighting before;
    sighting after;
    basalt_status rc = probe_both(a, row, &before, &after, err);
    if (rc != BASALT_OK) return rc;
    /* All reading comes before any counting, so that a failed step can be made again. */
    if (!is_plain(&after.survey)) {
        possible_entries watch = {a, after.survey};
        watch.row.counts = false;
        rc = walker_visit_versions(&a->after, row, watch_possible_entry, &watch, err);
        if (rc == BASALT_OK) rc = walker_probe(&a->after, row, &after, err);
        if (rc != BASALT_OK) return rc;
    }
    if (before.survey.counts == after.survey.counts && basalt_slice_equal(before.key, after.key))
        return BASALT_OK;
    count_entry(a, &before, -1);
    count_entry(a, &after, 1);
    return BASALT_OK;
}

static basalt_status advance_entries(advancer *a, basalt_error *err) {
    census *c = a->census;
    /* A row's key does not tell which segments it touches, so giving up on one is giving up on all. */
    bool gives_up =
        a->step->gives_up || a->step->row_count > NOTES_WORTH_A_RECOUNT * c->segments.segment_count;
    basalt_status rc = gives_up ? BASALT_BUSY : apply_to_entries(a, a->step->rows[c->notes_applied], err);
    if (rc == BASALT_WOULD_BLOCK) return rc;
    c->notes_applied = rc == BASALT_OK ? c->notes_applied + 1 : a->step->row_count;
    if (rc != BASALT_OK) census_forget_counts(c);
    return BASALT_OK;
}

basalt_status census_advance(census *c, const advance *step, effort *work, basalt_error *err) {
    if (c->notes_applied == step->row_count) return BASALT_OK;
    advancer a;
    a.census = c;
    a.step = step;
    walker_init(&a.before, &c->shape, false, work);
    walker_init(&a.after, &c->shape, false, work);
    basalt_status rc = BASALT_OK;
    while (c->notes_applied < step->row_count && (rc = effort_check(work, err)) == BASALT_OK) {
        rc = c->shape.kind == SHAPE_INDEX_ENTRIES ? advance_entries(&a, err) : advance_rows(&a, err);
        if (rc != BASALT_OK) break;
    }
    walker_free(&a.before);
    walker_free(&a.after);
    return rc;
}
