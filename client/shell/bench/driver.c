#include "client/shell/bench/driver.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include "client/shell/bench/data.h"
#include "common/alloc.h"

enum {
    NS_PER_MS = 1000 * 1000,
    NS_PER_SECOND = 1000 * NS_PER_MS,
    WAIT_MS = 10,
};

/* Shared by the threads, which change only the atomic fields. */
typedef struct {
    bench_op blank_op;
    uint64_t seed;
    uint64_t op_limit;
    int64_t started_ns;
    int64_t measured_from_ns;
    int64_t measured_until_ns;
    atomic_uint_fast64_t next_serial;
    atomic_bool has_failed;
} run;

typedef struct {
    run *run;
    pthread_t thread;
    basalt_client *client;
    basalt_table *table;
    bench_op *ops;
    size_t op_count;
    bench_op **idle;
    size_t idle_count;
    bench_result result;
    basalt_error err;
} worker;

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static void release(bench_op *op) {
    basalt_scanner_close(op->scanner);
    basalt_call_free(op->call);
    op->scanner = NULL;
    op->call = NULL;
}

/* Checks what has arrived for `op`, and sets *now. */
static basalt_status attend(worker *w, bench_op *op, int64_t *now) {
    basalt_status rc = op->load->check(op, &w->err);
    *now = now_ns();
    bool is_measured = *now >= w->run->measured_from_ns;
    if (is_measured) w->result.rows += op->rows_checked;
    op->rows_checked = 0;
    if (rc != BASALT_OK) return rc == BASALT_WOULD_BLOCK ? BASALT_OK : rc;
    if (is_measured) bench_histogram_add(&w->result.latencies_ns, (uint64_t)(*now - op->started_ns));
    release(op);
    w->idle[w->idle_count++] = op;
    return BASALT_OK;
}

static basalt_status launch(worker *w, uint64_t serial, int64_t *now) {
    bench_op *op = w->idle[--w->idle_count];
    *op = w->run->blank_op;
    op->table = w->table;
    op->serial = serial;
    op->random = bench_mix(w->run->seed + serial);
    op->started_ns = *now;
    basalt_status rc = op->load->start(op, &w->err);
    if (rc != BASALT_OK) return rc;
    basalt_call_set_context(op->scanner != NULL ? basalt_scanner_call(op->scanner) : op->call, op);
    /* A scanner is reported only once it has been asked for a row. */
    return op->scanner != NULL ? attend(w, op, now) : BASALT_OK;
}

static bool is_ahead_of_rate(run *r, int64_t now) {
    uint64_t rate = r->blank_op.settings->rate;
    return rate > 0 && (double)r->next_serial > (double)(now - r->started_ns) / NS_PER_SECOND * (double)rate;
}

static basalt_status keep_busy(worker *w) {
    run *r = w->run;
    basalt_status rc = BASALT_OK;
    bool has_more = true;
    for (int64_t now = now_ns(); rc == BASALT_OK && now < r->measured_until_ns && !r->has_failed;) {
        bool has_room = has_more && w->idle_count > 0;
        if (has_room && !is_ahead_of_rate(r, now)) {
            uint64_t serial = r->next_serial++;
            has_more = serial < r->op_limit;
            if (has_more) rc = launch(w, serial, &now);
            continue;
        }
        if (w->idle_count == w->op_count) {
            if (!has_more) break;
            nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
        }
        basalt_call *call = basalt_wait_next(w->client, has_room ? 1 : WAIT_MS);
        if (call != NULL) {
            rc = attend(w, basalt_call_context(call), &now);
        } else {
            now = now_ns();
        }
    }
    return rc;
}

static void *work(void *context) {
    worker *w = context;
    w->err.status = keep_busy(w);
    w->result.seconds = (double)(now_ns() - w->run->measured_from_ns) / NS_PER_SECOND;
    if (w->err.status != BASALT_OK) w->run->has_failed = true;
    return NULL;
}

