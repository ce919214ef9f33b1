/* segment_tree.h: the segments into which a census cuts the keys, in a treap whose nodes sum up their
 * subtrees. Together they cover all keys: each runs from its own key up to the next one's. One thread at a
 * time. */
#ifndef BASALT_SERVER_PAGING_SEGMENT_TREE_H
#define BASALT_SERVER_PAGING_SEGMENT_TREE_H

#include "common/key_range.h"
#include "server/runtime/memory.h"

enum {
    SEGMENT_EXPIRIES = 16
};

/* As `exact_until`: it must be counted before use. An unasked one is left alone until a query reaches it. */
#define SEGMENT_STALE INT64_C(-1)
#define SEGMENT_UNASKED INT64_C(-2)

typedef struct segment {
    struct segment *parent;
    struct segment *children[2];
    uint64_t subtree_count;
    int64_t subtree_due; /* The least of the asked segments' due times. */
    bool subtree_has_unasked;
    bool subtree_has_unsettled;

    /* After changing these, call segment_changed(). */
    bool unsettled;
    uint8_t expiry_count;
    uint32_t count;
    uint32_t stored; /* About how many rows a scan of it meets. */
    int64_t exact_until;
    int64_t *expiries; /* Of its rows that end by `exact_until`, latest first. */

    uint32_t priority;
    uint32_t key_size;
    uint8_t key[];
} segment;

typedef struct {
    segment *root;
    memory_budget *memory;
    size_t bytes;
    size_t segment_count;
    uint64_t random;
} segment_tree;

/* Starts with one unasked segment. The first segment, whose key is empty, is never removed. */
void segment_tree_init(segment_tree *tree, memory_budget *memory);
void segment_tree_free(segment_tree *tree);

static inline basalt_slice segment_key(const segment *s) {
    return basalt_slice_of(s->key, s->key_size);
}

/* The last millisecond in which its count is right as it stands. */
static inline int64_t segment_due(const segment *s) {
    int64_t expiry = s->expiry_count == 0 ? INT64_MAX : s->expiries[s->expiry_count - 1];
    return expiry < s->exact_until ? expiry : s->exact_until;
}

basalt_key_range segment_range(const segment *s);
segment *segment_next(const segment *s);
segment *segment_previous(const segment *s);

/* The segment that holds `key`. */
segment *segment_tree_find(const segment_tree *tree, basalt_slice key);

/* The sum of the counts before a segment. */
uint64_t segment_rank(const segment *s);

/* The segment in which the counts so far pass `rank`, or NULL if they never do. */
segment *segment_tree_select(const segment_tree *tree, uint64_t rank);

typedef struct {
    int64_t due_before;
    bool unasked;
    bool unsettled;
} segment_filter;

/* The first segment from `from` on that meets any of the filter's conditions, or NULL. */
segment *segment_first_matching(segment *from, segment_filter wanted);

/* Adds an unasked segment right after `before`. `key` must lie strictly inside that one. */
segment *segment_tree_insert(segment_tree *tree, segment *before, basalt_slice key);
void segment_tree_remove(segment_tree *tree, segment *s);
void segment_changed(segment *s);

/* Forgets its count. The caller then calls segment_changed(). */
void segment_clear(segment_tree *tree, segment *s, int64_t exact_until);

/* Lists a counted row's last millisecond; if there are too many, the segment falls due at the latest instead.
 */
void segment_add_expiry(segment_tree *tree, segment *s, int64_t until);
void segment_remove_expiry(segment *s, int64_t until);

#endif
