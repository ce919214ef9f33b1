#include "tests/support/fault_inode.h"

#include <sys/param.h>

#include "common/alloc.h"
#include "common/decoder.h"

enum {
    SECTOR_BYTES = 512,
    TORN_PERCENT = 30,
};

fault_inode *fault_inode_new(void) {
    return fault_inode_ref(basalt_alloc_zeroed(1, sizeof(fault_inode)));
}

fault_inode *fault_inode_ref(fault_inode *inode) {
    if (inode != NULL) inode->references++;
    return inode;
}

void fault_inode_unref(fault_inode *inode) {
    if (inode == NULL || --inode->references > 0) return;
    basalt_buffer_free(&inode->bytes);
    basalt_buffer_free(&inode->synced);
    basalt_buffer_free(&inode->unsynced);
    free(inode);
}

static void overwrite(basalt_buffer *file, uint64_t offset, basalt_slice bytes) {
    if (offset + bytes.size > file->size) {
        size_t growth = offset + bytes.size - file->size;
        memset(basalt_buffer_reserve(file, growth), 0, growth);
        file->size += growth;
    }
    if (bytes.size > 0) memcpy(file->data + offset, bytes.data, bytes.size);
}

void fault_inode_write(fault_inode *inode, uint64_t offset, basalt_slice bytes) {
    overwrite(&inode->bytes, offset, bytes);
    basalt_buffer_varint(&inode->unsynced, offset);
    basalt_buffer_sized(&inode->unsynced, bytes);
}

void fault_inode_sync(fault_inode *inode) {
    for (basalt_decoder in = basalt_decoder_of(basalt_buffer_slice(&inode->unsynced)); in.rest.size > 0;) {
        uint64_t offset = basalt_decode_varint(&in);
        overwrite(&inode->synced, offset, basalt_decode_sized(&in));
    }
    basalt_buffer_free(&inode->unsynced);
}

fault_inode *fault_inode_copy(const fault_inode *inode) {
    fault_inode *copy = fault_inode_new();
    basalt_buffer_set(&copy->bytes, basalt_buffer_slice(&inode->bytes));
    basalt_buffer_set(&copy->synced, basalt_buffer_slice(&inode->synced));
    basalt_buffer_set(&copy->unsynced, basalt_buffer_slice(&inode->unsynced));
    return copy;
}

static void keep_some_sectors(basalt_buffer *file, uint64_t offset, basalt_slice bytes, seeded *dice) {
    while (bytes.size > 0) {
        size_t size = MIN(bytes.size, SECTOR_BYTES - offset % SECTOR_BYTES);
        if (seeded_chance(dice, 50)) overwrite(file, offset, basalt_slice_of(bytes.data, size));
        offset += size;
        bytes = basalt_slice_skip(bytes, size);
    }
}

void fault_inode_cut_power(fault_inode *inode, seeded *dice, unsigned kept_percent) {
    for (basalt_decoder in = basalt_decoder_of(basalt_buffer_slice(&inode->unsynced)); in.rest.size > 0;) {
        uint64_t offset = basalt_decode_varint(&in);
        basalt_slice bytes = basalt_decode_sized(&in);
        if (!seeded_chance(dice, kept_percent)) continue;
        if (seeded_chance(dice, TORN_PERCENT)) {
            keep_some_sectors(&inode->synced, offset, bytes, dice);
        } else {
            overwrite(&inode->synced, offset, bytes);
        }
    }
    basalt_buffer_free(&inode->unsynced);
    basalt_buffer_set(&inode->bytes, basalt_buffer_slice(&inode->synced));
}
