/* filter_scan.h: runs a filter over an array of cells, calling its hooks as a region's reader does. */
#ifndef BASALT_TESTS_SUPPORT_FILTER_SCAN_H
#define BASALT_TESTS_SUPPORT_FILTER_SCAN_H

#include "common/buffer.h"
#include "server/filter/filter.h"

typedef struct {
    const basalt_cell *cells; /* In a table's order, whatever the direction. Every version is offered. */
    size_t cell_count;
    bool reversed;
    basalt_buffer output; /* What was kept, as filter_scan_print() writes it. */
    size_t judged_count;
} filter_scan;

/* Replaces the scan's output and count. */
basalt_status filter_scan_run(filter_scan *scan, const basalt_filter_node *tree, basalt_error *err);

/* Appends "row/family:qualifier@timestamp=value", after a space unless it is the first. */
void filter_scan_print(basalt_buffer *out, const basalt_cell *cell);

#endif
