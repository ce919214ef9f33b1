#include "server/rpc/page_family.h"

#include <inttypes.h>

#include "common/cell.h"
#include "common/escape.h"
#include "server/rpc/catalog_messages.h"
#include "server/rpc/query_wire.h"
#include "server/rpc/results.h"
#include "server/runtime/words.h"

/* A client that can name only whole families spells an option ".page:name=value". */
static bool is_page_family(basalt_slice family) {
    return basalt_slice_is(family, PAGE_FAMILY) ||
           basalt_slice_starts_with(family, basalt_slice_of_text(PAGE_FAMILY ":"));
}

bool page_family_is_named(Pb__Column *const *columns, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (is_page_family(basalt_slice_of_bytes(columns[i]->family))) return true;
    }
    return false;
}

typedef struct {
    page_request *request;
    bool is_placed;
    uint32_t seen; /* A bit for each of `options`. */
} option_reader;

static basalt_status refuse_value(const char *name, const char *expected, basalt_slice value,
                                  basalt_error *err) {
    return basalt_fail(err, BASALT_INVALID, "page option \"%s\" must be %s, not \"%s\"", name, expected,
                       basalt_show(value).text);
}

static basalt_status read_size(option_reader *r, basalt_slice value, basalt_error *err) {
    if (words_read_number(value, &r->request->size)) return BASALT_OK;
    return refuse_value("size", "a whole number", value, err);
}

static basalt_status read_number(option_reader *r, basalt_slice value, basalt_error *err) {
    bool is_last = basalt_slice_is(value, "last");
    if (!is_last && !words_read_number(value, &r->request->number)) {
        return refuse_value("number", "a whole number or \"last\"", value, err);
    }
    return page_request_place(r->request, &r->is_placed, is_last ? PAGE_LAST : PAGE_BY_NUMBER, err);
}

static basalt_status place_at_key(option_reader *r, page_place place, basalt_slice key, basalt_error *err) {
    r->request->key = key;
    return page_request_place(r->request, &r->is_placed, place, err);
}

static basalt_status read_after(option_reader *r, basalt_slice value, basalt_error *err) {
    return place_at_key(r, PAGE_AFTER, value, err);
}

static basalt_status read_before(option_reader *r, basalt_slice value, basalt_error *err) {
    return place_at_key(r, PAGE_BEFORE, value, err);
}

static basalt_status read_row(option_reader *r, basalt_slice value, basalt_error *err) {
    return place_at_key(r, PAGE_HOLDING_ROW, value, err);
}

static basalt_status read_prefix(option_reader *r, basalt_slice value, basalt_error *err) {
    (void)err;
    r->request->prefix = value;
    return BASALT_OK;
}

static basalt_status read_order(option_reader *r, basalt_slice value, basalt_error *err) {
    (void)err;
    r->request->order = value;
    return BASALT_OK;
}

static basalt_status read_count(option_reader *r, basalt_slice value, basalt_error *err) {
    r->request->counts = basalt_slice_is(value, "true");
    if (r->request->counts || basalt_slice_is(value, "false")) return BASALT_OK;
    return refuse_value("count", "true or false", value, err);
}

static const struct {
    const char *name;
    basalt_status (*read)(option_reader *r, basalt_slice value, basalt_error *err);
} options[] = {
    {"size", read_size}, {"number", read_number}, {"after", read_after}, {"before", read_before},
    {"row", read_row},   {"prefix", read_prefix}, {"order", read_order}, {"count", read_count},
};

static basalt_status read_option(option_reader *r, basalt_slice text, basalt_error *err) {
    basalt_slice name;
    basalt_slice value;
    if (!words_split(text, '=', &name, &value)) {
        return basalt_fail(err, BASALT_INVALID, "a page option must be NAME=VALUE, not \"%s\"",
                           basalt_show(text).text);
    }
    for (size_t i = 0; i < BASALT_COUNT_OF(options); i++) {
        if (!basalt_slice_is(name, options[i].name)) continue;
        if (r->seen & 1U << i) {
            return basalt_fail(err, BASALT_INVALID, "page option \"%s\" is given twice", options[i].name);
        }
        r->seen |= 1U << i;
        return options[i].read(r, value, err);
    }
    return basalt_fail(
        err, BASALT_INVALID,
        "unknown page option \"%s\": use size, number, after, before, row, prefix, order or count",
        basalt_show(name).text);
}

static basalt_status read_selection(option_reader *r, const column_selection *selection, basalt_error *err) {
    basalt_slice family;
    basalt_slice option;
    basalt_status rc =
        words_split(selection->family, ':', &family, &option) ? read_option(r, option, err) : BASALT_OK;
    for (size_t i = 0; i < selection->qualifier_count && rc == BASALT_OK; i++) {
        rc = read_option(r, selection->qualifiers[i], err);
    }
    return rc;
}

