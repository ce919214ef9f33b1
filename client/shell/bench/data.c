#include "client/shell/bench/data.h"

#include "common/alloc.h"

enum {
    GROUP_DIGITS = 8, /* Of four bits each, from '0' to '?'. */
    POOL_OFFSETS = 256 * 1024,
};

/* Values are cut from here, since making each afresh would cost the load generator more than a scan's row. */
static uint8_t pool[POOL_OFFSETS + BENCH_VALUE_MAX_BYTES];

/* SplitMix64. */
uint64_t bench_mix(uint64_t number) {
    number = (number + 1) * 0x9E3779B97F4A7C15;
    number = (number ^ (number >> 30)) * 0xBF58476D1CE4E5B9;
    number = (number ^ (number >> 27)) * 0x94D049BB133111EB;
    return number ^ (number >> 31);
}

void bench_data_init(void) {
    for (size_t i = 0; i < sizeof pool; i += sizeof(uint64_t)) {
        basalt_store_be64(pool + i, bench_mix(~i));
    }
}

bench_key bench_key_of(const bench_settings *settings, uint64_t row) {
    bench_key key = {0};
    if (settings->salt_buckets > 0) key.bytes[key.size++] = (uint8_t)(row % settings->salt_buckets);
    uint64_t group = row / BENCH_GROUP_ROWS;
    uint64_t digits = 0;
    for (size_t i = 0; i < GROUP_DIGITS; i++) {
        digits |= ('0' + (group >> 4 * i & 0xF)) << 8 * i;
    }
    basalt_store_be64(key.bytes + key.size, digits);
    key.size += GROUP_DIGITS;
    key.bytes[key.size++] = (uint8_t)('0' + row % BENCH_GROUP_ROWS);
    return key;
}

uint64_t bench_row_of(const bench_settings *settings, basalt_slice key) {
    size_t salt_bytes = settings->salt_buckets > 0;
    if (key.size <= salt_bytes + GROUP_DIGITS) return 0;
    uint64_t group = 0;
    for (size_t i = 0; i < GROUP_DIGITS; i++) {
        group = group * 16 + key.data[salt_bytes + i] - '0';
    }
    return group * BENCH_GROUP_ROWS + key.data[salt_bytes + GROUP_DIGITS] - '0';
}

basalt_slice bench_value_of(const bench_settings *settings, uint64_t row) {
    return basalt_slice_of(pool + bench_mix(row) % POOL_OFFSETS, settings->value_bytes);
}

bool bench_value_is_low(const bench_settings *settings, uint64_t row) {
    return bench_value_of(settings, row).data[0] < 0x80;
}

bool bench_row_is(const bench_settings *settings, const basalt_row *found, uint64_t row) {
    bench_key key = bench_key_of(settings, row);
    basalt_slice value = bench_value_of(settings, row);
    return found->cell_count == 1 && basalt_slice_equal(found->cells[0].row, bench_key_slice(&key)) &&
           found->cells[0].value.size == value.size &&
           memcmp(found->cells[0].value.data, value.data, value.size) == 0;
}

bench_filler *bench_filler_new(basalt_table *table) {
    bench_filler *filler = basalt_alloc_zeroed(1, sizeof *filler);
    filler->table = table;
    return filler;
}

static void send_batch(bench_filler *filler) {
    basalt_call *call;
    if (filler->err.status == BASALT_OK &&
        basalt_start(filler->table, filler->actions, filler->count, &call, &filler->err) == BASALT_OK) {
        basalt_wait(call, &filler->err);
        basalt_call_free(call);
    }
    filler->count = 0;
}

void bench_filler_add(bench_filler *filler, bench_key key, basalt_cell cell) {
    size_t i = filler->count++;
    filler->keys[i] = key;
    basalt_store_slice(filler->qualifiers[i].bytes, cell.qualifier);
    cell.qualifier.data = filler->qualifiers[i].bytes;
    filler->cells[i] = cell;
    filler->mutations[i] = (basalt_mutation){
        .type = cell.type == BASALT_CELL_PUT ? BASALT_PUT : BASALT_DELETE,
        .row = bench_key_slice(&filler->keys[i]),
        .cells = &filler->cells[i],
        .cell_count = 1,
    };
    filler->actions[i] = (basalt_action){.mutations = &filler->mutations[i], .mutation_count = 1};
    if (filler->count == BENCH_BATCH_MAX) send_batch(filler);
}

basalt_status bench_filler_finish(bench_filler *filler, basalt_error *err) {
    send_batch(filler);
    *err = filler->err;
    free(filler);
    return err->status;
}
