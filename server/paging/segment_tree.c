#include "server/paging/segment_tree.h"

#include <sys/param.h>

#include "common/alloc.h"

enum {
    LEFT,
    RIGHT,
    ALLOCATION_OVERHEAD_BYTES = 16,
    EXPIRIES_BYTES = SEGMENT_EXPIRIES * sizeof(int64_t),
};

static void *take_memory(segment_tree *tree, size_t size) {
    tree->bytes += size + ALLOCATION_OVERHEAD_BYTES;
    memory_charge(tree->memory, MEMORY_CENSUSES, size + ALLOCATION_OVERHEAD_BYTES);
    return basalt_alloc(size);
}

static void give_memory(segment_tree *tree, void *memory, size_t size) {
    if (memory == NULL) return;
    tree->bytes -= size + ALLOCATION_OVERHEAD_BYTES;
    memory_release(tree->memory, MEMORY_CENSUSES, size + ALLOCATION_OVERHEAD_BYTES);
    free(memory);
}

static void sum_up(segment *s) {
    bool unasked = s->exact_until == SEGMENT_UNASKED;
    s->subtree_count = s->count;
    s->subtree_due = unasked ? INT64_MAX : segment_due(s);
    s->subtree_has_unasked = unasked;
    s->subtree_has_unsettled = s->unsettled;
    for (int side = LEFT; side <= RIGHT; side++) {
        const segment *child = s->children[side];
        if (child == NULL) continue;
        s->subtree_count += child->subtree_count;
        s->subtree_due = MIN(s->subtree_due, child->subtree_due);
        s->subtree_has_unasked |= child->subtree_has_unasked;
        s->subtree_has_unsettled |= child->subtree_has_unsettled;
    }
}

void segment_changed(segment *s) {
    for (; s != NULL; s = s->parent) {
        sum_up(s);
    }
}

static segment *new_segment(segment_tree *tree, basalt_slice key) {
    segment *s = take_memory(tree, sizeof *s + key.size);
    tree->random = tree->random * 6364136223846793005U + 1442695040888963407U;
    *s = (segment){
        .exact_until = SEGMENT_UNASKED, .priority = tree->random >> 32, .key_size = (uint32_t)key.size};
    basalt_store_slice(s->key, key);
    sum_up(s);
    tree->segment_count++;
    return s;
}

static void free_subtree(segment_tree *tree, segment *s) {
    if (s == NULL) return;
    free_subtree(tree, s->children[LEFT]);
    free_subtree(tree, s->children[RIGHT]);
    give_memory(tree, s->expiries, EXPIRIES_BYTES);
    give_memory(tree, s, sizeof *s + s->key_size);
    tree->segment_count--;
}

void segment_tree_init(segment_tree *tree, memory_budget *memory) {
    *tree = (segment_tree){.memory = memory};
    tree->root = new_segment(tree, (basalt_slice){0});
}

void segment_tree_free(segment_tree *tree) {
    free_subtree(tree, tree->root);
    tree->root = NULL;
}

static int side_of(const segment *s) {
    return s->parent->children[RIGHT] == s;
}

static segment *neighbour(const segment *s, int side) {
    segment *found = s->children[side];
    if (found != NULL) {
        while (found->children[!side] != NULL) {
            found = found->children[!side];
        }
        return found;
    }
    while (s->parent != NULL && side_of(s) == side) {
        s = s->parent;
    }
    return s->parent;
}

segment *segment_next(const segment *s) {
    return neighbour(s, RIGHT);
}

segment *segment_previous(const segment *s) {
    return neighbour(s, LEFT);
}

basalt_key_range segment_range(const segment *s) {
    const segment *next = segment_next(s);
    return (basalt_key_range){segment_key(s), next == NULL ? (basalt_slice){0} : segment_key(next)};
}

segment *segment_tree_find(const segment_tree *tree, basalt_slice key) {
    segment *found = NULL;
    for (segment *s = tree->root; s != NULL;) {
        bool starts_by_key = basalt_slice_compare(segment_key(s), key) <= 0;
        if (starts_by_key) found = s;
        s = s->children[starts_by_key ? RIGHT : LEFT];
    }
    BASALT_ASSERT(found != NULL);
    return found;
}

static uint64_t count_to_left(const segment *s) {
    return s->children[LEFT] == NULL ? 0 : s->children[LEFT]->subtree_count;
}

uint64_t segment_rank(const segment *s) {
    uint64_t rank = count_to_left(s);
    for (; s->parent != NULL; s = s->parent) {
        if (side_of(s) == RIGHT) rank += s->parent->subtree_count - s->subtree_count;
    }
    return rank;
}

