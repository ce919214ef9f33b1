/* fault_names.h: the names in a fault_fs, both as they are seen and as they are on the platter. */
#ifndef BASALT_TESTS_SUPPORT_FAULT_NAMES_H
#define BASALT_TESTS_SUPPORT_FAULT_NAMES_H

#include "server/fs/fs.h"
#include "tests/support/fault_inode.h"

/* A name; or a change, which makes `path` and removes `old_path` in one step, and may lack either. */
typedef struct {
    fs_path path;
    fs_path old_path;
    fault_inode *inode; /* NULL for a directory. */
} fault_name;

typedef struct {
    fault_name *items;
    size_t count;
    size_t capacity;
} fault_name_list;

/* Zeroed, it is empty. */
typedef struct {
    fault_name_list seen;
    fault_name_list synced;
    fault_name_list unsynced; /* Changes, in order. */
} fault_names;

void fault_names_free(fault_names *names);

const fault_name *fault_names_find(const fault_names *names, const char *path);
fs_path fault_names_directory_of(const char *path);

/* Either path may be empty. */
void fault_names_change(fault_names *names, const char *old_path, const char *path, fault_inode *inode);
void fault_names_sync(fault_names *names, const char *directory);

/* With copies of the files. */
fault_names fault_names_copy(const fault_names *names);

/* Keeps or drops each unsynced change, and does the like to the bytes of the files that are left. */
void fault_names_cut_power(fault_names *names, seeded *dice, unsigned kept_percent);

#endif
