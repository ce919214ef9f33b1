#include "server/storage/cell_summary.h"

#include <sys/param.h>

cell_summary cell_summary_empty(void) {
    return (cell_summary){
        .min_timestamp = INT64_MAX,
        .min_sequence = INT64_MAX,
        .min_lives_until = INT64_MAX,
        .min_put_timestamp = INT64_MAX,
    };
}

void cell_summary_merge(cell_summary *summary, const cell_summary *other) {
    summary->cell_count += other->cell_count;
    summary->marker_count += other->marker_count;
    summary->min_timestamp = MIN(summary->min_timestamp, other->min_timestamp);
    summary->max_timestamp = MAX(summary->max_timestamp, other->max_timestamp);
    summary->min_sequence = MIN(summary->min_sequence, other->min_sequence);
    summary->max_sequence = MAX(summary->max_sequence, other->max_sequence);
    summary->min_lives_until = MIN(summary->min_lives_until, other->min_lives_until);
    summary->max_lives_until = MAX(summary->max_lives_until, other->max_lives_until);
    summary->min_put_timestamp = MIN(summary->min_put_timestamp, other->min_put_timestamp);
}

void cell_summary_add(cell_summary *summary, const stored_cell *cell) {
    bool is_put = cell->type == BASALT_CELL_PUT;
    cell_summary one = {
        .cell_count = 1,
        .marker_count = !is_put,
        .min_timestamp = cell->timestamp,
        .max_timestamp = cell->timestamp,
        .min_sequence = (int64_t)cell->sequence,
        .max_sequence = (int64_t)cell->sequence,
        .min_lives_until = cell_lives_until(cell),
        .max_lives_until = cell_lives_until(cell),
        .min_put_timestamp = is_put ? cell->timestamp : INT64_MAX,
    };
    cell_summary_merge(summary, &one);
}
