#include "server/paging/walker.h"

#include <sys/param.h>

#include "common/cell.h"
#include "server/region/follow.h"
#include "server/region/index_entry.h"

enum {
    MILEAGE_PER_BLOCK = 128
};

void walker_init(walker *w, const shape *counted, bool reversed, effort *work) {
    *w = (walker){.shape = counted, .effort = work, .row_query = counted->query, .value_query = query_all()};
    w->row_query.reversed = reversed;
    w->value_query.reversed = reversed;
}

static void detach(walker *w) {
    if (w->at.view == NULL) return;
    region_count_waste(w->region, w->schema, row_reader_take_waste(&w->rows));
    region_count_waste(w->region, w->schema, w->wasted);
    w->wasted = (wasted_steps){0};
    row_reader_detach(&w->rows);
    if (w->index != NULL) row_reader_detach(&w->values);
    sources_close(&w->entries);
    basalt_arena_reset(&w->cursor_arena);
    view_unref(w->at.view);
    w->at.view = NULL;
}

static void close_readers(walker *w) {
    if (w->schema == NULL) return;
    row_reader_close(&w->rows);
    if (w->index != NULL) row_reader_close(&w->values);
    table_schema_unref(w->schema);
    w->schema = NULL;
    w->index = NULL;
    basalt_arena_reset(&w->arena);
}

void walker_free(walker *w) {
    detach(w);
    close_readers(w);
    basalt_arena_free(&w->arena);
    basalt_arena_free(&w->cursor_arena);
    basalt_arena_free(&w->key_arena);
    basalt_buffer_free(&w->cells);
    basalt_buffer_free(&w->value_cells);
    basalt_buffer_free(&w->entry_row);
}

static basalt_status open_value_reader(walker *w, basalt_error *err) {
    size_t store;
    if (!table_schema_find_store(w->schema, w->shape->index_id, &store) || store < w->schema->family_count) {
        return basalt_fail(err, BASALT_BUSY, "the index is being changed");
    }
    const index_schema *index = &w->schema->indexes[store - w->schema->family_count];
    w->value_column = (column_selection){index->family, &index->qualifier, 1};
    w->value_query.columns = &w->value_column;
    w->value_query.column_count = 1;
    basalt_status rc = row_reader_open(&w->values, w->schema, &w->value_query, &w->arena, err);
    if (rc != BASALT_OK) return rc;
    row_reader_report_changes(&w->values);
    w->index = index;
    return BASALT_OK;
}

static basalt_status open_readers(walker *w, table_schema *schema, basalt_error *err) {
    close_readers(w);
    basalt_status rc = row_reader_open(&w->rows, schema, &w->row_query, &w->arena, err);
    if (rc != BASALT_OK) return rc;
    w->schema = table_schema_ref(schema);
    w->rows.only_exists = true;
    row_reader_report_changes(&w->rows);
    if (w->shape->kind != SHAPE_ROWS) rc = open_value_reader(w, err);
    if (rc != BASALT_OK) close_readers(w);
    return rc;
}

static bool has_failed(const walker *w) {
    return w->rows.context.failure.status != BASALT_OK || w->values.context.failure.status != BASALT_OK ||
           w->entry_context.failure.status != BASALT_OK;
}

basalt_status walker_attach(walker *w, region *r, const instant *at, basalt_error *err) {
    bool is_same = w->at.view == at->view && w->at.read_point == at->read_point && w->at.now_ms == at->now_ms;
    if (is_same && !has_failed(w)) return BASALT_OK;
    detach(w);
    if (w->schema != at->view->schema || has_failed(w)) {
        basalt_status rc = open_readers(w, at->view->schema, err);
        if (rc != BASALT_OK) return rc;
    }
    w->region = r;
    w->at = *at;
    view_ref(at->view);
    w->rows.context.may_block = w->effort->may_block;
    w->values.context.may_block = w->effort->may_block;
    read_context_init(&w->entry_context, w->effort->may_block, false);
    row_reader_attach(&w->rows, at, &w->cursor_arena);
    if (w->index != NULL) row_reader_attach(&w->values, at, &w->cursor_arena);
    if (w->shape->kind == SHAPE_INDEX_ENTRIES) {
        sources_open(&w->entries, view_find_store(at->view, w->shape->index_id), at->read_point, 0,
                     &w->entry_context, &w->cursor_arena);
    }
    return BASALT_OK;
}

static basalt_status survey_row(walker *w, sighting *out, basalt_error *err) {
    w->effort->left--;
    basalt_status rc = row_reader_survey(&w->rows, &w->cells, &out->survey, err);
    out->row = w->rows.row;
    out->key = w->rows.row;
    return rc;
}

static basalt_status survey_value(walker *w, basalt_error *err) {
    w->value_cells.size = 0;
    return row_reader_survey(&w->values, &w->value_cells, &w->next_value, err);
}

/* Brings the indexed column, if `next_value` is this row's, into what is known of the row. */
static void apply_value(walker *w, bool has_value, sighting *row) {
    basalt_slice key = {0};
    basalt_slice encoded = basalt_buffer_slice(&w->value_cells);
    basalt_cell cell;
    if (has_value && w->next_value.counts && basalt_cell_decode(&encoded, &cell, NULL) == BASALT_OK) {
        basalt_arena_reset(&w->key_arena);
        key = index_entry_key(w->index, w->schema->salt_bytes, row->row, cell.value, &w->key_arena);
    }
    bool wants_entry = w->shape->kind == SHAPE_INDEX_ENTRIES;
    if (wants_entry) row->key = key;
    row->survey.counts &= (key.size > 0) == wants_entry;
    /* Time may as well move the row within the order as end it. */
    row->survey.then_expires = false;
    if (!has_value) return;
    row->survey.unsettled |= w->next_value.unsettled;
    row->survey.unchanged_until = MIN(row->survey.unchanged_until, w->next_value.unchanged_until);
}

