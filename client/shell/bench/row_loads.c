/* Loads of gets and mutations, alone or in batches, on uniformly chosen rows. A put writes the value that its
 * row already has, so reads can be checked after any of them. */
#include "client/shell/bench/data.h"

enum {
    VERSION_COUNT = 3,
    VERSIONED_SHARE = 10, /* The table of versions has this many times fewer rows. */
    DAY_MS = 24 * 60 * 60 * 1000,
};

/* An action, and the memory that it points to. */
typedef struct {
    const bench_settings *settings;
    uint64_t row;
    bench_key key;
    basalt_get_request get;
    basalt_cell cells[2];
    basalt_mutation mutations[2];
    basalt_condition condition;
    basalt_action action;
} draft;

typedef struct {
    void (*make)(draft *d);
    bool (*is_right)(const bench_settings *settings, uint64_t row, const basalt_outcome *outcome);
    bool batched;
} row_variant;

static void add_mutation(draft *d, basalt_mutation_type type, basalt_cell cell) {
    size_t i = d->action.mutation_count++;
    d->cells[i] = cell;
    d->mutations[i] = (basalt_mutation){
        .type = type,
        .row = bench_key_slice(&d->key),
        .cells = &d->cells[i],
        .cell_count = 1,
        .durability = d->settings->durability,
    };
    d->action.mutations = d->mutations;
}

static void make_get(draft *d) {
    d->get = (basalt_get_request){.row = bench_key_slice(&d->key)};
    d->action.get = &d->get;
}

static void make_put(draft *d) {
    add_mutation(d, BASALT_PUT,
                 basalt_value_cell(BENCH_FAMILY, BENCH_QUALIFIER, bench_value_of(d->settings, d->row)));
}

static void make_put_with_ttl(draft *d) {
    make_put(d);
    d->mutations[0].ttl_ms = DAY_MS;
}

/* A new row between two old ones, which lives from 1 to 5 seconds. */
static void make_expiring_put(draft *d) {
    d->key.bytes[d->key.size++] = '+';
    make_put(d);
    d->mutations[0].ttl_ms = 1000 + (int64_t)(bench_mix(d->row) % 4000);
}

static void make_delete(draft *d) {
    add_mutation(
        d, BASALT_DELETE,
        basalt_marker_cell(BASALT_CELL_DELETE_COLUMN, BENCH_FAMILY, basalt_text("other"), BASALT_NOW));
}

static void make_increment(draft *d) {
    static const uint8_t one[] = {0, 0, 0, 0, 0, 0, 0, 1};
    add_mutation(d, BASALT_INCREMENT,
                 basalt_value_cell(BENCH_FAMILY, basalt_text("n"), basalt_slice_of(one, sizeof one)));
}

static void make_append(draft *d) {
    add_mutation(d, BASALT_APPEND, basalt_value_cell(BENCH_FAMILY, basalt_text("s"), basalt_text("tail")));
}

static void make_put_if_value(draft *d) {
    make_put(d);
    d->condition = (basalt_condition){
        .family = BENCH_FAMILY,
        .qualifier = BENCH_QUALIFIER,
        .op = BASALT_EQUAL,
        .value = d->cells[0].value,
    };
    d->action.condition = &d->condition;
}

static void make_put_if_filter(draft *d) {
    make_put(d);
    d->condition = (basalt_condition){.filter = basalt_text(BENCH_LOW_VALUE_FILTER)};
    d->action.condition = &d->condition;
}

static void make_row_mutations(draft *d) {
    make_put(d);
    make_delete(d);
}

static void make_mixed(draft *d) {
    static void (*const makers[])(draft *) = {make_get, make_put, make_get, make_delete};
    makers[d->row % BASALT_COUNT_OF(makers)](d);
}

static uint64_t versioned_row(uint64_t row) {
    return row / VERSIONED_SHARE;
}

