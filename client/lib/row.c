#include "client/lib/row.h"

#include "common/cell.h"
#include "common/message.h"

static bool make_row(basalt_arena *arena, basalt_cell *cells, size_t count, basalt_row *row) {
    for (size_t i = 0; i < count; i++) {
        if (cells[i].tags.size > 0 && basalt_cell_extract_ttl(&cells[i], arena, NULL) != BASALT_OK)
            return false;
    }
    *row = (basalt_row){.cells = cells, .cell_count = count};
    if (count > 0) row->key = cells[0].row;
    return true;
}

bool basalt_row_take(basalt_arena *arena, basalt_slice *block, size_t count, basalt_row *row) {
    if (count > block->size / BASALT_CELL_OVERHEAD_BYTES) return false;
    basalt_cell *cells = basalt_arena_alloc(arena, count * sizeof *cells);
    for (size_t i = 0; i < count; i++) {
        if (basalt_cell_decode(block, &cells[i], NULL) != BASALT_OK) return false;
    }
    return make_row(arena, cells, count, row);
}

bool basalt_row_of_result(basalt_arena *arena, const Pb__Result *result, basalt_slice *block,
                          basalt_row *row) {
    if (result->n_cells == 0) return basalt_row_take(arena, block, (size_t)result->cell_count, row);
    basalt_cell *cells = basalt_arena_alloc(arena, result->n_cells * sizeof *cells);
    for (size_t i = 0; i < result->n_cells; i++) {
        const Pb__Cell *cell = result->cells[i];
        cells[i] = (basalt_cell){
            .row = basalt_slice_of_bytes(cell->row),
            .family = basalt_slice_of_bytes(cell->family),
            .qualifier = basalt_slice_of_bytes(cell->qualifier),
            .value = basalt_slice_of_bytes(cell->value),
            .timestamp = (int64_t)cell->timestamp,
            .type = (basalt_cell_type)cell->type,
            .tags = basalt_slice_of_bytes(cell->tags),
        };
    }
    return make_row(arena, cells, result->n_cells, row);
}

const basalt_cell *basalt_row_find(const basalt_row *row, basalt_slice family, basalt_slice qualifier) {
    for (size_t i = 0; i < row->cell_count; i++) {
        const basalt_cell *cell = &row->cells[i];
        if (basalt_slice_equal(cell->qualifier, qualifier) && basalt_slice_equal(cell->family, family))
            return cell;
    }
    return NULL;
}
