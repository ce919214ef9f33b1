#include "server/rpc/results.h"

#include "common/cell.h"

static basalt_slice cut_cells(rpc_call *call, size_t offset) {
    basalt_slice tail = basalt_slice_skip(basalt_buffer_slice(&call->cells), offset);
    call->cells.size = offset;
    return basalt_arena_copy(&call->arena, tail);
}

static void take_cells(basalt_arena *arena, basalt_slice *block, uint32_t count, Pb__Result *result) {
    result->n_cells = count;
    result->cells = basalt_messages_new(arena, &pb__cell__descriptor, count);
    for (uint32_t i = 0; i < count; i++) {
        basalt_cell cell;
        basalt_status rc = basalt_cell_decode(block, &cell, NULL);
        BASALT_ASSERT(rc == BASALT_OK);
        Pb__Cell *message = result->cells[i];
        BASALT_SET(message, row, basalt_bytes_of(cell.row));
        BASALT_SET(message, family, basalt_bytes_of(cell.family));
        BASALT_SET(message, qualifier, basalt_bytes_of(cell.qualifier));
        BASALT_SET(message, timestamp, (uint64_t)cell.timestamp);
        BASALT_SET(message, type, cell.type);
        BASALT_SET(message, value, basalt_bytes_of(cell.value));
    }
}

Pb__Result *result_of_last_cells(rpc_call *call, size_t offset, uint32_t cell_count, bool in_block) {
    Pb__Result *result = basalt_message_new(&call->arena, &pb__result__descriptor);
    if (cell_count == 0) return result;
    if (in_block) {
        BASALT_SET(result, cell_count, (int32_t)cell_count);
    } else {
        basalt_slice block = cut_cells(call, offset);
        take_cells(&call->arena, &block, cell_count, result);
    }
    return result;
}

Pb__Result **results_of_all_cells(rpc_call *call, const uint32_t *cell_counts, size_t count) {
    Pb__Result **results = basalt_messages_new(&call->arena, &pb__result__descriptor, count);
    basalt_slice block = cut_cells(call, 0);
    for (size_t i = 0; i < count; i++) {
        take_cells(&call->arena, &block, cell_counts[i], results[i]);
    }
    return results;
}

void results_of_scan(rpc_call *call, uint32_t *cell_counts, protobuf_c_boolean *partial_flags, size_t count,
                     Pb__ScanResponse *out) {
    if (call->peer.codec != CODEC_NONE) {
        out->n_cells_per_result = count;
        out->cells_per_result = cell_counts;
        out->n_partial_flags = count;
        out->partial_flags = partial_flags;
        return;
    }
    out->n_results = count;
    out->results = results_of_all_cells(call, cell_counts, count);
    for (size_t i = 0; i < count; i++) {
        BASALT_SET(out->results[i], partial, partial_flags[i]);
    }
}
