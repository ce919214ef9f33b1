/* load.h: a load says how to start one operation and how to check its reply. The driver does the rest. */
#ifndef BASALT_SHELL_BENCH_LOAD_H
#define BASALT_SHELL_BENCH_LOAD_H

#include "basalt.h"
#include "common/error.h"
#include "common/slice.h"

enum {
    BENCH_BATCH_MAX = 1000
};

typedef struct {
    const char *table;
    const char *attribute; /* "NAME=VALUE", or NULL. */
    basalt_durability durability;
    uint64_t rows;
    uint64_t value_bytes;
    uint64_t regions;
    uint64_t salt_buckets;
    uint64_t history;
    uint64_t columns;
    uint64_t batch;
    uint64_t in_flight;
    uint64_t connections;
    uint64_t warmup_ms;
    uint64_t duration_ms;
    uint64_t calls;
    uint64_t rate;
    bool flush;
    bool compact;
} bench_settings;

typedef struct bench_load bench_load;

/* One operation in flight. */
typedef struct {
    const bench_settings *settings;
    const bench_load *load;
    basalt_table *table;
    uint64_t serial;   /* Operations started before this one. */
    uint64_t random;   /* Different for each. */
    uint64_t expected; /* What the load's `expect` returned. */

    /* The load's own. */
    basalt_call *call;
    basalt_scanner *scanner;
    uint64_t row;
    uint64_t left;

    uint64_t rows_checked; /* The load adds to it. */
    int64_t started_ns;
} bench_op;

/* A table beside the main one, named after it, which is created and filled on first use. */
typedef struct {
    const char *suffix;
    const char *versions;
    basalt_status (*fill)(const bench_settings *settings, const bench_load *load, basalt_table *table,
                          basalt_error *err);
} bench_fixture;

struct bench_load {
    const char *name;
    const char *summary;
    /* Sets op->call, or op->scanner. */
    basalt_status (*start)(bench_op *op, basalt_error *err);
    /* Checks what has arrived. BASALT_WOULD_BLOCK if a scanner has more to come. */
    basalt_status (*check)(bench_op *op, basalt_error *err);
    const void *variant;          /* For loads that share their functions. */
    const bench_fixture *fixture; /* NULL for the main table. */
    uint64_t (*expect)(const bench_settings *settings,
                       const bench_load *load); /* Optional; run once, untimed. */
    bool fills_main_table; /* It creates the table, and runs until every row is written. */
};

/* Each ends with a load that has no name. */
extern const bench_load bench_row_loads[];
extern const bench_load bench_scan_loads[];
extern const bench_load bench_history_loads[];
extern const bench_load bench_page_loads[];

static inline basalt_status bench_verify(const bench_op *op, bool is_right, basalt_error *err) {
    if (is_right) return BASALT_OK;
    return basalt_fail(
        err, BASALT_CORRUPT,
        "wrong reply near row %llu: were the table's --rows, --value-bytes and --salt the same?",
        (unsigned long long)op->row);
}

#endif
