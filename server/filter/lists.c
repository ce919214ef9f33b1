/* AND and OR. Which members are asked, and in what order, follows HBase, since some filters count. */
#include "server/filter/node.h"

/* How far a verdict moves on. */
typedef enum {
    STEP_CELL,
    STEP_COLUMN,
    STEP_ROW,
} step;

static step step_of(filter_verdict verdict) {
    static const step steps[] = {
        [FILTER_INCLUDE] = STEP_CELL,
        [FILTER_INCLUDE_AND_NEXT_COLUMN] = STEP_COLUMN,
        [FILTER_INCLUDE_AND_NEXT_ROW] = STEP_ROW,
        [FILTER_SKIP] = STEP_CELL,
        [FILTER_NEXT_COLUMN] = STEP_COLUMN,
        [FILTER_NEXT_ROW] = STEP_ROW,
        [FILTER_SEEK] = STEP_CELL,
    };
    return steps[verdict];
}

static filter_verdict verdict_of(bool keeps, step distance) {
    static const filter_verdict keeping[] = {FILTER_INCLUDE, FILTER_INCLUDE_AND_NEXT_COLUMN,
                                             FILTER_INCLUDE_AND_NEXT_ROW};
    static const filter_verdict dropping[] = {FILTER_SKIP, FILTER_NEXT_COLUMN, FILTER_NEXT_ROW};
    return keeps ? keeping[distance] : dropping[distance];
}

static bool is_farther(const filter_hint *a, const filter_hint *b) {
    if (a->kind != b->kind) return b->kind == FILTER_HINT_CELL;
    int order = basalt_slice_compare(a->key, b->key);
    if (order == 0) return a->timestamp < b->timestamp;
    return a->kind == FILTER_HINT_ROW_BEFORE ? order < 0 : order > 0;
}

static filter_node *end_of(const filter_node *list) {
    return list->children + list->child_count;
}

static bool list_keeps_in_row(filter_node *list, const basalt_cell *cell) {
    for (filter_node *member = list->children; member < end_of(list); member++) {
        if (!filter_node_keeps_in_row(member, cell)) return false;
    }
    return true;
}

static void and_update_finished(filter_node *list) {
    if (!(list->traits & TRAIT_MAY_FINISH)) return;
    list->finished = false;
    for (filter_node *member = list->children; member < end_of(list); member++) {
        list->finished |= member->finished;
    }
}

/* The veto is withheld from a row that a seeking member accepts, so that the member can give its hint. */
static bool and_rejects_row_key(filter_node *list, basalt_slice row) {
    bool any_rejects = false;
    bool seeker_accepts = false;
    for (filter_node *member = list->children; member < end_of(list); member++) {
        bool rejects = filter_node_rejects_row_key(member, row);
        any_rejects |= rejects;
        seeker_accepts |= !rejects && member->class->seeks;
    }
    and_update_finished(list);
    return any_rejects && !seeker_accepts;
}

static filter_verdict and_judge_cell(filter_node *list, const basalt_cell *cell) {
    bool keeps = true;
    step distance = STEP_CELL;
    const filter_hint *farthest = NULL;
    for (filter_node *member = list->children; member < end_of(list); member++) {
        if (!keeps && !member->class->seeks) continue;
        filter_verdict verdict = member->finished ? FILTER_NEXT_ROW : filter_node_judge_cell(member, cell);
        if (verdict == FILTER_SEEK && (farthest == NULL || is_farther(&member->hint, farthest))) {
            farthest = &member->hint;
        }
        if (keeps && step_of(verdict) > distance) distance = step_of(verdict);
        keeps &= filter_verdict_keeps(verdict);
        list->finished |= member->finished;
    }
    if (farthest == NULL) return verdict_of(keeps, distance);
    list->hint = *farthest;
    return FILTER_SEEK;
}

static void and_transform(filter_node *list, basalt_cell *cell) {
    for (filter_node *member = list->children; member < end_of(list); member++) {
        filter_node_transform(member, cell);
    }
}

static bool and_rejects_row(filter_node *list) {
    bool rejects = false;
    for (filter_node *member = list->children; member < end_of(list) && !rejects; member++) {
        rejects = filter_node_rejects_row(member);
    }
    and_update_finished(list);
    return rejects;
}

const filter_class filter_and = {
    .rejects_row_key = and_rejects_row_key,
    .judge_cell = and_judge_cell,
    .transform = and_transform,
    .keeps_in_row = list_keeps_in_row,
    .rejects_row = and_rejects_row,
    .reset = and_update_finished,
};

