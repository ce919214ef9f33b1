/* Reads whose cost should not depend on --history or --columns. Run each with two values, on two tables. */
#include "client/shell/bench/data.h"

#include <stdio.h>

enum {
    SLICE_COLUMNS = 10
};

static basalt_cell value_at(const bench_settings *settings, uint64_t number, int64_t timestamp) {
    basalt_cell cell = basalt_value_cell(BENCH_FAMILY, BENCH_QUALIFIER, bench_value_of(settings, number));
    cell.timestamp = timestamp;
    return cell;
}

/* Writes row 0 again and again, each time followed by a marker of the variant's type, if it has one. */
static basalt_status fill_history(const bench_settings *settings, const bench_load *load, basalt_table *table,
                                  basalt_error *err) {
    const basalt_cell_type *marker = load->variant;
    bench_key key = bench_key_of(settings, 0);
    bench_filler *filler = bench_filler_new(table);
    for (uint64_t i = 1; i <= settings->history; i++) {
        bench_filler_add(filler, key, value_at(settings, i, (int64_t)i));
        if (marker == NULL) continue;
        bench_filler_add(filler, key, basalt_marker_cell(*marker, BENCH_FAMILY, BENCH_QUALIFIER, (int64_t)i));
    }
    bench_filler_add(filler, key, value_at(settings, 0, (int64_t)settings->history + 1));
    return bench_filler_finish(filler, err);
}

static basalt_status start_get(bench_op *op, basalt_error *err) {
    bench_key key = bench_key_of(op->settings, 0);
    basalt_get_request get = {.row = bench_key_slice(&key)};
    return basalt_start(op->table, &(basalt_action){.get = &get}, 1, &op->call, err);
}

static basalt_status check_get(bench_op *op, basalt_error *err) {
    basalt_status rc = basalt_wait(op->call, err);
    if (rc != BASALT_OK) return rc;
    op->rows_checked++;
    return bench_verify(op, bench_row_is(op->settings, &basalt_call_outcome(op->call, 0)->row, 0), err);
}

static basalt_status fill_queue(const bench_settings *settings, const bench_load *load, basalt_table *table,
                                basalt_error *err) {
    (void)load;
    bench_filler *filler = bench_filler_new(table);
    for (uint64_t row = 0; row <= settings->history; row++) {
        bench_filler_add(filler, bench_key_of(settings, row), value_at(settings, row, 1));
    }
    basalt_cell marker =
        basalt_marker_cell(BASALT_CELL_DELETE_FAMILY, BENCH_FAMILY, BENCH_QUALIFIER, BASALT_NOW);
    for (uint64_t row = 0; row < settings->history; row++) {
        bench_filler_add(filler, bench_key_of(settings, row), marker);
    }
    return bench_filler_finish(filler, err);
}

static basalt_status start_head(bench_op *op, basalt_error *err) {
    return basalt_scanner_open(op->table, &(basalt_scan){.limit = 1}, &op->scanner, err);
}

static basalt_status check_head(bench_op *op, basalt_error *err) {
    const basalt_row *found;
    basalt_status rc = basalt_scanner_try_next(op->scanner, &found, err);
    if (rc != BASALT_OK) return rc;
    op->rows_checked++;
    return bench_verify(op, found != NULL && bench_row_is(op->settings, found, op->settings->history), err);
}

/* The columns are named as rows are. */
static basalt_status fill_wide_row(const bench_settings *settings, const bench_load *load,
                                   basalt_table *table, basalt_error *err) {
    (void)load;
    bench_filler *filler = bench_filler_new(table);
    for (uint64_t i = 0; i < settings->columns; i++) {
        bench_key qualifier = bench_key_of(settings, i);
        bench_filler_add(
            filler, bench_key_of(settings, 0),
            basalt_value_cell(BENCH_FAMILY, bench_key_slice(&qualifier), bench_value_of(settings, i)));
    }
    return bench_filler_finish(filler, err);
}

static basalt_status start_slice(bench_op *op, basalt_error *err) {
    op->row = op->random % (op->settings->columns - SLICE_COLUMNS + 1);
    bench_key key = bench_key_of(op->settings, 0);
    bench_key first = bench_key_of(op->settings, op->row);
    bench_key stop = bench_key_of(op->settings, op->row + SLICE_COLUMNS);
    char filter[96];
    snprintf(filter, sizeof filter, "ColumnRangeFilter('%s', true, '%s', false)", first.bytes, stop.bytes);
    basalt_get_request get = {.row = bench_key_slice(&key), .select.filter = basalt_text(filter)};
    return basalt_start(op->table, &(basalt_action){.get = &get}, 1, &op->call, err);
}

static basalt_status check_slice(bench_op *op, basalt_error *err) {
    basalt_status rc = basalt_wait(op->call, err);
    if (rc != BASALT_OK) return rc;
    const basalt_row *found = &basalt_call_outcome(op->call, 0)->row;
    bool is_right = found->cell_count == SLICE_COLUMNS;
    for (size_t i = 0; is_right && i < SLICE_COLUMNS; i++) {
        is_right = basalt_slice_equal(found->cells[i].value, bench_value_of(op->settings, op->row + i));
    }
    op->rows_checked++;
    return bench_verify(op, is_right, err);
}

const bench_load bench_history_loads[] = {
    {"get-overwritten", "get a cell that was overwritten --history times", start_get, check_get,
     .fixture = &(const bench_fixture){"overwritten", "1", fill_history}},
    {"get-deleted-version", "the same, with each old version deleted", start_get, check_get,
     .variant = &(const basalt_cell_type){BASALT_CELL_DELETE_VERSION},
     .fixture = &(const bench_fixture){"deleted_version", "1", fill_history}},
    {"get-deleted-column", "the same, by column markers", start_get, check_get,
     .variant = &(const basalt_cell_type){BASALT_CELL_DELETE_COLUMN},
     .fixture = &(const bench_fixture){"deleted_column", "1", fill_history}},
    {"get-deleted-family", "the same, by family markers", start_get, check_get,
     .variant = &(const basalt_cell_type){BASALT_CELL_DELETE_FAMILY},
     .fixture = &(const bench_fixture){"deleted_family", "1", fill_history}},
    {"get-deleted-stamp", "the same, by family-version markers", start_get, check_get,
     .variant = &(const basalt_cell_type){BASALT_CELL_DELETE_FAMILY_VERSION},
     .fixture = &(const bench_fixture){"deleted_stamp", "1", fill_history}},
    {"queue-head", "read the first row after --history deleted ones", start_head, check_head,
     .fixture = &(const bench_fixture){"queue", "1", fill_queue}},
    {"column-slice", "get ten columns of a row of --columns", start_slice, check_slice,
     .fixture = &(const bench_fixture){"wide", "1", fill_wide_row}},
    {0},
};