static void make_get_versions(draft *d) {
    d->key = bench_key_of(d->settings, versioned_row(d->row));
    make_get(d);
    d->get.select.versions = VERSION_COUNT;
}

static void make_get_time_range(draft *d) {
    make_get_versions(d);
    d->get.select.time_range = (basalt_time_range){true, 2, 3};
}

static bool has_row(const bench_settings *settings, uint64_t row, const basalt_outcome *outcome) {
    return bench_row_is(settings, &outcome->row, row);
}

static bool is_applied(const bench_settings *settings, uint64_t row, const basalt_outcome *outcome) {
    (void)settings;
    (void)row;
    return outcome->applied;
}

static bool is_applied_if_low(const bench_settings *settings, uint64_t row, const basalt_outcome *outcome) {
    return outcome->applied == bench_value_is_low(settings, row);
}

static bool is_right_in_mix(const bench_settings *settings, uint64_t row, const basalt_outcome *outcome) {
    return row % 2 == 0 ? has_row(settings, row, outcome) : outcome->applied;
}

static basalt_slice new_value(const bench_settings *settings, uint64_t row, const basalt_outcome *outcome) {
    bench_key key = bench_key_of(settings, row);
    const basalt_row *result = &outcome->row;
    bool is_of_row =
        result->cell_count == 1 && basalt_slice_equal(result->cells[0].row, bench_key_slice(&key));
    return is_of_row ? result->cells[0].value : (basalt_slice){0};
}

static bool has_sum(const bench_settings *settings, uint64_t row, const basalt_outcome *outcome) {
    basalt_slice sum = new_value(settings, row, outcome);
    return sum.size == sizeof(int64_t) && (int64_t)basalt_load_be64(sum.data) > 0;
}

static bool has_tail(const bench_settings *settings, uint64_t row, const basalt_outcome *outcome) {
    basalt_slice text = new_value(settings, row, outcome);
    return text.size >= 4 && basalt_slice_is(basalt_slice_skip(text, text.size - 4), "tail");
}

static bool has_versions(const bench_settings *settings, uint64_t row, const basalt_row *found,
                         int64_t newest, size_t count) {
    bool is_right = found->cell_count == count;
    for (size_t i = 0; is_right && i < count; i++) {
        int64_t timestamp = newest - (int64_t)i;
        basalt_slice value = bench_value_of(settings, versioned_row(row) + (uint64_t)timestamp);
        is_right = found->cells[i].timestamp == timestamp && basalt_slice_equal(found->cells[i].value, value);
    }
    return is_right;
}

static bool has_all_versions(const bench_settings *settings, uint64_t row, const basalt_outcome *outcome) {
    return has_versions(settings, row, &outcome->row, VERSION_COUNT, VERSION_COUNT);
}

static bool has_middle_version(const bench_settings *settings, uint64_t row, const basalt_outcome *outcome) {
    return has_versions(settings, row, &outcome->row, 2, 1);
}

static basalt_status fill_versions(const bench_settings *settings, const bench_load *load,
                                   basalt_table *table, basalt_error *err) {
    (void)load;
    bench_filler *filler = bench_filler_new(table);
    for (uint64_t row = 0; row <= versioned_row(settings->rows); row++) {
        for (uint64_t timestamp = 1; timestamp <= VERSION_COUNT; timestamp++) {
            basalt_cell cell =
                basalt_value_cell(BENCH_FAMILY, BENCH_QUALIFIER, bench_value_of(settings, row + timestamp));
            cell.timestamp = (int64_t)timestamp;
            bench_filler_add(filler, bench_key_of(settings, row), cell);
        }
    }
    return bench_filler_finish(filler, err);
}

static size_t action_count(const bench_op *op) {
    const row_variant *variant = op->load->variant;
    uint64_t batch = variant->batched ? op->settings->batch : 1;
    if (!op->load->fills_main_table) return batch;
    uint64_t left = op->settings->rows - op->serial * batch;
    return left < batch ? left : batch;
}

