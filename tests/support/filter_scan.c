#include "tests/support/filter_scan.h"

#include <inttypes.h>

#include "common/escape.h"

typedef struct {
    filter_scan *scan;
    filter *f;
    basalt_arena arena;
    filter_hint seeks[UINT8_MAX + 1]; /* The last row hint of each family, by the first byte of its name. */
    basalt_cell *kept;
    size_t kept_count;
} run;

void filter_scan_print(basalt_buffer *out, const basalt_cell *cell) {
    basalt_buffer_format(out, "%s%s/%s:%s@%" PRId64 "=%s", out->size > 0 ? " " : "",
                         basalt_show(cell->row).text, basalt_show(cell->family).text,
                         basalt_show(cell->qualifier).text, cell->timestamp, basalt_show(cell->value).text);
}

static bool is_jumped_over(const run *r, const basalt_cell *cell) {
    const filter_hint *hint = &r->seeks[cell->family.data[0]];
    int order = basalt_slice_compare(cell->row, hint->key);
    return (hint->kind == FILTER_HINT_ROW && order < 0) ||
           (hint->kind == FILTER_HINT_ROW_BEFORE && order >= 0);
}

static bool passes_over(filter_verdict verdict, filter_hint hint, const basalt_cell *judged,
                        const basalt_cell *next) {
    if (!basalt_slice_equal(judged->family, next->family)) return false;
    if (verdict == FILTER_NEXT_ROW || verdict == FILTER_INCLUDE_AND_NEXT_ROW) return true;
    if (verdict == FILTER_NEXT_COLUMN || verdict == FILTER_INCLUDE_AND_NEXT_COLUMN) {
        return basalt_slice_equal(judged->qualifier, next->qualifier);
    }
    if (verdict != FILTER_SEEK || hint.kind != FILTER_HINT_CELL) return false;
    int order = basalt_slice_compare(next->qualifier, hint.key);
    return order < 0 || (order == 0 && next->timestamp > hint.timestamp);
}

/* Returns the next cell to look at. */
static const basalt_cell *judge(run *r, const basalt_cell *cell, const basalt_cell *end) {
    r->scan->judged_count++;
    filter_verdict verdict = filter_judge_cell(r->f, cell);
    filter_hint hint = verdict == FILTER_SEEK ? filter_seek_hint(r->f, cell) : (filter_hint){0};
    hint.key = basalt_arena_copy(&r->arena, hint.key);
    if (hint.kind != FILTER_HINT_CELL) {
        r->seeks[cell->family.data[0]] = hint;
        BASALT_ASSERT(is_jumped_over(r, cell));
    }
    if (verdict <= FILTER_INCLUDE_AND_NEXT_ROW) {
        basalt_cell *kept = &r->kept[r->kept_count++];
        *kept = *cell;
        if (filter_traits_of(r->f).transforms_cells) filter_transform(r->f, kept);
        kept->value = basalt_arena_copy(&r->arena, kept->value);
    }
    const basalt_cell *next = cell + 1;
    while (next < end && passes_over(verdict, hint, cell, next)) {
        next++;
    }
    return next;
}

static void finish_row(run *r) {
    filter_traits traits = filter_traits_of(r->f);
    size_t count = 0;
    for (size_t i = 0; i < r->kept_count; i++) {
        if (!traits.edits_rows || filter_keeps_in_row(r->f, &r->kept[i])) r->kept[count++] = r->kept[i];
    }
    if (count > 0 && traits.judges_whole_rows && filter_rejects_row(r->f)) return;
    for (size_t i = 0; i < count; i++) {
        filter_scan_print(&r->scan->output, &r->kept[i]);
    }
}

static void read_row(run *r, const basalt_cell *cell, const basalt_cell *end) {
    while (cell < end && is_jumped_over(r, cell)) {
        cell++;
    }
    if (cell == end) return;
    r->kept_count = 0;
    bool is_rejected = filter_rejects_row_key(r->f, cell->row);
    while (cell < end && !filter_is_finished(r->f) && !(is_rejected && r->scan->reversed)) {
        cell = is_jumped_over(r, cell) ? cell + 1 : judge(r, cell, end);
    }
    if (!is_rejected) finish_row(r);
    filter_reset(r->f);
}

static void read_rows(run *r) {
    const basalt_cell *cells = r->scan->cells;
    size_t count = r->scan->cell_count;
    for (size_t done = 0, size; done < count && !filter_is_finished(r->f); done += size) {
        const basalt_cell *edge = r->scan->reversed ? &cells[count - done - 1] : &cells[done];
        ptrdiff_t direction = r->scan->reversed ? -1 : 1;
        size = 1;
        while (done + size < count && basalt_slice_equal(edge[direction * (ptrdiff_t)size].row, edge->row)) {
            size++;
        }
        const basalt_cell *first = r->scan->reversed ? edge - (size - 1) : edge;
        read_row(r, first, first + size);
    }
}

basalt_status filter_scan_run(filter_scan *scan, const basalt_filter_node *tree, basalt_error *err) {
    run r = {.scan = scan};
    scan->output.size = 0;
    scan->judged_count = 0;
    basalt_status rc = filter_open(tree, scan->reversed, &r.f, err);
    if (rc != BASALT_OK) return rc;
    r.kept = basalt_arena_alloc(&r.arena, scan->cell_count * sizeof *r.kept);
    read_rows(&r);
    *err = *filter_failure(r.f);
    filter_close(r.f);
    basalt_arena_free(&r.arena);
    return err->status;
}
