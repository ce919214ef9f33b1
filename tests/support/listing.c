#include "tests/support/listing.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "common/cell.h"
#include "common/escape.h"
#include "server/region/sort_value.h"

static basalt_cell take_cell(basalt_slice *cells) {
    basalt_cell cell;
    assert_int_equal(basalt_cell_decode(cells, &cell, NULL), BASALT_OK);
    return cell;
}

static basalt_slice scan(paging_fixture *f, const query *q, basalt_arena *arena) {
    basalt_buffer cells = {0};
    assert_ok(f->base, engine_fixture_scan_cells(f->base, "t", q, &cells));
    basalt_slice copy = basalt_arena_copy(arena, basalt_buffer_slice(&cells));
    basalt_buffer_free(&cells);
    return copy;
}

static basalt_slice column_key(const basalt_cell *cell, basalt_arena *arena) {
    size_t size = cell->family.size + 1 + cell->qualifier.size;
    uint8_t *key = basalt_arena_alloc(arena, size);
    basalt_store_slice(basalt_store_slice(basalt_store_slice(key, cell->family), text(":")), cell->qualifier);
    return basalt_slice_of(key, size);
}

static bool is_asked_for(const listing *all, const page_request *request, const basalt_cell *cell) {
    if (all->is_of_columns) return basalt_slice_starts_with(cell->qualifier, request->prefix);
    basalt_slice key = basalt_slice_skip(cell->row, all->salt_bytes);
    return basalt_slice_starts_with(key, request->prefix) &&
           basalt_key_range_contains(request->scan->rows, key);
}

static void gather(listing *all, const page_request *request, basalt_slice cells, basalt_arena *arena) {
    all->items = basalt_arena_alloc(arena, (cells.size / BASALT_CELL_OVERHEAD_BYTES + 1) * sizeof(listed));
    while (cells.size > 0) {
        const uint8_t *start = cells.data;
        basalt_cell cell = take_cell(&cells);
        if (!is_asked_for(all, request, &cell)) continue;
        basalt_slice key = all->is_of_columns ? column_key(&cell, arena) : cell.row;
        if (all->count == 0 || !basalt_slice_equal(all->items[all->count - 1].key, key)) {
            all->items[all->count++] = (listed){.key = key, .cells.data = start};
        }
        listed *item = &all->items[all->count - 1];
        item->cells.size += (size_t)(cells.data - start);
        item->cell_count++;
    }
}

/* The tests' numbers are small enough for a double to tell them apart. */
static bool read_number(index_type type, basalt_slice value, double *out) {
    if (type == INDEX_DECIMAL) {
        basalt_printable shown = basalt_show(value);
        char *end;
        *out = strtod(shown.text, &end);
        return value.size > 0 && *end == '\0' && strspn(shown.text, "0123456789+-.e") == value.size;
    }
    if (value.size != (type == INDEX_INT32 ? 4 : 8)) return false;
    if (type == INDEX_INT32) *out = (int32_t)basalt_load_be32(value.data);
    if (type == INDEX_FLOAT64) memcpy(out, &(uint64_t){basalt_load_be64(value.data)}, sizeof *out);
    return !isnan(*out);
}

/* The items are still in order of whole key. */
static void read_values(paging_fixture *f, listing *all, const index_schema *index, basalt_arena *arena) {
    query q = query_all();
    q.columns = &(column_selection){index->family, &index->qualifier, 1};
    q.column_count = 1;
    listed *item = all->items;
    for (basalt_slice cells = scan(f, &q, arena); cells.size > 0;) {
        basalt_cell cell = take_cell(&cells);
        while (item < all->items + all->count && basalt_slice_compare(item->key, cell.row) < 0) {
            item++;
        }
        if (item == all->items + all->count || !basalt_slice_equal(item->key, cell.row)) continue;
        item->value = cell.value;
        item->has_value = cell.value.size <= SORT_VALUE_MAX_BYTES &&
                          (index->type == INDEX_BYTES || read_number(index->type, cell.value, &item->number));
    }
}

static int compare_values(const listing *all, const listed *a, const listed *b) {
    if (!a->has_value || !b->has_value) return b->has_value - a->has_value;
    int order = (a->number > b->number) - (a->number < b->number);
    if (all->type == INDEX_BYTES) order = basalt_slice_compare(a->value, b->value);
    if (all->type == INDEX_INT64) {
        int64_t left = (int64_t)basalt_load_be64(a->value.data);
        int64_t right = (int64_t)basalt_load_be64(b->value.data);
        order = (left > right) - (left < right);
    }
    return all->descending ? -order : order;
}

static int compare_items(const void *left, const void *right, void *context) {
    const listing *all = context;
    const listed *a = all->reversed ? right : left;
    const listed *b = all->reversed ? left : right;
    int order = compare_values(all, a, b);
    if (order != 0) return order;
    order = basalt_slice_compare(basalt_slice_skip(a->key, all->salt_bytes),
                                 basalt_slice_skip(b->key, all->salt_bytes));
    return order != 0 ? order : basalt_slice_compare(a->key, b->key);
}

