/* compaction_policy.h: which neighbouring runs to merge, judged by their sizes. */
#ifndef BASALT_SERVER_STORAGE_COMPACTION_POLICY_H
#define BASALT_SERVER_STORAGE_COMPACTION_POLICY_H

#include "server/storage/run.h"

enum {
    COMPACTION_MAX_RUNS = 12 /* Past this, runs are merged whatever their sizes. */
};

typedef struct {
    size_t first;
    size_t count; /* 0 when nothing is worth merging. */
} run_window;

run_window compaction_choose_by_size(const run_list *list);

#endif
