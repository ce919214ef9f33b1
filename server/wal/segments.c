#include "server/wal/segments.h"

#include "common/alloc.h"
#include "server/runtime/checksum.h"

enum {
    MAX_REUSABLE = 8,
    ZEROES_BYTES = 256 * 1024,
};

/* Slot MAX_REUSABLE is for a new file. */
static fs_path reusable_path(size_t slot) {
    return fs_path_of(LOG_DIRECTORY "/reusable-%zu", slot);
}

static basalt_status sync_names(segment_store *store, basalt_error *err) {
    return store->disk->sync_directory(store->disk, LOG_DIRECTORY, err);
}

/* Each removal is synced before the next, or a power cut could leave a gap in the log. */
static basalt_status remove_segment(segment_store *store, uint64_t number, basalt_error *err) {
    basalt_status rc = store->disk->remove(store->disk, log_segment_path(number).text, err);
    return rc == BASALT_OK || rc == BASALT_NOT_FOUND ? sync_names(store, err) : rc;
}

static void discard_reusable(segment_store *store) {
    for (size_t slot = 0; slot <= MAX_REUSABLE; slot++) {
        fs_discard(store->disk, reusable_path(slot).text);
    }
    store->reusable_count = 0;
}

basalt_status segment_store_open(segment_store *store, fs *disk, uint64_t usual_bytes, basalt_error *err) {
    *store = (segment_store){.disk = disk, .usual_bytes = usual_bytes, .next_number = 1};
    basalt_arena arena = {0};
    uint64_t *numbers;
    size_t count;
    basalt_status rc = log_list_segments(disk, &arena, &numbers, &count, err);
    for (size_t i = 0; i < count && rc == BASALT_OK; i++) {
        rc = remove_segment(store, numbers[i], err);
        store->next_number = numbers[i] + 1;
    }
    discard_reusable(store);
    basalt_arena_free(&arena);
    return rc;
}

static basalt_status write_zeroes(fs_file *file, uint64_t size, basalt_error *err) {
    uint8_t *zeroes = basalt_alloc_zeroed(ZEROES_BYTES, 1);
    basalt_status rc = BASALT_OK;
    for (uint64_t at = 0; at < size && rc == BASALT_OK; at += ZEROES_BYTES) {
        size_t count = size - at < ZEROES_BYTES ? size - at : ZEROES_BYTES;
        rc = file->fs->write(file, at, basalt_slice_of(zeroes, count), err);
        file->fs->start_writeback(file, at, count);
    }
    free(zeroes);
    return rc;
}

static basalt_status write_blank(fs *disk, const char *path, bool is_new, const log_segment_header *header,
                                 basalt_error *err) {
    fs_file *file;
    basalt_status rc = disk->open(disk, path, is_new ? FS_CREATE : FS_WRITE, &file, err);
    if (rc != BASALT_OK) return rc;
    basalt_buffer bytes = {0};
    log_segment_header_encode(&bytes, header);
    if (is_new) rc = write_zeroes(file, header->size, err);
    if (rc == BASALT_OK) rc = disk->write(file, 0, basalt_buffer_slice(&bytes), err);
    if (rc == BASALT_OK) rc = disk->sync(file, err);
    basalt_buffer_free(&bytes);
    disk->close(file);
    return rc;
}

basalt_status segment_store_prepare(segment_store *store, uint64_t size, log_segment *out,
                                    basalt_error *err) {
    fs *disk = store->disk;
    bool is_new = size != store->usual_bytes || store->reusable_count == 0;
    fs_path draft = reusable_path(is_new ? MAX_REUSABLE : --store->reusable_count);
    fs_path path = log_segment_path(store->next_number);
    *out = (log_segment){.header = {store->next_number, checksum_random_seed(), size}};

    basalt_status rc = write_blank(disk, draft.text, is_new, &out->header, err);
    if (rc == BASALT_OK) rc = disk->rename(disk, draft.text, path.text, err);
    if (rc == BASALT_OK) rc = sync_names(store, err);
    if (rc == BASALT_OK) rc = disk->open(disk, path.text, FS_WRITE, &out->file, err);
    if (rc == BASALT_OK) {
        store->next_number++;
    } else {
        fs_discard(disk, draft.text);
    }
    return rc;
}

basalt_status segment_store_retire(segment_store *store, const log_segment_header *oldest,
                                   basalt_error *err) {
    if (oldest->size != store->usual_bytes || store->reusable_count == MAX_REUSABLE) {
        return remove_segment(store, oldest->number, err);
    }
    fs_path kept = reusable_path(store->reusable_count);
    basalt_status rc =
        store->disk->rename(store->disk, log_segment_path(oldest->number).text, kept.text, err);
    if (rc != BASALT_OK) return remove_segment(store, oldest->number, err);
    /* It may be written to again only once its old name is surely gone. */
    rc = sync_names(store, err);
    store->reusable_count += rc == BASALT_OK;
    return rc;
}

void segment_store_close(segment_store *store) {
    discard_reusable(store);
}