listing listing_of(paging_fixture *f, const page_request *request, basalt_arena *arena) {
    const table_schema *schema = engine_fixture_table(f->base, "t")->schema;
    basalt_slice row = request->columns_of_row;
    listing all = {.is_of_columns = row.size > 0, .reversed = request->scan->reversed};
    query q = *request->scan;
    q.reversed = false;
    q.rows = (basalt_key_range){0};
    if (all.is_of_columns) q.rows = (basalt_key_range){row, basalt_key_successor(arena, row)};
    if (!all.is_of_columns) all.salt_bytes = schema->salt_bytes;
    gather(&all, request, scan(f, &q, arena), arena);
    for (size_t i = 0; i < schema->index_count; i++) {
        if (!basalt_slice_equal(schema->indexes[i].name, request->order)) continue;
        all.type = schema->indexes[i].type;
        all.descending = schema->indexes[i].descending;
        read_values(f, &all, &schema->indexes[i], arena);
    }
    qsort_r(all.items, all.count, sizeof *all.items, compare_items, &all);
    return all;
}

size_t listing_rank(const listing *all, const listed *item, bool or_equal) {
    size_t rank = 0;
    while (rank < all->count && compare_items(&all->items[rank], item, (void *)all) < or_equal) {
        rank++;
    }
    return rank;
}

bool listings_agree(const listing *a, const listing *b) {
    bool agree = a->count == b->count;
    for (size_t i = 0; i < a->count && agree; i++) {
        agree = basalt_slice_equal(a->items[i].cells, b->items[i].cells) &&
                basalt_slice_equal(a->items[i].value, b->items[i].value);
    }
    return agree;
}

static const char *check_cells(const listing *all, size_t offset, size_t count, const fetched_page *page,
                               basalt_arena *arena) {
    size_t row_count = all->is_of_columns && count > 0 ? 1 : count;
    if (page->answer.row_count != row_count) {
        return basalt_arena_format(arena, "%zu rows instead of %zu", page->answer.row_count, row_count);
    }
    basalt_slice rest = page->cells;
    uint32_t cell_count = 0;
    for (size_t i = 0; i < count; i++) {
        /* The cells of one row keep their order, whichever way its pages run. */
        const listed *item = &all->items[offset + (all->is_of_columns && all->reversed ? count - 1 - i : i)];
        if (!basalt_slice_starts_with(rest, item->cells)) {
            basalt_cell found = rest.size > 0 ? take_cell(&rest) : (basalt_cell){0};
            return basalt_arena_format(arena, "item %zu should be \"%s\", but is or differs in \"%s\" \"%s\"",
                                       i, basalt_show(item->key).text, basalt_show(found.row).text,
                                       basalt_show(found.qualifier).text);
        }
        rest = basalt_slice_skip(rest, item->cells.size);
        cell_count += item->cell_count;
        if (!all->is_of_columns && page->answer.cells_per_row[i] != item->cell_count) return "a cell count";
    }
    if (all->is_of_columns && count > 0 && page->answer.cells_per_row[0] != cell_count)
        return "the cell count";
    return rest.size == 0 ? NULL : "cells past the page's end";
}

static const char *check_figures(const listing *all, const page_request *request, size_t offset,
                                 const page_answer *answer, basalt_arena *arena) {
    if (answer->has_counts != request->counts) return "has_counts";
    if (!request->counts) return NULL;
    uint64_t size = request->size;
    bool is_right = answer->total == all->count;
    if (size > 0) {
        is_right = is_right && answer->pages == (all->count + size - 1) / size && answer->offset == offset &&
                   answer->number == offset / size + 1;
    }
    if (is_right) return NULL;
    return basalt_arena_format(arena,
                               "total=%" PRIu64 " pages=%" PRIu64 " offset=%" PRIu64 " number=%" PRIu64,
                               answer->total, answer->pages, answer->offset, answer->number);
}

/* An empty page need not have a token. */
static bool token_is_right(const char *token, bool row_lies_that_way, size_t count) {
    return token != NULL ? row_lies_that_way : !row_lies_that_way || count == 0;
}

const char *listing_check(const listing *all, const page_request *request, size_t offset, size_t count,
                          const fetched_page *page, basalt_arena *arena) {
    const char *fault = check_figures(all, request, offset, &page->answer, arena);
    if (fault == NULL) fault = check_cells(all, offset, count, page, arena);
    if (fault != NULL || request->size == 0) return fault;
    if (!token_is_right(page->answer.next, offset + count < all->count, count)) return "the next token";
    return token_is_right(page->answer.previous, offset > 0 && all->count > 0, count) ? NULL
                                                                                      : "the previous token";
}
