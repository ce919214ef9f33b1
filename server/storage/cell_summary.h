/* cell_summary.h: what a file or a run holds, known without reading it. */
#ifndef BASALT_SERVER_STORAGE_CELL_SUMMARY_H
#define BASALT_SERVER_STORAGE_CELL_SUMMARY_H

#include "server/storage/cursor.h"

/* No figure is negative. Each `min` and `max` pair is in the wrong order while there are no cells. */
typedef struct {
    int64_t cell_count;
    int64_t marker_count;
    int64_t min_timestamp;
    int64_t max_timestamp;
    int64_t min_sequence;
    int64_t max_sequence;
    int64_t min_lives_until; /* By the cells' own TTLs; INT64_MAX for a cell with none. */
    int64_t max_lives_until;
    int64_t min_put_timestamp;
} cell_summary;

cell_summary cell_summary_empty(void);
void cell_summary_add(cell_summary *summary, const stored_cell *cell);
void cell_summary_merge(cell_summary *summary, const cell_summary *other);

#endif
