/* What a region keeps in its manifest: its runs, and how much of the log they cover. */
#include <inttypes.h>

#include "common/alloc.h"
#include "common/decoder.h"
#include "server/region/index_build.h"
#include "server/region/state.h"

enum {
    STORE_INDEX_IS_BUILT = 1
};

typedef struct {
    uint64_t flushed_sequence;
    int64_t last_stamp_ms;
    int64_t last_flush_ms;
    int64_t last_major_compaction_ms;
    size_t store_count;
} manifest_header;

static void encode_header(basalt_buffer *out, manifest_header header) {
    basalt_buffer_varint(out, header.flushed_sequence);
    basalt_buffer_varint(out, (uint64_t)header.last_stamp_ms);
    basalt_buffer_varint(out, (uint64_t)header.last_flush_ms);
    basalt_buffer_varint(out, (uint64_t)header.last_major_compaction_ms);
    basalt_buffer_varint(out, header.store_count);
}

void region_manifest_encode_empty(basalt_buffer *out) {
    encode_header(out, (manifest_header){0});
}

static void remember_named(region *r, const view *v) {
    r->named_count = table_schema_store_count(v->schema);
    r->named = basalt_alloc_zeroed(r->named_count, sizeof(run_list *));
    for (size_t i = 0; i < r->named_count; i++) {
        r->named[i] = run_list_ref(v->stores[i].runs);
    }
}

void region_manifest_forget(region *r) {
    for (size_t i = 0; i < r->named_count; i++) {
        run_list_unref(r->named[i]);
    }
    free(r->named);
    r->named = NULL;
    r->named_count = 0;
}

static void release_named(region *r) {
    for (size_t i = 0; i < r->named_count; i++) {
        run_list_count_names(r->named[i], -1);
    }
    region_manifest_forget(r);
}

static void decode_store(region *r, basalt_decoder *in) {
    uint64_t id = basalt_decode_varint(in);
    uint8_t flags = basalt_decode_u8(in);
    basalt_decoder runs = basalt_decoder_of(basalt_decode_sized(in));
    size_t store;
    if (in->failed || !table_schema_find_store(r->view->schema, (uint32_t)id, &store)) return;
    if (r->view->stores[store].runs == NULL)
        r->view->stores[store].runs = run_list_decode(&runs, r->engine->files);
    if (!basalt_decoder_finished(&runs)) basalt_decoder_fail(in);
    if (flags & STORE_INDEX_IS_BUILT) region_record_built_index(r, (built_index){(uint32_t)id, 0});
}

basalt_status region_manifest_load(region *r, basalt_error *err) {
    basalt_buffer payload = {0};
    basalt_status rc = manifest_load(r->engine->manifests, r->id, &r->manifest_step, &payload, err);
    if (rc == BASALT_OK) {
        basalt_decoder in = basalt_decoder_of(basalt_buffer_slice(&payload));
        r->view->flushed_sequence = basalt_decode_varint(&in);
        r->applied_sequence = r->view->flushed_sequence;
        r->last_stamp_ms = (int64_t)basalt_decode_varint(&in);
        r->last_flush_ms = (int64_t)basalt_decode_varint(&in);
        r->last_major_compaction_ms = (int64_t)basalt_decode_varint(&in);
        for (size_t left = basalt_decode_count(&in); left > 0; left--) {
            decode_store(r, &in);
        }
        remember_named(r, r->view);
        if (!basalt_decoder_finished(&in)) rc = basalt_fail(err, BASALT_CORRUPT, "its manifest is malformed");
    }
    basalt_buffer_free(&payload);
    return rc;
}

static void encode(basalt_buffer *out, region *r, const view *v) {
    size_t count = table_schema_store_count(v->schema);
    encode_header(out, (manifest_header){v->flushed_sequence, r->last_stamp_ms, r->last_flush_ms,
                                         r->last_major_compaction_ms, count});
    basalt_buffer runs = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t id = table_schema_store_id(v->schema, i);
        basalt_buffer_varint(out, id);
        basalt_buffer_u8(out, region_has_index(r, id, v->flushed_sequence) ? STORE_INDEX_IS_BUILT : 0);
        runs.size = 0;
        run_list_encode(&runs, v->stores[i].runs);
        basalt_buffer_sized(out, basalt_buffer_slice(&runs));
    }
    basalt_buffer_free(&runs);
}

basalt_status region_manifest_commit(region *r, const view *next, basalt_error *err) {
    engine *e = r->engine;
    if (r->destroyed) return BASALT_OK;
    if (engine_has_failed(e)) return basalt_fail(err, BASALT_IO, "the server has stopped writing");
    basalt_buffer payload = {0};
    encode(&payload, r, next);
    basalt_status rc =
        manifest_commit(e->manifests, r->id, &r->manifest_step, basalt_buffer_slice(&payload), err);
    basalt_buffer_free(&payload);
    if (rc != BASALT_OK && !engine_has_failed(e)) return rc;

    /* A step that is in doubt may name the new files or the old, so then both stay. */
    for (size_t i = 0; i < table_schema_store_count(next->schema); i++) {
        run_list_count_names(next->stores[i].runs, 1);
    }
    if (rc != BASALT_OK) return rc;
    release_named(r);
    remember_named(r, next);
    return BASALT_OK;
}

void region_manifest_remove(region *r) {
    /* A step of the catalog that is in doubt may name the region after all. */
    if (engine_has_failed(r->engine)) return;
    manifest_remove(r->engine->manifests, r->id, r->manifest_step);
    release_named(r);
}

basalt_status region_install_runs(region *r, view *draft, bool ends_flush, basalt_error *err) {
    basalt_status rc = file_pool_sync(r->engine->files, err);
    if (rc == BASALT_OK) rc = region_manifest_commit(r, draft, err);
    if (rc != BASALT_OK || r->destroyed) {
        view_unref(draft);
        return rc;
    }
    /* Writers went on meanwhile, so the memtables are taken afresh. */
    pthread_mutex_lock(&r->write_lock);
    view *next = view_new(draft->schema, r->view);
    next->flushed_sequence = draft->flushed_sequence;
    next->cleanups = draft->cleanups;
    for (size_t i = 0; i < table_schema_store_count(next->schema); i++) {
        store_view *store = &next->stores[i];
        run_list_unref(store->runs);
        store->runs = run_list_ref(draft->stores[i].runs);
        if (!ends_flush) continue;
        memtable_unref(store->frozen);
        store->frozen = NULL;
    }
    if (ends_flush) r->oldest_unflushed = r->oldest_active;
    view *old = region_swap_view(r, next);
    pthread_mutex_unlock(&r->write_lock);
    view_unref(old);
    view_unref(draft);
    return BASALT_OK;
}

view *region_draft_view(region *r) {
    view *current = region_view(r);
    view *draft = view_new(current->schema, current);
    view_unref(current);
    return draft;
}
