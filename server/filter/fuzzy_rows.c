/* FuzzyRowFilter. A row shorter than a key is compared on the bytes it has, and no hint jumps over one.
 *
 * Keys with one mask form a group, which is sorted and searched like a trie. Each group knows the edge of its
 * next possible match, and the groups wait in a heap, so a row costs only the groups whose edge it has
 * reached. */
#include <stdlib.h>

#include "server/filter/node.h"

typedef struct {
    const basalt_fuzzy_key *keys;
    size_t key_count;
    uint8_t *edge; /* As filter_node_seek_row() takes it. Empty until the group has seen a row. */
    size_t edge_size;
} fuzzy_group;

typedef struct {
    fuzzy_group *heap; /* The nearest edge first. A group with no match ahead has left. */
    size_t count;
    bool reversed;
    size_t passed_count; /* Of the groups behind the heap, which no further row can match. */
} fuzzy_groups;

static int compare_masks(const basalt_fuzzy_key *a, const basalt_fuzzy_key *b) {
    return basalt_slice_compare(basalt_slice_of(a->mask, a->key.size), basalt_slice_of(b->mask, b->key.size));
}

static int compare_keys(const void *left, const void *right) {
    const basalt_fuzzy_key *a = left;
    const basalt_fuzzy_key *b = right;
    int order = compare_masks(a, b);
    return order != 0 ? order : basalt_slice_compare(a->key, b->key);
}

static basalt_status fuzzy_open(filter_node *node, basalt_error *err) {
    (void)err;
    basalt_arena *arena = &node->context->arena;
    size_t count = node->spec->fuzzy.count;
    basalt_fuzzy_key *keys = basalt_arena_alloc(arena, count * sizeof *keys);
    qsort(memcpy(keys, node->spec->fuzzy.items, count * sizeof *keys), count, sizeof *keys, compare_keys);

    fuzzy_groups *groups = basalt_arena_alloc(arena, sizeof *groups);
    *groups = (fuzzy_groups){basalt_arena_alloc(arena, count * sizeof *groups->heap),
                             .reversed = node->context->reversed};
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || compare_masks(&keys[i - 1], &keys[i]) != 0) {
            groups->heap[groups->count++] =
                (fuzzy_group){.keys = &keys[i], .edge = basalt_arena_alloc(arena, keys[i].key.size)};
        }
        groups->heap[groups->count - 1].key_count++;
    }
    node->state = groups;
    return BASALT_OK;
}

/* Keys of one group that agree on all the bytes before some position. */
typedef struct {
    const basalt_fuzzy_key *first;
    const basalt_fuzzy_key *end;
} key_span;

static const basalt_fuzzy_key *first_at_least(key_span span, size_t position, int byte) {
    while (span.first < span.end) {
        const basalt_fuzzy_key *middle = span.first + (span.end - span.first) / 2;
        if (middle->key.data[position] < byte) {
            span.first = middle + 1;
        } else {
            span.end = middle;
        }
    }
    return span.first;
}

/* The row's first `size` - 1 bytes, then `last`. A size of 0 says that no match lies ahead. */
typedef struct {
    size_t size;
    uint8_t last;
} edge_recipe;

/* For a row that leaves `span` at `position`, where `above` is the first key with a greater byte. */
static edge_recipe edge_below(key_span span, const basalt_fuzzy_key *above, size_t position) {
    if (above > span.first) return (edge_recipe){position + 1, above[-1].key.data[position] + 1};
    /* The bytes that matched so far are themselves a short row that matches. */
    return (edge_recipe){position > 0 ? position + 1 : 0, 0};
}

/* When the row does not match, moves the group's edge beyond it. */
static bool group_matches(fuzzy_group *group, basalt_slice row, bool reversed) {
    const uint8_t *mask = group->keys->mask;
    size_t size = row.size < group->keys->key.size ? row.size : group->keys->key.size;
    key_span span = {group->keys, group->keys + group->key_count};
    edge_recipe edge = {0};
    for (size_t at = 0; at < size; at++) {
        uint8_t byte = row.data[at];
        if (!mask[at]) {
            if (byte < 0xFF) edge = (edge_recipe){at + 1, byte + 1};
            continue;
        }
        key_span equal = {first_at_least(span, at, byte), first_at_least(span, at, byte + 1)};
        if (equal.end < span.end) edge = (edge_recipe){at + 1, equal.end->key.data[at]};
        if (equal.first < equal.end) {
            span = equal;
            continue;
        }
        if (reversed) edge = edge_below(span, equal.end, at);
        group->edge_size = edge.size;
        if (edge.size > 0)
            *basalt_store_slice(group->edge, basalt_slice_of(row.data, edge.size - 1)) = edge.last;
        return false;
    }
    return true;
}

static basalt_slice edge_of(const fuzzy_group *group) {
    return basalt_slice_of(group->edge, group->edge_size);
}

static bool has_reached(const fuzzy_groups *groups, basalt_slice row, basalt_slice edge) {
    return edge.size == 0 || (basalt_slice_compare(row, edge) < 0) == groups->reversed;
}

static bool is_nearer(const fuzzy_groups *groups, size_t a, size_t b) {
    basalt_slice edge = edge_of(&groups->heap[a]);
    basalt_slice other = edge_of(&groups->heap[b]);
    if (edge.size == 0 || other.size == 0) return other.size > 0;
    int order = basalt_slice_compare(edge, other);
    return groups->reversed ? order > 0 : order < 0;
}

static void swap_groups(fuzzy_group *a, fuzzy_group *b) {
    fuzzy_group first = *a;
    *a = *b;
    *b = first;
}

static void sift_down(fuzzy_groups *groups) {
    for (size_t parent = 0, child; (child = 2 * parent + 1) < groups->count; parent = child) {
        if (child + 1 < groups->count && is_nearer(groups, child + 1, child)) child++;
        if (!is_nearer(groups, child, parent)) return;
        swap_groups(&groups->heap[child], &groups->heap[parent]);
    }
}

static filter_verdict judge_row(filter_node *node, basalt_slice row) {
    fuzzy_groups *groups = node->state;
    fuzzy_group *nearest = groups->heap;
    while (groups->count > 0) {
        if (!has_reached(groups, row, edge_of(nearest))) return filter_node_seek_row(node, edge_of(nearest));
        if (group_matches(nearest, row, groups->reversed)) return FILTER_INCLUDE;
        if (nearest->edge_size == 0) {
            swap_groups(nearest, &groups->heap[--groups->count]);
            groups->passed_count++;
        }
        sift_down(groups);
    }
    node->finished = true;
    return FILTER_NEXT_ROW;
}

static filter_verdict fuzzy_judge_cell(filter_node *node, const basalt_cell *cell) {
    if (!node->row.found) {
        node->row.found = true;
        node->row.verdict = judge_row(node, cell->row);
        node->row.rejected = node->row.verdict != FILTER_INCLUDE;
    }
    return node->row.verdict;
}

static bool fuzzy_rejects_row(filter_node *node) {
    return node->row.rejected || node->finished;
}

static void fuzzy_rewind(filter_node *node) {
    fuzzy_groups *groups = node->state;
    groups->count += groups->passed_count;
    groups->passed_count = 0;
    for (size_t i = 0; i < groups->count; i++) {
        groups->heap[i].edge_size = 0;
    }
    node->finished = false;
}

const filter_class filter_fuzzy_row = {
    .traits = TRAIT_MAY_FINISH,
    .seeks = true,
    .open = fuzzy_open,
    .judge_cell = fuzzy_judge_cell,
    .rejects_row = fuzzy_rejects_row,
    .rewind = fuzzy_rewind,
};
