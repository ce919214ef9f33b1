#include "server/paging/census.h"

#include <sys/param.h>

#include "common/alloc.h"
#include "server/paging/key_set.h"

enum {
    SEGMENT_ROWS = 256,
    SEGMENT_ENTRIES = 32, /* Fewer, since an entry may cost a look-up. */
    SEGMENT_MIN_ROWS = 8,
    SEGMENT_MILEAGE = 2048,
    LARGE_SHARE = 256,
    COARSENING_WHEN_TIGHT = 16,
};

basalt_status census_new(basalt_slice identity, memory_budget *memory, census **out, basalt_error *err) {
    census *c = basalt_alloc_zeroed(1, sizeof *c);
    basalt_status rc = shape_from_identity(identity, &c->arena, &c->shape, err);
    segment_tree_init(&c->segments, memory);
    memory_charge(memory, MEMORY_CENSUSES, sizeof *c + c->arena.held_bytes);
    if (rc != BASALT_OK) {
        census_free(c);
        return rc;
    }
    *out = c;
    return BASALT_OK;
}

void census_free(census *c) {
    if (c == NULL) return;
    memory_release(c->segments.memory, MEMORY_CENSUSES, sizeof *c + c->arena.held_bytes);
    segment_tree_free(&c->segments);
    basalt_arena_free(&c->arena);
    free(c);
}

size_t census_bytes(const census *c) {
    return sizeof *c + c->arena.held_bytes + c->segments.bytes;
}

static uint32_t coarsening(const census *c) {
    const memory_budget *memory = c->segments.memory;
    size_t limit = memory_limit(memory, MEMORY_CENSUSES);
    /* Unused censuses make way between slices of counting, so only one that is large by itself must shrink.
     */
    bool is_large = c->segments.bytes > limit / LARGE_SHARE;
    return is_large && memory_used(memory, MEMORY_CENSUSES) > limit / 4 * 3 ? COARSENING_WHEN_TIGHT : 1;
}

uint32_t census_segment_size(const census *c) {
    return (c->shape.kind == SHAPE_INDEX_ENTRIES ? SEGMENT_ENTRIES : SEGMENT_ROWS) * coarsening(c);
}

void census_add_row(census *c, segment *s, const row_survey *row) {
    s->count += row->counts;
    s->unsettled |= row->unsettled;
    if (row->then_expires) {
        segment_add_expiry(&c->segments, s, row->unchanged_until);
    } else {
        s->exact_until = MIN(s->exact_until, row->unchanged_until);
    }
}

bool census_expire(segment *s, int64_t now_ms) {
    uint8_t listed = s->expiry_count;
    while (s->expiry_count > 0 && s->expiries[s->expiry_count - 1] < now_ms) {
        s->expiry_count--;
        s->count--;
    }
    return s->expiry_count < listed;
}

void census_join_if_empty(census *c, segment *s) {
    segment *before = s->count == 0 && s->exact_until >= 0 ? segment_previous(s) : NULL;
    if (before == NULL || before->count > 0 || before->exact_until < 0) return;
    before->stored = MIN((uint64_t)before->stored + s->stored, UINT32_MAX / 2);
    before->unsettled |= s->unsettled;
    before->exact_until = MIN(before->exact_until, s->exact_until);
    segment_tree_remove(&c->segments, s);
    segment_changed(before);
}

void census_mark_stale(census *c, segment *s) {
    if (s->exact_until < 0) return;
    segment_clear(&c->segments, s, SEGMENT_STALE);
    segment_changed(s);
}

static segment *first_segment(const census *c) {
    return segment_tree_find(&c->segments, (basalt_slice){0});
}

void census_mark_unsettled_stale(census *c) {
    segment_filter unsettled = {.due_before = SEGMENT_STALE, .unsettled = true};
    for (segment *s = first_segment(c); (s = segment_first_matching(s, unsettled)) != NULL;) {
        census_mark_stale(c, s);
    }
}

void census_forget_counts(census *c) {
    /* A kept census is counted again in the background, and any other when it is next asked. */
    memory_budget *memory = c->segments.memory;
    segment_tree_free(&c->segments);
    segment_tree_init(&c->segments, memory);
}

static bool starts_within(const segment *s, basalt_key_range range) {
    return s != NULL && (range.high.size == 0 || basalt_slice_compare(segment_key(s), range.high) < 0);
}

static segment *first_due(const census *c, basalt_key_range range, int64_t now_ms, bool asked_only) {
    const segment *root = c->segments.root;
    if (root->subtree_due >= now_ms && (asked_only || !root->subtree_has_unasked)) return NULL;
    segment_filter due = {.due_before = now_ms, .unasked = !asked_only};
    segment *s = segment_first_matching(segment_tree_find(&c->segments, range.low), due);
    return starts_within(s, range) ? s : NULL;
}

bool census_is_ready(const census *c, basalt_key_range range, int64_t now_ms) {
    return first_due(c, range, now_ms, false) == NULL;
}

/* Cuts the part that lies in the range out of an unasked segment, so that no more is read than was asked for.
 */
static segment *ask_for(census *c, segment *s, basalt_key_range range) {
    if (basalt_slice_compare(segment_key(s), range.low) < 0)
        s = segment_tree_insert(&c->segments, s, range.low);
    if (range.high.size > 0 && basalt_key_range_contains(segment_range(s), range.high)) {
        segment_tree_insert(&c->segments, s, range.high);
    }
    s->exact_until = SEGMENT_STALE;
    segment_changed(s);
    return s;
}

/* The shortest key above `below` and at most `key`. */
static basalt_slice separator(basalt_slice below, basalt_slice key) {
    size_t shared = 0;
    while (shared < below.size && below.data[shared] == key.data[shared]) {
        shared++;
    }
    return basalt_slice_of(key.data, shared + 1);
}