static basalt_status or_open(filter_node *list, basalt_error *err) {
    (void)err;
    /* An empty OR passes everything, like an empty AND. */
    if (list->child_count == 0) list->class = &filter_and;
    if ((list->traits & TRAIT_VETOES_LATE) && (list->traits & TRAIT_KEEPS_SOME_CELLS)) {
        list->traits |= TRAIT_NEEDS_SECOND_LOOK;
    }
    return BASALT_OK;
}

static void or_update_finished(filter_node *list) {
    if (!(list->traits & TRAIT_MAY_FINISH)) return;
    list->finished = true;
    for (filter_node *member = list->children; member < end_of(list) && list->finished; member++) {
        list->finished = member->finished;
    }
}

static bool or_rejects_row_key(filter_node *list, basalt_slice row) {
    bool all_reject = true;
    for (filter_node *member = list->children; member < end_of(list); member++) {
        all_reject &= filter_node_rejects_row_key(member, row);
    }
    or_update_finished(list);
    return all_reject;
}

/* How a cell lies to the one before it. */
typedef struct {
    bool same_family;
    bool same_column;
} nearness;

/* The last column is kept in `scratch`, its family first and `row.count` bytes long. */
static nearness track_column(filter_node *list, const basalt_cell *cell) {
    basalt_slice last = basalt_buffer_slice(&list->scratch);
    size_t family_size = (size_t)list->row.count;
    nearness near = {.same_family =
                         basalt_slice_equal(basalt_slice_of(last.data, family_size), cell->family)};
    near.same_column =
        near.same_family && basalt_slice_equal(basalt_slice_skip(last, family_size), cell->qualifier);
    if (!near.same_family) basalt_buffer_set(&list->scratch, cell->family);
    if (!near.same_column) {
        list->scratch.size = cell->family.size;
        basalt_buffer_append(&list->scratch, cell->qualifier);
    }
    list->row.count = (int64_t)cell->family.size;
    return near;
}

/* Whether a member has already asked to pass over this cell, which another member's needs brought us to. */
static bool verdict_stands(const filter_node *member, const basalt_cell *cell, nearness near) {
    switch (member->row.standing) {
    case FILTER_NEXT_COLUMN:
        return near.same_column;
    case FILTER_NEXT_ROW:
        return near.same_family;
    case FILTER_SEEK:
        if (member->hint.kind != FILTER_HINT_CELL) return true;
        return near.same_family &&
               is_farther(&member->hint, &(filter_hint){FILTER_HINT_CELL, cell->qualifier, cell->timestamp});
    default:
        return false;
    }
}

static filter_verdict ask_member(filter_node *member, const basalt_cell *cell, nearness near) {
    if (verdict_stands(member, cell, near)) return member->row.standing;
    filter_verdict verdict = filter_node_judge_cell(member, cell);
    member->row.kept_cell = filter_verdict_keeps(verdict);
    member->row.standing = member->row.kept_cell ? verdict_of(false, step_of(verdict)) : verdict;
    return verdict;
}

static filter_verdict or_judge_cell(filter_node *list, const basalt_cell *cell) {
    nearness near = track_column(list, cell);
    bool keeps = false;
    bool all_seek = true;
    step distance = STEP_ROW;
    const filter_hint *nearest = NULL;
    for (filter_node *member = list->children; member < end_of(list); member++) {
        member->row.kept_cell = false;
        if (member->finished) continue;
        filter_verdict verdict = ask_member(member, cell, near);
        if (verdict == FILTER_SEEK && (nearest == NULL || is_farther(nearest, &member->hint))) {
            nearest = &member->hint;
        }
        if (step_of(verdict) < distance) distance = step_of(verdict);
        keeps |= member->row.kept_cell;
        all_seek &= verdict == FILTER_SEEK;
    }
    or_update_finished(list);
    if (!all_seek) return verdict_of(keeps, distance);
    if (nearest == NULL) return FILTER_SKIP;
    list->hint = *nearest;
    return FILTER_SEEK;
}

static void or_transform(filter_node *list, basalt_cell *cell) {
    for (filter_node *member = list->children; member < end_of(list); member++) {
        if (member->row.kept_cell) filter_node_transform(member, cell);
    }
}

static bool or_rejects_row(filter_node *list) {
    bool rejects = true;
    for (filter_node *member = list->children; member < end_of(list) && rejects; member++) {
        rejects = filter_node_rejects_row(member);
    }
    or_update_finished(list);
    return rejects;
}

const filter_class filter_or = {
    .open = or_open,
    .rejects_row_key = or_rejects_row_key,
    .judge_cell = or_judge_cell,
    .transform = or_transform,
    .keeps_in_row = list_keeps_in_row,
    .rejects_row = or_rejects_row,
    .reset = or_update_finished,
};