segment *segment_tree_select(const segment_tree *tree, uint64_t rank) {
    segment *s = tree->root;
    while (s != NULL) {
        uint64_t before = count_to_left(s);
        if (rank >= before && rank < before + s->count) break;
        bool goes_right = rank >= before;
        if (goes_right) rank -= before + s->count;
        s = s->children[goes_right ? RIGHT : LEFT];
    }
    return s;
}

static bool matches(const segment *s, segment_filter wanted) {
    if (s->exact_until == SEGMENT_UNASKED) return wanted.unasked;
    return segment_due(s) < wanted.due_before || (wanted.unsettled && s->unsettled);
}

static bool subtree_matches(const segment *s, segment_filter wanted) {
    if (s == NULL) return false;
    return s->subtree_due < wanted.due_before || (wanted.unasked && s->subtree_has_unasked) ||
           (wanted.unsettled && s->subtree_has_unsettled);
}

static segment *first_in_subtree(segment *s, segment_filter wanted) {
    for (;;) {
        if (subtree_matches(s->children[LEFT], wanted)) {
            s = s->children[LEFT];
        } else if (matches(s, wanted)) {
            return s;
        } else {
            s = s->children[RIGHT];
        }
    }
}

segment *segment_first_matching(segment *from, segment_filter wanted) {
    for (segment *s = from; s != NULL; s = s->parent) {
        if (matches(s, wanted)) return s;
        if (subtree_matches(s->children[RIGHT], wanted)) return first_in_subtree(s->children[RIGHT], wanted);
        while (s->parent != NULL && side_of(s) == RIGHT) {
            s = s->parent;
        }
    }
    return NULL;
}

static segment **link_to(segment_tree *tree, const segment *s) {
    return s->parent == NULL ? &tree->root : &s->parent->children[side_of(s)];
}

static void rotate_up(segment_tree *tree, segment *s) {
    segment *parent = s->parent;
    int side = side_of(s);
    *link_to(tree, parent) = s;
    s->parent = parent->parent;
    parent->children[side] = s->children[!side];
    if (parent->children[side] != NULL) parent->children[side]->parent = parent;
    s->children[!side] = parent;
    parent->parent = s;
    sum_up(parent);
    sum_up(s);
}

segment *segment_tree_insert(segment_tree *tree, segment *before, basalt_slice key) {
    segment *s = new_segment(tree, key);
    int side = before->children[RIGHT] == NULL ? RIGHT : LEFT;
    s->parent = side == RIGHT ? before : segment_next(before);
    s->parent->children[side] = s;
    while (s->parent != NULL && s->priority > s->parent->priority) {
        rotate_up(tree, s);
    }
    segment_changed(s);
    return s;
}

void segment_tree_remove(segment_tree *tree, segment *s) {
    BASALT_ASSERT(s->key_size > 0);
    while (s->children[LEFT] != NULL || s->children[RIGHT] != NULL) {
        segment *left = s->children[LEFT];
        segment *right = s->children[RIGHT];
        rotate_up(tree, right == NULL || (left != NULL && left->priority > right->priority) ? left : right);
    }
    *link_to(tree, s) = NULL;
    segment_changed(s->parent);
    free_subtree(tree, s);
}

void segment_clear(segment_tree *tree, segment *s, int64_t exact_until) {
    give_memory(tree, s->expiries, EXPIRIES_BYTES);
    s->expiries = NULL;
    s->expiry_count = 0;
    s->count = 0;
    s->stored = 0;
    s->unsettled = false;
    s->exact_until = exact_until;
}

void segment_add_expiry(segment_tree *tree, segment *s, int64_t until) {
    if (until >= s->exact_until) return;
    if (s->expiries == NULL) s->expiries = take_memory(tree, EXPIRIES_BYTES);
    if (s->expiry_count == SEGMENT_EXPIRIES) {
        s->exact_until = MIN(s->exact_until, MAX(until, s->expiries[0]));
        if (until >= s->expiries[0]) return;
        memmove(s->expiries, s->expiries + 1, --s->expiry_count * sizeof(int64_t));
    }
    size_t at = s->expiry_count++;
    for (; at > 0 && s->expiries[at - 1] < until; at--) {
        s->expiries[at] = s->expiries[at - 1];
    }
    s->expiries[at] = until;
}

void segment_remove_expiry(segment *s, int64_t until) {
    for (size_t at = 0; at < s->expiry_count; at++) {
        if (s->expiries[at] != until) continue;
        memmove(s->expiries + at, s->expiries + at + 1, (--s->expiry_count - at) * sizeof(int64_t));
        return;
    }
}
