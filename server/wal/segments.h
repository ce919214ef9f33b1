/* segments.h: the log's files. Each is written out in full before use, or is an old one reused, so that a
 * sync has no metadata to write and an append cannot meet a full disk. One thread at a time. */
#ifndef BASALT_SERVER_WAL_SEGMENTS_H
#define BASALT_SERVER_WAL_SEGMENTS_H

#include "server/wal/log_format.h"

typedef struct {
    fs_file *file; /* NULL for no segment. */
    log_segment_header header;
} log_segment;

typedef struct {
    fs *disk;
    uint64_t usual_bytes;
    uint64_t next_number;
    size_t reusable_count;
} segment_store;

/* Removes what an earlier run left, whose records must be needed no more. */
basalt_status segment_store_open(segment_store *store, fs *disk, uint64_t usual_bytes, basalt_error *err);

/* Makes the next segment, of `size` bytes, empty and durable under its name. */
basalt_status segment_store_prepare(segment_store *store, uint64_t size, log_segment *out, basalt_error *err);

/* Takes the oldest segment out of the log, and keeps it for reuse if there is call for it. */
basalt_status segment_store_retire(segment_store *store, const log_segment_header *oldest, basalt_error *err);

void segment_store_close(segment_store *store);

#endif