static uint64_t row_of_action(const bench_op *op, size_t index) {
    if (op->load->fills_main_table) return op->serial * op->settings->batch + index;
    return bench_mix(op->random + index) % op->settings->rows;
}

static basalt_status start(bench_op *op, basalt_error *err) {
    static _Thread_local draft drafts[BENCH_BATCH_MAX];
    static _Thread_local basalt_action actions[BENCH_BATCH_MAX];
    const row_variant *variant = op->load->variant;
    size_t count = action_count(op);
    for (size_t i = 0; i < count; i++) {
        draft *d = &drafts[i];
        d->settings = op->settings;
        d->row = row_of_action(op, i);
        d->key = bench_key_of(op->settings, d->row);
        d->action = (basalt_action){0};
        variant->make(d);
        actions[i] = d->action;
    }
    return basalt_start(op->table, actions, count, &op->call, err);
}

static basalt_status check(bench_op *op, basalt_error *err) {
    const row_variant *variant = op->load->variant;
    size_t count = action_count(op);
    basalt_status rc = basalt_wait(op->call, err);
    for (size_t i = 0; rc == BASALT_OK && i < count; i++) {
        op->row = row_of_action(op, i);
        rc =
            bench_verify(op, variant->is_right(op->settings, op->row, basalt_call_outcome(op->call, i)), err);
    }
    op->rows_checked += count;
    return rc;
}

static const bench_fixture versions = {"versions", "3", fill_versions};
static const bench_fixture counters = {"counters", "1", NULL};

const bench_load bench_row_loads[] = {
    {"load", "create the table and write all its rows, in batches and in key order", start, check,
     .variant = &(const row_variant){make_put, is_applied, true}, .fills_main_table = true},
    {"get", "get a row", start, check, .variant = &(const row_variant){make_get, has_row, false}},
    {"put", "overwrite a row", start, check, .variant = &(const row_variant){make_put, is_applied, false}},
    {"batch-get", "get a batch of rows", start, check,
     .variant = &(const row_variant){make_get, has_row, true}},
    {"batch-put", "overwrite a batch of rows", start, check,
     .variant = &(const row_variant){make_put, is_applied, true}},
    {"batch-mixed", "a batch of gets, puts and deletes", start, check,
     .variant = &(const row_variant){make_mixed, is_right_in_mix, true}},
    {"get-versions", "get three versions of a cell", start, check,
     .variant = &(const row_variant){make_get_versions, has_all_versions, false}, .fixture = &versions},
    {"get-time-range", "get the middle one of three versions", start, check,
     .variant = &(const row_variant){make_get_time_range, has_middle_version, false}, .fixture = &versions},
    {"put-ttl", "overwrite a row, with a TTL of a day", start, check,
     .variant = &(const row_variant){make_put_with_ttl, is_applied, false}},
    {"put-expiring", "add a row that lives 1 to 5 seconds", start, check,
     .variant = &(const row_variant){make_expiring_put, is_applied, false}},
    {"delete", "write a column's delete marker", start, check,
     .variant = &(const row_variant){make_delete, is_applied, false}},
    {"increment", "add to a counter", start, check,
     .variant = &(const row_variant){make_increment, has_sum, false}, .fixture = &counters},
    {"append", "append to a cell", start, check,
     .variant = &(const row_variant){make_append, has_tail, false}, .fixture = &counters},
    {"check-value", "put if a cell has a value", start, check,
     .variant = &(const row_variant){make_put_if_value, is_applied, false}},
    {"check-filter", "put if a filter passes, as half do", start, check,
     .variant = &(const row_variant){make_put_if_filter, is_applied_if_low, false}},
    {"row-mutations", "a put and a delete as one step", start, check,
     .variant = &(const row_variant){make_row_mutations, is_applied, false}},
    {0},
};