static basalt_status open_worker(worker *w, const basalt_client_options *connection, const char *table,
                                 size_t op_count, basalt_error *err) {
    w->ops = basalt_alloc_zeroed(op_count, sizeof *w->ops);
    w->idle = basalt_alloc_zeroed(op_count, sizeof *w->idle);
    for (w->op_count = 0; w->op_count < op_count; w->op_count++) {
        w->idle[w->idle_count++] = &w->ops[w->op_count];
    }
    basalt_status rc = basalt_connect(connection, &w->client, err);
    if (rc == BASALT_OK) rc = basalt_table_open(w->client, table, &w->table, err);
    if (rc != BASALT_OK) return rc;
    /* One read finds the regions, so that the first timed operation does not. */
    basalt_row *row;
    rc = basalt_get(w->table, &(basalt_get_request){.row = basalt_text("absent")}, &row, err);
    basalt_row_free(row);
    return rc == BASALT_NOT_FOUND ? BASALT_OK : rc;
}

static void close_worker(worker *w) {
    for (size_t i = 0; i < w->op_count; i++) {
        release(&w->ops[i]);
    }
    basalt_table_close(w->table);
    basalt_disconnect(w->client);
    free(w->ops);
    free(w->idle);
}

static void set_schedule(run *r, const bench_settings *settings, const bench_load *load) {
    uint64_t calls = settings->calls;
    if (load->fills_main_table) calls = (settings->rows + settings->batch - 1) / settings->batch;
    r->started_ns = now_ns();
    r->seed = bench_mix((uint64_t)r->started_ns);
    r->op_limit = calls > 0 ? calls : UINT64_MAX;
    r->measured_from_ns = r->started_ns + (calls > 0 ? 0 : (int64_t)settings->warmup_ms * NS_PER_MS);
    r->measured_until_ns =
        calls > 0 ? INT64_MAX : r->measured_from_ns + (int64_t)settings->duration_ms * NS_PER_MS;
}

static basalt_status run_workers(run *r, worker *workers, size_t count, bench_result *result,
                                 basalt_error *err) {
    basalt_status rc = BASALT_OK;
    size_t started = 0;
    for (; started < count; started++) {
        workers[started].run = r;
        int cause = pthread_create(&workers[started].thread, NULL, work, &workers[started]);
        if (cause == 0) continue;
        rc = basalt_fail(err, BASALT_IO, "could not start a thread: %s", strerror(cause));
        r->has_failed = true;
        break;
    }
    for (worker *w = workers; w < workers + started; w++) {
        pthread_join(w->thread, NULL);
        if (rc == BASALT_OK && w->err.status != BASALT_OK)
            rc = basalt_fail(err, w->err.status, "%s", w->err.message);
        if (w->result.seconds > result->seconds) result->seconds = w->result.seconds;
        result->rows += w->result.rows;
        bench_histogram_merge(&result->latencies_ns, &w->result.latencies_ns);
    }
    return rc;
}

basalt_status bench_drive(const basalt_client_options *connection, const bench_settings *settings,
                          const bench_load *load, const char *table, bench_result *result,
                          basalt_error *err) {
    *result = (bench_result){0};
    run r = {.blank_op = {.settings = settings, .load = load}};
    if (load->expect != NULL) r.blank_op.expected = load->expect(settings, load);
    size_t count = settings->connections < settings->in_flight ? settings->connections : settings->in_flight;
    worker *workers = basalt_alloc_zeroed(count, sizeof *workers);
    basalt_status rc = BASALT_OK;
    for (size_t i = 0; rc == BASALT_OK && i < count; i++) {
        rc = open_worker(&workers[i], connection, table, (settings->in_flight + i) / count, err);
    }
    set_schedule(&r, settings, load);
    if (rc == BASALT_OK) rc = run_workers(&r, workers, count, result, err);
    for (size_t i = 0; i < count; i++) {
        close_worker(&workers[i]);
    }
    free(workers);
    return rc;
}
