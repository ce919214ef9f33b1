#include "server/paging/registry.h"

#include <search.h>

#include "common/alloc.h"
#include "server/region/follow.h"

static tracker *add_tracker(paging *p, region *r) {
    tracker *t = tracker_new(r, engine_memory(p->engine));
    void *added = tsearch(t, &p->by_region, basalt_sort_by_u64);
    BASALT_ASSERT(added != NULL);
    TAILQ_INSERT_TAIL(&p->trackers, t, link);
    if (p->tracker_count++ == 0 && p->keeper != NULL) ticker_hurry(p->keeper);
    return t;
}

static bool is_free(const tracker *t) {
    return t->turn == t->next_turn;
}

/* Says whether all that exist are free. */
static bool find_trackers(paging *p, region *const *regions, size_t count, tracker **out) {
    bool all_free = true;
    for (size_t i = 0; i < count; i++) {
        uint64_t id = region_id(regions[i]);
        tracker **found = tfind(&id, &p->by_region, basalt_sort_by_u64);
        out[i] = found == NULL ? NULL : *found;
        all_free &= out[i] == NULL || is_free(out[i]);
    }
    return all_free;
}

static void wait_for_turns(paging *p, tracker **trackers, size_t count) {
    uint64_t *turns = basalt_alloc_zeroed(count, sizeof *turns);
    for (size_t i = 0; i < count; i++) {
        if (trackers[i] != NULL) turns[i] = trackers[i]->next_turn - 1;
    }
    for (size_t i = 0; i < count; i++) {
        while (trackers[i] != NULL && trackers[i]->turn != turns[i]) {
            pthread_cond_wait(&p->released, &p->lock);
        }
    }
    free(turns);
}

bool registry_claim(paging *p, region *const *regions, size_t count, bool creates, bool may_block,
                    tracker **out) {
    pthread_mutex_lock(&p->lock);
    bool all_free = find_trackers(p, regions, count, out);
    for (size_t i = 0; i < count && (all_free || may_block); i++) {
        if (out[i] == NULL && creates) out[i] = add_tracker(p, regions[i]);
        if (out[i] != NULL) out[i]->next_turn++;
    }
    if (!all_free && may_block) wait_for_turns(p, out, count);
    pthread_mutex_unlock(&p->lock);
    return all_free || may_block;
}

static void remove_if_unused(paging *p, tracker *t) {
    if (t->census_count > 0 || !is_free(t)) return;
    tdelete(t, &p->by_region, basalt_sort_by_u64);
    TAILQ_REMOVE(&p->trackers, t, link);
    p->tracker_count--;
    /* Under the lock, so that it cannot undo the following of the region's next tracker. */
    region_unfollow(t->region);
    tracker_free(t);
}

void registry_release(paging *p, tracker *const *trackers, size_t count) {
    pthread_mutex_lock(&p->lock);
    for (size_t i = 0; i < count; i++) {
        if (trackers[i] == NULL) continue;
        trackers[i]->turn++;
        remove_if_unused(p, trackers[i]);
    }
    pthread_cond_broadcast(&p->released);
    pthread_mutex_unlock(&p->lock);
}

tracker *registry_claim_next(paging *p) {
    pthread_mutex_lock(&p->lock);
    tracker *t;
    TAILQ_FOREACH(t, &p->trackers, link) {
        if (is_free(t)) break;
    }
    if (t != NULL) {
        t->next_turn++;
        TAILQ_REMOVE(&p->trackers, t, link);
        TAILQ_INSERT_TAIL(&p->trackers, t, link);
    }
    pthread_mutex_unlock(&p->lock);
    return t;
}

size_t registry_count(paging *p) {
    pthread_mutex_lock(&p->lock);
    size_t count = p->tracker_count;
    pthread_mutex_unlock(&p->lock);
    return count;
}

static bool drop_longest_unused(paging *p) {
    tracker *owner = NULL;
    census *oldest = NULL;
    tracker *t;
    TAILQ_FOREACH(t, &p->trackers, link) {
        census *c = is_free(t) ? tracker_longest_unused(t) : NULL;
        if (c == NULL || (oldest != NULL && c->last_used_ns >= oldest->last_used_ns)) continue;
        owner = t;
        oldest = c;
    }
    if (oldest == NULL) return false;
    tracker_drop(owner, oldest);
    remove_if_unused(p, owner);
    return true;
}

void registry_trim(paging *p) {
    memory_budget *memory = engine_memory(p->engine);
    if (!memory_is_over(memory, MEMORY_CENSUSES)) return;
    pthread_mutex_lock(&p->lock);
    while (memory_is_over(memory, MEMORY_CENSUSES) && drop_longest_unused(p)) {
    }
    pthread_mutex_unlock(&p->lock);
}