basalt_status page_family_take_options(query *q, basalt_arena *arena, page_request *out, basalt_error *err) {
    *out = page_request_of(q);
    option_reader r = {.request = out};
    column_selection *real = basalt_arena_alloc(arena, q->column_count * sizeof *real);
    size_t real_count = 0;
    basalt_status rc = BASALT_OK;
    for (size_t i = 0; i < q->column_count && rc == BASALT_OK; i++) {
        if (is_page_family(q->columns[i].family)) {
            rc = read_selection(&r, &q->columns[i], err);
        } else {
            real[real_count++] = q->columns[i];
        }
    }
    q->columns = real;
    q->column_count = real_count;
    return rc;
}

static const char *figure(basalt_arena *arena, bool is_known, uint64_t value) {
    return is_known ? basalt_arena_format(arena, "%" PRIu64, value) : NULL;
}

uint32_t page_family_append_summary(rpc_call *call, basalt_slice row, const page_request *request,
                                    const page_answer *answer) {
    basalt_arena *arena = &call->arena;
    /* In order of name, since Java finds a result's cell by binary search. */
    const char *const fields[][2] = {
        {"next", answer->next},
        {"number", figure(arena, answer->has_counts, answer->number)},
        {"offset", figure(arena, answer->has_counts, answer->offset)},
        {"pages", figure(arena, answer->has_counts, answer->pages)},
        {"previous", answer->previous},
        {"size", figure(arena, true, request->size)},
        {"total", figure(arena, answer->has_counts, answer->total)},
    };
    basalt_cell cell = {
        .row = row,
        .family = basalt_slice_of_text(PAGE_FAMILY),
        .timestamp = engine_now_ms(call->server->engine),
        .type = BASALT_CELL_PUT,
    };
    uint32_t count = 0;
    for (size_t i = 0; i < BASALT_COUNT_OF(fields); i++) {
        if (fields[i][1] == NULL) continue;
        cell.qualifier = basalt_slice_of_text(fields[i][0]);
        cell.value = basalt_slice_of_text(fields[i][1]);
        basalt_cell_encode(&call->cells, &cell, false);
        count++;
    }
    return count;
}

/* Takes off the call's cells, from `offset` on, those whose family sorts after the summary's. */
static basalt_slice cut_later_families(rpc_call *call, size_t offset) {
    basalt_slice later = basalt_slice_skip(basalt_buffer_slice(&call->cells), offset);
    for (basalt_slice rest = later; rest.size > 0; later = rest) {
        basalt_cell cell;
        basalt_status rc = basalt_cell_decode(&rest, &cell, NULL);
        BASALT_ASSERT(rc == BASALT_OK);
        if (basalt_slice_compare(cell.family, basalt_slice_of_text(PAGE_FAMILY)) > 0) break;
    }
    call->cells.size -= later.size;
    return basalt_arena_copy(&call->scratch, later);
}

static basalt_status read_get(rpc_call *call, const Pb__Get *get, query *q, page_request *out,
                              basalt_error *err) {
    if (get->existence_only) {
        return basalt_fail(err, BASALT_INVALID, "cannot page a get that only checks existence");
    }
    if (get->row.len == 0) return rpc_missing(err, "row");
    basalt_status rc = query_of_get(get, call->peer.codec, &call->scratch, q, err);
    if (rc == BASALT_OK) rc = page_family_take_options(q, &call->scratch, out, err);
    if (rc == BASALT_OK) out->columns_of_row = basalt_slice_of_bytes(get->row);
    return rc;
}

/* A page holds only visible writes, and a get in a batch must see those before it. */
static basalt_status await_own_writes(rpc_call *call, basalt_error *err) {
    engine *e = call->server->engine;
    if (call->visible_at <= engine_read_point(e)) return BASALT_OK;
    return call->may_block ? engine_wait_visible(e, call->visible_at, err) : BASALT_WOULD_BLOCK;
}

basalt_status page_family_get(rpc_call *call, const Pb__RegionSpecifier *region_name, const Pb__Get *get,
                              bool in_block, Pb__Result **out, basalt_error *err) {
    query q = query_all();
    page_request request;
    const catalog_region *entry;
    basalt_status rc = read_get(call, get, &q, &request, err);
    if (rc == BASALT_OK) rc = await_own_writes(call, err);
    if (rc == BASALT_OK) rc = rpc_find_region(call, region_name, &entry, err);
    if (rc != BASALT_OK) return rc;
    size_t offset = call->cells.size;
    page_answer answer;
    rc = page_call_fetch(call, entry->table, request, &answer, err);
    catalog_table_unref(entry->table);
    if (rc != BASALT_OK) return rc;

    basalt_slice later = cut_later_families(call, offset);
    uint32_t cell_count = page_family_append_summary(call, request.columns_of_row, &request, &answer);
    basalt_buffer_append(&call->cells, later);
    if (answer.row_count > 0) cell_count += answer.cells_per_row[0];
    *out = result_of_last_cells(call, offset, cell_count, in_block);
    return BASALT_OK;
}
