/* splits.h: the keys at which `create` cuts a new table into regions. */
#ifndef BASALT_SHELL_SPLITS_H
#define BASALT_SHELL_SPLITS_H

#include "client/shell/commands/options.h"

typedef struct {
    basalt_slice *keys;
    size_t count;
    size_t capacity;
    bool given;
} shell_splits;

/* Reads SPLITS, SPLITS_FILE, or NUMREGIONS with SPLITALGO. A table may have only one of them. */
void shell_read_splits(shell_options *options, shell_splits *splits);

#endif
