/* fault_inode.h: the bytes of one file of a fault_fs, both as they are read and as they are on the platter.
 */
#ifndef BASALT_TESTS_SUPPORT_FAULT_INODE_H
#define BASALT_TESTS_SUPPORT_FAULT_INODE_H

#include "tests/support/seeded.h"

typedef struct fault_inode {
    size_t references;
    basalt_buffer bytes;
    basalt_buffer synced;
    basalt_buffer unsynced;   /* Each write since the last sync: a varint offset, then its sized bytes. */
    struct fault_inode *twin; /* While its disk is being copied: the copy. */
} fault_inode;

fault_inode *fault_inode_new(void);

/* These two take NULL. */
fault_inode *fault_inode_ref(fault_inode *inode);
void fault_inode_unref(fault_inode *inode);

void fault_inode_write(fault_inode *inode, uint64_t offset, basalt_slice bytes);
void fault_inode_sync(fault_inode *inode);

fault_inode *fault_inode_copy(const fault_inode *inode);

/* Keeps, drops or tears each unsynced write. */
void fault_inode_cut_power(fault_inode *inode, seeded *dice, unsigned kept_percent);

#endif
