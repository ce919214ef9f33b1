#include "server/paging/column_walk.h"

#include <sys/param.h>

#include "common/cell.h"
#include "server/region/row_reader.h"

enum {
    CELLS_PER_PIECE = 32
};

int column_place_compare(column_place a, column_place b) {
    if (a.family != b.family) return a.family < b.family ? -1 : 1;
    return basalt_slice_compare(a.qualifier, b.qualifier);
}

static bool can_seek(const query *q) {
    return q->filter == NULL && q->family_offset == 0 && q->family_limit == UINT32_MAX;
}

/* False if the query does not read this family. */
static bool select_family(const query *q, basalt_slice family, column_selection *out) {
    *out = (column_selection){.family = family};
    for (size_t i = 0; i < q->column_count; i++) {
        if (!basalt_slice_equal(q->columns[i].family, family)) continue;
        *out = q->columns[i];
        return true;
    }
    return q->column_count == 0;
}

typedef struct {
    column_walk *walk;
    column_place from;
    column_visitor visit;
    void *context;
    bool is_stopped;
    bool is_past_prefix;
    bool has_column;
    size_t family;
    basalt_buffer qualifier;
} visit_state;

static void visit_piece(visit_state *state, basalt_slice cells) {
    const table_schema *schema = state->walk->at.view->schema;
    basalt_slice prefix = state->walk->query->request->prefix;
    basalt_cell cell;
    for (const uint8_t *start = cells.data;
         !state->is_stopped && cells.size > 0 && basalt_cell_decode(&cells, &cell, NULL) == BASALT_OK;
         start = cells.data) {
        column_place column = {state->family, cell.qualifier};
        if (!basalt_slice_equal(cell.family, schema->families[column.family].name))
            table_schema_find_family(schema, cell.family, &column.family, NULL);
        bool is_new = !state->has_column ||
                      column_place_compare(
                          column, (column_place){state->family, basalt_buffer_slice(&state->qualifier)}) != 0;
        state->has_column = true;
        state->family = column.family;
        if (is_new) basalt_buffer_set(&state->qualifier, cell.qualifier);

        bool has_prefix = basalt_slice_starts_with(cell.qualifier, prefix);
        state->is_past_prefix = !has_prefix && basalt_slice_compare(cell.qualifier, prefix) > 0;
        if (!has_prefix || column_place_compare(column, state->from) < 0) continue;
        state->is_stopped = !state->visit(state->context, column, is_new,
                                          basalt_slice_of(start, (size_t)(cells.data - start)));
    }
}

static basalt_status visit_query(visit_state *state, const query *q, basalt_error *err) {
    column_walk *walk = state->walk;
    const page_request *request = walk->query->request;
    basalt_arena arena = {0};
    row_reader rows;
    basalt_status rc = row_reader_open(&rows, walk->at.view->schema, q, &arena, err);
    if (rc == BASALT_OK) {
        rows.context.may_block = request->may_block;
        rows.max_row_bytes = request->max_bytes;
        row_reader_attach(&rows, &walk->at, &arena);
        row_reader_find(&rows, request->columns_of_row);
        basalt_buffer cells = {0};
        read_bounds bounds = {
            .max_cells = CELLS_PER_PIECE, .max_buffer_bytes = 1 << 16, .steps_left = &walk->steps_left};
        read_result result = {.stop = READ_PIECE};
        state->is_past_prefix = false;
        while (rc == BASALT_OK && result.stop == READ_PIECE && !state->is_stopped &&
               !(state->is_past_prefix && can_seek(q))) {
            cells.size = 0;
            rc = row_reader_next(&rows, &bounds, &cells, &result, err);
            if (rc == BASALT_OK && result.stop == READ_PAUSED)
                rc = basalt_fail(err, BASALT_WOULD_BLOCK, "the row is long");
            if (rc == BASALT_OK) visit_piece(state, basalt_buffer_slice(&cells));
        }
        basalt_buffer_free(&cells);
        row_reader_close(&rows);
    }
    basalt_arena_free(&arena);
    return rc;
}

basalt_status column_walk_visit(column_walk *walk, column_place from, column_visitor visit, void *context,
                                basalt_error *err) {
    const table_schema *schema = walk->at.view->schema;
    const page_request *request = walk->query->request;
    visit_state state = {.walk = walk, .from = from, .visit = visit, .context = context};
    query q = *request->scan;
    q.reversed = false;
    basalt_status rc = can_seek(&q) ? BASALT_OK : visit_query(&state, &q, err);
    for (size_t family = from.family;
         can_seek(&q) && family < schema->family_count && rc == BASALT_OK && !state.is_stopped; family++) {
        column_selection selection;
        if (!select_family(request->scan, schema->families[family].name, &selection)) continue;
        q.columns = &selection;
        q.column_count = 1;
        bool starts_inside =
            family == from.family && basalt_slice_compare(from.qualifier, request->prefix) > 0;
        q.first_qualifier = starts_inside ? from.qualifier : request->prefix;
        rc = visit_query(&state, &q, err);
    }
    basalt_buffer_free(&state.qualifier);
    return rc;
}

/* Steps back through one family's columns that have the prefix. `bound` is NULL to start from their end. */
static basalt_status back_up_in_family(column_walk *walk, size_t family, const basalt_slice *bound,
                                       size_t *count, basalt_arena *arena, basalt_slice *reached,
                                       basalt_error *err) {
    const page_query *q = walk->query;
    read_context context;
    read_context_init(&context, q->request->may_block, false);
    source_set sources;
    sources_open(&sources, &walk->at.view->stores[family], walk->at.read_point, 0, &context, arena);
    sources_find_row(&sources, q->request->columns_of_row);
    if (q->range.high.size > 0 && (bound == NULL || basalt_slice_compare(*bound, q->range.high) > 0))
        bound = &q->range.high;
    basalt_buffer found = {0};
    while (*count > 0 && merge_column_before(&sources.cells, bound, &found)) {
        if (basalt_slice_compare(basalt_buffer_slice(&found), q->range.low) < 0) break;
        *reached = basalt_arena_copy(arena, basalt_buffer_slice(&found));
        bound = reached;
        --*count;
    }
    basalt_buffer_free(&found);
    sources_close(&sources);
    if (context.failure.status != BASALT_OK) *err = context.failure;
    return context.failure.status;
}

basalt_status column_walk_back_up(column_walk *walk, column_place *place, size_t count, basalt_arena *arena,
                                  basalt_error *err) {
    const table_schema *schema = walk->at.view->schema;
    const query *scan = walk->query->request->scan;
    if (!walk->query->request->may_block && count > 4 * PAGE_DEFAULT_SIZE)
        return basalt_fail(err, BASALT_WOULD_BLOCK, "the page is long");
    column_place from = *place;
    for (size_t family = MIN(from.family + 1, schema->family_count); family-- > 0 && can_seek(scan);) {
        column_selection selection;
        if (!select_family(scan, schema->families[family].name, &selection)) continue;
        place->family = family;
        basalt_status rc = back_up_in_family(walk, family, family == from.family ? &from.qualifier : NULL,
                                             &count, arena, &place->qualifier, err);
        if (rc != BASALT_OK || count == 0) return rc;
    }
    *place = (column_place){0};
    return BASALT_OK;
}