basalt_status walker_probe(walker *w, basalt_slice row, sighting *out, basalt_error *err) {
    w->effort->left -= EFFORT_PER_LOOKUP;
    row_reader_rewind(&w->rows);
    row_reader_find(&w->rows, row);
    basalt_status rc = survey_row(w, out, err);
    if (rc != BASALT_OK || w->index == NULL) return rc;
    row_reader_find(&w->values, row);
    rc = survey_value(w, err);
    apply_value(w, w->next_value.exists, out);
    return rc;
}

void walker_seek_rows(walker *w, basalt_key_range range) {
    w->effort->left -= EFFORT_PER_LOOKUP;
    row_reader_rewind(&w->rows);
    row_reader_seek(&w->rows, range);
    if (w->index != NULL) row_reader_seek(&w->values, range);
    w->has_next_value = false;
}

static bool value_is_behind(const walker *w, basalt_slice row) {
    if (!w->has_next_value) return true;
    if (!w->next_value.exists) return false;
    int order = basalt_slice_compare(w->values.row, row);
    return w->row_query.reversed ? order > 0 : order < 0;
}

basalt_status walker_next_row(walker *w, sighting *out, basalt_error *err) {
    basalt_status rc = survey_row(w, out, err);
    if (rc != BASALT_OK || w->index == NULL || !out->survey.exists) return rc;
    while (rc == BASALT_OK && value_is_behind(w, out->row)) {
        rc = survey_value(w, err);
        w->has_next_value = true;
    }
    apply_value(w, w->next_value.exists && basalt_slice_equal(w->values.row, out->row), out);
    return rc;
}

void walker_seek(walker *w, basalt_key_range range) {
    if (w->shape->kind != SHAPE_INDEX_ENTRIES) {
        walker_seek_rows(w, range);
        return;
    }
    w->effort->left -= EFFORT_PER_LOOKUP;
    w->range = range;
    w->is_on_entry = false;
    bool reversed = w->row_query.reversed;
    sources_seek(&w->entries, reversed ? range.high : range.low, reversed);
}

basalt_status walker_next(walker *w, sighting *out, basalt_error *err) {
    if (w->shape->kind != SHAPE_INDEX_ENTRIES) return walker_next_row(w, out, err);
    merge *entries = &w->entries.cells;
    w->effort->left--;
    if (w->is_on_entry) merge_next_row(entries);
    /* A row with no cell is one written after this instant. */
    while (merge_has_row(entries) && entries->cell == NULL) {
        merge_next_row(entries);
    }
    w->is_on_entry = merge_has_row(entries) && basalt_key_range_contains(w->range, merge_row(entries));
    *out = (sighting){.survey = {.exists = w->is_on_entry, .unchanged_until = INT64_MAX}};
    if (w->is_on_entry) {
        out->key = merge_row(entries);
        out->row =
            index_entry_read(w->index, w->schema->salt_bytes, out->key, entries->cell, &w->entry_row).row;
    }
    if (w->entry_context.failure.status != BASALT_OK) *err = w->entry_context.failure;
    return w->entry_context.failure.status;
}

basalt_status walker_check_entry(walker *w, sighting *entry, basalt_error *err) {
    sighting row;
    basalt_status rc = walker_probe(w, entry->row, &row, err);
    if (rc != BASALT_OK) return rc;
    bool is_current = basalt_slice_equal(row.key, entry->key);
    entry->survey = row.survey;
    entry->survey.exists = true;
    entry->survey.counts &= is_current;
    if (is_current) return BASALT_OK;
    /* It goes only after its put has: by a flush first, if it is still in memory, and then by a merge. */
    w->wasted.in_files++;
    if (w->entries.cells.cell->sequence > w->at.view->flushed_sequence)
        w->wasted.in_memory += EFFORT_PER_LOOKUP;
    return BASALT_OK;
}

basalt_status walker_visit_versions(walker *w, basalt_slice row,
                                    void (*visit)(void *context, basalt_slice key), void *context,
                                    basalt_error *err) {
    source_set *family = &w->values.families[0].sources;
    sources_find_row(family, row);
    stored_cell start = cell_key_at(w->index->qualifier, INT64_MAX);
    merge_skip_to_cell(&family->cells, &start);
    uint64_t steps = 0;
    for (const stored_cell *cell;
         (cell = family->cells.cell) != NULL && basalt_slice_equal(cell->qualifier, start.qualifier);
         steps++) {
        basalt_arena_reset(&w->key_arena);
        basalt_slice key = index_entry_key(w->index, w->schema->salt_bytes, row, cell->value, &w->key_arena);
        if (cell->type == BASALT_CELL_PUT && key.size > 0) visit(context, key);
        merge_next_cell(&family->cells);
    }
    w->effort->left -= EFFORT_PER_LOOKUP * (int64_t)(1 + steps);
    uint32_t kept = w->values.families[0].options.family->max_versions;
    if (steps > kept) w->wasted.in_memory += steps - kept;
    if (w->values.context.failure.status != BASALT_OK) *err = w->values.context.failure;
    return w->values.context.failure.status;
}

uint64_t walker_mileage(const walker *w) {
    return w->rows.context.blocks_read * MILEAGE_PER_BLOCK + w->rows.surveyed_cells;
}
