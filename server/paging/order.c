/* Ranks across lanes. */
#include "server/paging/order.h"

#include <sys/param.h>

static const uint64_t FIRST_STRIDE = 128;

walker *order_walker(row_order *order, order_part *part, bool reversed) {
    if (part->walkers[reversed] == NULL) {
        part->walkers[reversed] = basalt_arena_alloc(order->arena, sizeof(walker));
        walker_init(part->walkers[reversed], &part->shape, reversed, order->effort);
    }
    return part->walkers[reversed];
}

void order_part_close(order_part *part) {
    for (size_t i = 0; i < BASALT_COUNT_OF(part->walkers); i++) {
        if (part->walkers[i] != NULL) walker_free(part->walkers[i]);
        part->walkers[i] = NULL;
    }
}

basalt_status order_measure(row_order *order, order_part *part, basalt_error *err) {
    part->total = 0;
    size_t kept = 0;
    for (size_t i = 0; i < part->lane_count; i++) {
        basalt_status rc = lane_measure(&part->lanes[i], order_walker(order, part, false), err);
        if (rc == BASALT_OK && order->effort->left <= 0) rc = effort_check(order->effort, err);
        if (rc != BASALT_OK) return rc;
        part->total += part->lanes[i].total;
        if (part->lanes[i].total > 0) part->lanes[kept++] = part->lanes[i];
    }
    part->lane_count = kept;
    return BASALT_OK;
}

static basalt_status rank_in_part(row_order *order, order_part *part, gap place, uint64_t *rank,
                                  basalt_error *err) {
    *rank = 0;
    for (const lane *l = part->lanes; l < part->lanes + part->lane_count; l++) {
        uint64_t own;
        basalt_status rc =
            lane_rank(l, order_walker(order, part, false), lane_key_at(l, place, order->arena), &own, err);
        if (rc == BASALT_OK && order->effort->left <= 0) rc = effort_check(order->effort, err);
        if (rc != BASALT_OK) return rc;
        *rank += own;
    }
    return BASALT_OK;
}

basalt_status order_rank(row_order *order, gap place, uint64_t *rank, basalt_error *err) {
    *rank = 0;
    basalt_status rc = place.part < order->part_count
                           ? rank_in_part(order, &order->parts[place.part], place, rank, err)
                           : BASALT_OK;
    for (size_t i = 0; i < order->part_count && i < place.part; i++) {
        *rank += order->parts[i].total;
    }
    return rc;
}

/* A search of segment boundaries for the last key that surely has no more than `wanted` rows before it. */
typedef struct {
    const order_part *part;
    uint64_t wanted;
    basalt_slice best;
    bool has_limit;
    basalt_slice limit; /* The least key tried that may have more. */
    basalt_arena scratch;
} boundary_search;

static void bound_rank(boundary_search *search, const lane *l, basalt_slice key, uint64_t *least,
                       uint64_t *most) {
    lane_bound_rank(l, lane_key_at(l, (gap){.key = key}, &search->scratch), least, most);
    basalt_arena_reset(&search->scratch);
}

static bool is_surely_before(boundary_search *search, basalt_slice key) {
    if (basalt_slice_compare(key, search->best) <= 0) return true;
    if (search->has_limit && basalt_slice_compare(key, search->limit) >= 0) return false;
    uint64_t sum = 0;
    for (size_t i = 0; i < search->part->lane_count && sum <= search->wanted; i++) {
        uint64_t least;
        uint64_t most;
        bound_rank(search, &search->part->lanes[i], key, &least, &most);
        sum += most;
    }
    if (sum <= search->wanted) {
        search->best = key;
    } else {
        search->limit = key;
        search->has_limit = true;
    }
    return sum <= search->wanted;
}

/* The first lane narrows the search to one of its segments, so each later lane has few boundaries left to
 * try. */
static void search_lane(boundary_search *search, const lane *l) {
    uint64_t low;
    uint64_t high = l->total;
    uint64_t unused;
    bound_rank(search, l, search->best, &low, &unused);
    if (search->has_limit) bound_rank(search, l, search->limit, &unused, &high);
    /* Lanes are mostly alike, so this starts where the rank would then lie, and strides out from there. Those
     * tries share their paths through the trees, where plain halving would wait for memory on each. */
    uint64_t guess = (uint64_t)((double)search->wanted / (double)search->part->total * (double)l->total);
    for (uint64_t stride = FIRST_STRIDE; low < high; stride = MIN(2 * stride, l->total + FIRST_STRIDE)) {
        uint64_t middle = guess >= low && guess < high ? guess : low + (high - low) / 2;
        if (is_surely_before(search, lane_boundary_before(l, middle))) {
            low = middle + 1;
            guess = middle + stride;
        } else {
            high = middle;
            guess = middle - MIN(stride, middle);
        }
    }
}

static basalt_slice boundary_before(const order_part *part, uint64_t rank) {
    if (!part->lanes_interleave) {
        const lane *l = part->lanes;
        for (; rank >= l->total; l++) {
            rank -= l->total;
        }
        return lane_boundary_before(l, rank);
    }
    boundary_search search = {.part = part, .wanted = rank};
    for (size_t i = 0; i < part->lane_count; i++) {
        search_lane(&search, &part->lanes[i]);
    }
    basalt_arena_free(&search.scratch);
    return search.best;
}

basalt_status order_locate(row_order *order, uint64_t rank, gap *place, uint64_t *skip, basalt_error *err) {
    *place = GAP_AT_START;
    while (rank >= order->parts[place->part].total) {
        rank -= order->parts[place->part++].total;
        BASALT_ASSERT(place->part < order->part_count);
    }
    order_part *part = &order->parts[place->part];
    place->key = boundary_before(part, rank);
    uint64_t before;
    basalt_status rc = rank_in_part(order, part, *place, &before, err);
    *skip = rank - before;
    return rc;
}