typedef struct {
    census *census;
    walker *walker;
    key_set sure_entries; /* Known to count, for good, without a look-up. */
    basalt_buffer last_key;
} counter;

/* One scan of a group's rows costs far less than a look-up for each of its entries. */
static basalt_status learn_sure_entries(counter *work, basalt_key_range group, basalt_error *err) {
    walker_seek_rows(work->walker, group);
    for (;;) {
        sighting row;
        basalt_status rc = walker_next_row(work->walker, &row, err);
        if (rc != BASALT_OK || !row.survey.exists) return rc;
        bool is_sure = row.survey.counts && !row.survey.unsettled && row.survey.unchanged_until == INT64_MAX;
        if (is_sure && !key_set_add(&work->sure_entries, row.key)) return BASALT_OK;
    }
}

static basalt_status next_sighting(counter *work, sighting *found, basalt_error *err) {
    basalt_status rc = walker_next(work->walker, found, err);
    if (rc != BASALT_OK || !found->survey.exists || work->census->shape.kind != SHAPE_INDEX_ENTRIES)
        return rc;
    found->survey.counts = key_set_has(&work->sure_entries, found->key);
    return found->survey.counts ? BASALT_OK : walker_check_entry(work->walker, found, err);
}

/* Counts a segment afresh, cutting it into several if it has grown. *s is left on the last that was begun. */
static basalt_status recount(counter *work, segment **s, basalt_error *err) {
    census *c = work->census;
    basalt_key_range range = segment_range(*s);
    walker_seek(work->walker, range);
    segment_clear(&c->segments, *s, INT64_MAX);
    uint32_t size = census_segment_size(c);
    uint64_t mileage = walker_mileage(work->walker);
    sighting found;
    basalt_status rc;
    while ((rc = next_sighting(work, &found, err)) == BASALT_OK && found.survey.exists) {
        bool is_long =
            c->shape.kind != SHAPE_INDEX_ENTRIES && (*s)->stored >= SEGMENT_MIN_ROWS &&
            walker_mileage(work->walker) - mileage >= (uint64_t)SEGMENT_MILEAGE * size / SEGMENT_ROWS;
        if ((*s)->stored >= size || is_long) {
            segment_changed(*s);
            *s = segment_tree_insert(&c->segments, *s,
                                     separator(basalt_buffer_slice(&work->last_key), found.key));
            segment_clear(&c->segments, *s, INT64_MAX);
            rc = effort_check(work->walker->effort, err);
            if (rc != BASALT_OK) break;
            size = census_segment_size(c);
            mileage = walker_mileage(work->walker);
        }
        (*s)->stored++;
        census_add_row(c, *s, &found.survey);
        basalt_buffer_set(&work->last_key, found.key);
    }
    if (rc != BASALT_OK) segment_clear(&c->segments, *s, SEGMENT_STALE);
    segment_changed(*s);
    return rc;
}

/* Neighbours that need counting too are taken in, which also does away with segments that have shrunk. */
static void take_in_neighbours(census *c, segment *s, basalt_key_range range, int64_t now_ms) {
    for (int taken = 0; taken < SEGMENT_ROWS; taken++) {
        segment *next = segment_next(s);
        if (!starts_within(next, range) || next->exact_until >= now_ms ||
            next->exact_until == SEGMENT_UNASKED)
            return;
        segment_tree_remove(&c->segments, next);
    }
}

/* It is, for a count that will run to the end of a group of which at most a first few entries are counted. */
static bool is_worth_a_scan_of_rows(const counter *work, const segment *s, basalt_key_range group) {
    const census *c = work->census;
    if (c->shape.kind != SHAPE_INDEX_ENTRIES || work->walker->effort->left < INT32_MAX) return false;
    uint64_t counted = segment_rank(s) - segment_rank(segment_tree_find(&c->segments, group.low));
    return !starts_within(segment_next(s), group) && counted <= SEGMENT_MILEAGE;
}

static basalt_status bring_up_to_date(counter *work, segment **s, basalt_key_range range, basalt_error *err) {
    census *c = work->census;
    int64_t now_ms = work->walker->at.now_ms;
    if ((*s)->exact_until >= now_ms) {
        census_expire(*s, now_ms);
        segment_changed(*s);
        census_join_if_empty(c, *s);
        *s = NULL;
        work->walker->effort->left -= EFFORT_PER_LOOKUP;
        return BASALT_OK;
    }
    if ((*s)->exact_until == SEGMENT_UNASKED) *s = ask_for(c, *s, range);
    take_in_neighbours(c, *s, range, now_ms);
    if (is_worth_a_scan_of_rows(work, *s, range)) {
        basalt_status rc = learn_sure_entries(work, range, err);
        if (rc != BASALT_OK) return rc;
    }
    return recount(work, s, err);
}

basalt_status census_count(census *c, walker *w, basalt_key_range range, bool asked_only,
                           basalt_buffer *resume_from, basalt_error *err) {
    counter work = {.census = c, .walker = w, .sure_entries = {.memory = c->segments.memory}};
    basalt_status rc = BASALT_OK;
    segment *s = NULL;
    while (rc == BASALT_OK && (s = first_due(c, range, w->at.now_ms, asked_only)) != NULL) {
        rc = effort_check(w->effort, err);
        if (rc == BASALT_OK) rc = bring_up_to_date(&work, &s, range, err);
    }
    if (rc != BASALT_OK && resume_from != NULL && s != NULL &&
        basalt_slice_compare(segment_key(s), range.low) > 0) {
        basalt_buffer_set(resume_from, segment_key(s));
    }
    key_set_free(&work.sure_entries);
    basalt_buffer_free(&work.last_key);
    return rc;
}
