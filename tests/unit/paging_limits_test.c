/* What paging refuses, what it may hold and cost, and what it promises while others write. */
#include <pthread.h>
#include <semaphore.h>

#include "common/alloc.h"
#include "common/cell.h"
#include "server/runtime/timing.h"
#include "server/runtime/words.h"
#include "tests/support/listing.h"
#include "tests/support/seeded.h"

enum {
    LASTING_ROWS = 3000,
    WRITERS = 2,
    WRITES_PER_PAGE = 8, /* Or a slow reader would meet ever more writes, and slow down further. */
};

typedef struct {
    paging_fixture f;
    basalt_arena arena;
    query scan;
    fetched_page page;
    basalt_error err;
    atomic_bool stops_writing;
    sem_t writes_allowed;
} bench;

typedef struct {
    char text[16];
} row_name;

/* The rows with even numbers last. */
static row_name name_of(int number) {
    row_name name;
    snprintf(name.text, sizeof name.text, "%c#%04d", 'a' + number % 3, number);
    return name;
}

static uint64_t write_cell(bench *b, const char *row, mutation_kind kind, const char *column,
                           const char *value) {
    basalt_cell cell = engine_fixture_cell(column, BASALT_NOW, BASALT_CELL_PUT, value);
    const mutation m = {kind, &cell, .cell_count = kind == MUTATION_PUT, .timestamp = BASALT_NOW};
    const row_change change = {.row = text(row), .mutations = &m, .mutation_count = 1};
    basalt_arena scratch = {0};
    basalt_buffer unwanted = {0};
    change_result result;
    basalt_error err;
    region *r = engine_fixture_region(b->f.base, "t", change.row);
    BASALT_ASSERT(region_mutate(r, &change, true, &scratch, &unwanted, &result, &err) == BASALT_OK);
    basalt_arena_free(&scratch);
    basalt_buffer_free(&unwanted);
    return result.visible_at;
}

static void await(bench *b, uint64_t visible_at) {
    basalt_error err;
    BASALT_ASSERT(engine_wait_visible(b->f.base->engine, visible_at, &err) == BASALT_OK);
}

static int setup(void **state) {
    bench *b = *state = basalt_alloc_zeroed(1, sizeof *b);
    b->f = paging_fixture_open(1, 8 << 20, "f g", "b b#2");
    b->scan = query_all();
    const char *const indexes[] = {"INDEX.all", "column=f:v", "INDEX.grouped", "column=f:v within=#", NULL};
    paging_fixture_alter(&b->f, "f g", indexes);
    uint64_t visible_at = 0;
    for (int i = 0; i < LASTING_ROWS; i++) {
        visible_at = write_cell(b, name_of(2 * i).text, MUTATION_PUT, "f:v", name_of(i % 97).text);
    }
    await(b, visible_at);
    paging_fixture_await_indexes(&b->f);
    return 0;
}

static int teardown(void **state) {
    bench *b = *state;
    paging_fixture_close(&b->f);
    basalt_arena_free(&b->arena);
    free(b);
    return 0;
}

static const page_answer *fetch(bench *b, page_request request) {
    assert_ok(b, paging_fixture_fetch(&b->f, request, &b->arena, &b->page, &b->err));
    return &b->page.answer;
}

static void assert_refused(bench *b, page_request request, const char *words) {
    assert_int_not_equal(paging_fixture_fetch(&b->f, request, &b->arena, &b->page, &b->err), BASALT_OK);
    assert_mentions(b->err, words);
}

static page_request after(bench *b, const char *token) {
    page_request request = page_request_of(&b->scan);
    request.place = PAGE_AFTER;
    request.key = text(token);
    return request;
}

static void a_damaged_token_is_refused(void **state) {
    bench *b = *state;
    const char *token = fetch(b, page_request_of(&b->scan))->next;
    assert_int_equal(token[strspn(token, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_")],
                     0);
    assert_int_equal(fetch(b, after(b, token))->offset, PAGE_DEFAULT_SIZE);
    for (size_t i = 0; token[i] != '\0'; i++) {
        char *changed = basalt_arena_text(&b->arena, text(token));
        changed[i] = changed[i] == 'A' ? 'z' : 'A';
        assert_refused(b, after(b, changed), "token");
        changed[i] = '%';
        assert_refused(b, after(b, changed), "token");
        changed[i] = '\0';
        assert_refused(b, after(b, changed), "token");
    }
    assert_refused(b, after(b, basalt_arena_format(&b->arena, "%sAAAA", token)), "token");
}

static void a_token_of_another_query_is_refused(void **state) {
    bench *b = *state;
    const page_request good = after(b, fetch(b, page_request_of(&b->scan))->next);
    page_request requests[9];
    query scans[BASALT_COUNT_OF(requests)];
    for (size_t i = 0; i < BASALT_COUNT_OF(requests); i++) {
        scans[i] = b->scan;
        requests[i] = good;
        requests[i].scan = &scans[i];
    }
    requests[0].prefix = text("a");
    requests[1].order = text("all");
    requests[2].columns_of_row = text("a#0000");
    scans[3].rows.high = text("c");
    scans[4].rows.low = text("a");
    scans[5].reversed = true;
    scans[6].time.from = 1;
    scans[7].filter = paging_fixture_filter(&b->arena, "ValueFilter(!=, 'binary:x')");
    scans[8].columns = &(column_selection){.family = text("f")};
    scans[8].column_count = 1;
    for (size_t i = 0; i < BASALT_COUNT_OF(requests); i++) {
        assert_refused(b, requests[i], "token");
    }
}

static void sizes_and_numbers_out_of_range_are_refused(void **state) {
    bench *b = *state;
    page_request request = page_request_of(&b->scan);
    request.size = PAGE_MAX_SIZE;
    assert_int_equal(fetch(b, request)->row_count, LASTING_ROWS);
    request.number = UINT64_MAX;
    assert_int_equal(fetch(b, request)->row_count, 0);
    assert_int_equal(b->page.answer.total, LASTING_ROWS);
    request.number = 0;
    assert_refused(b, request, "number");
    request.number = 1;
    request.max_bytes = 1000;
    assert_refused(b, request, "1000 bytes");
    request.size++;
    assert_refused(b, request, "size");
}

static void queries_with_no_stable_count_are_refused(void **state) {
    bench *b = *state;
    const char *const cases[][2] = {
        {"PageFilter(5)", "PageFilter"},
        {"KeyOnlyFilter() AND WHILE ValueFilter(=, 'binary:1')", "WhileMatchFilter"},
        {"InclusiveStopFilter('b')", "InclusiveStopFilter"},
        {"ColumnCountGetFilter(1)", "ColumnCountGetFilter"},
        {"SingleColumnValueFilter('g', 'q', =, 'binary:1')", "g:q"},
        {"FirstKeyOnlyFilter() AND ValueFilter(=, 'binary:1')", "FirstKeyOnlyFilter"},
    };
    column_selection only = {.family = text("f")};
    b->scan.columns = &only;
    b->scan.column_count = 1;
    for (size_t i = 0; i < BASALT_COUNT_OF(cases); i++) {
        b->scan.filter = paging_fixture_filter(&b->arena, cases[i][0]);
        assert_refused(b, page_request_of(&b->scan), cases[i][1]);
    }
    b->scan.filter = NULL;
    only.family = text("absent");
    assert_refused(b, page_request_of(&b->scan), "absent");
    b->scan = query_all();
    b->scan.raw = true;
    assert_refused(b, page_request_of(&b->scan), "raw");
}

static void an_order_needs_an_index_and_one_whole_group(void **state) {
    bench *b = *state;
    const char *const cases[][3] = {
        {"absent", "", "\"absent\""},    {"all", "a#", "\"all\""},          {"grouped", "", "\"grouped\""},
        {"grouped", "a", "\"grouped\""}, {"grouped", "a#0", "\"grouped\""},
    };
    page_request request = page_request_of(&b->scan);
    for (size_t i = 0; i < BASALT_COUNT_OF(cases); i++) {
        request.order = text(cases[i][0]);
        request.prefix = text(cases[i][1]);
        assert_refused(b, request, cases[i][2]);
    }
    request.prefix = text("a#");
    assert_int_equal(fetch(b, request)->total, LASTING_ROWS / 3);
}

static void many_distinct_filters_stay_within_the_memory_budget(void **state) {
    bench *b = *state;
    const memory_budget *memory = &b->f.base->memory;
    enum {
        OPERAND_BYTES = 16000
    };
    size_t enough = 3 * memory_limit(memory, MEMORY_CENSUSES) / OPERAND_BYTES;
    size_t most_used = 0;
    for (size_t i = 0; i < enough; i++) {
        basalt_arena_reset(&b->arena);
        const char *filter =
            basalt_arena_format(&b->arena, "ValueFilter(!=, 'binary:%0*zu')", OPERAND_BYTES, i);
        b->scan.filter = paging_fixture_filter(&b->arena, filter);
        assert_int_equal(fetch(b, page_request_of(&b->scan))->total, LASTING_ROWS);
        size_t used = memory_used(memory, MEMORY_CENSUSES);
        if (used > most_used) most_used = used;
    }
    assert_in_range(most_used, 1, memory_limit(memory, MEMORY_CENSUSES));
}

static void a_count_that_times_out_is_right_when_tried_again(void **state) {
    bench *b = *state;
    page_request request = page_request_of(&b->scan);
    request.deadline_ns = timing_now_ns() - 1;
    basalt_status rc = paging_fixture_fetch(&b->f, request, &b->arena, &b->page, &b->err);
    assert_int_equal(rc, BASALT_TIMEOUT);
    for (int64_t patience_ns = 1000; rc == BASALT_TIMEOUT; patience_ns *= 2) {
        request.deadline_ns = timing_now_ns() + patience_ns;
        rc = paging_fixture_fetch(&b->f, request, &b->arena, &b->page, &b->err);
    }
    assert_ok(b, rc);
    assert_int_equal(b->page.answer.total, LASTING_ROWS);
}

static void a_count_does_not_hold_up_a_stopping_server(void **state) {
    bench *b = *state;
    atomic_bool stopping = true;
    page_request request = page_request_of(&b->scan);
    request.stopping = &stopping;
    assert_refused(b, request, "stopping");
}

/* Makes and deletes the rows with odd numbers, and writes other columns of those that last. */
static void *keep_writing(void *context) {
    bench *b = context;
    for (seeded dice = {.seed = (uint64_t)timing_now_ns()};
         sem_wait(&b->writes_allowed) == 0 && !b->stops_writing;) {
        int number = (int)seeded_below(&dice, (uint64_t)2 * LASTING_ROWS);
        bool lasts = number % 2 == 0;
        mutation_kind kind = lasts || seeded_chance(&dice, 50) ? MUTATION_PUT : MUTATION_DELETE;
        row_name value = name_of((int)seeded_below(&dice, 97));
        await(b, write_cell(b, name_of(number).text, kind, lasts ? "g:note" : "f:v", value.text));
    }
    return NULL;
}

static void tally(const fetched_page *page, uint8_t *times_seen) {
    const page_answer *answer = &page->answer;
    if (answer->has_counts) {
        assert_in_range(answer->total, LASTING_ROWS, 2 * LASTING_ROWS);
        assert_int_equal(answer->previous != NULL, answer->offset > 0);
        assert_int_equal(answer->next != NULL, answer->offset + answer->row_count < answer->total);
    }
    for (basalt_slice rest = page->cells; rest.size > 0;) {
        basalt_cell cell;
        uint64_t number;
        assert_int_equal(basalt_cell_decode(&rest, &cell, NULL), BASALT_OK);
        assert_true(words_read_number(basalt_slice_skip(cell.row, 2), &number));
        times_seen[number] += basalt_slice_is(cell.family, "f");
    }
}

static void allow_writes(bench *b, int count) {
    for (int i = 0; i < count; i++) {
        sem_post(&b->writes_allowed);
    }
}

static void walk(bench *b, const char *order, bool goes_back, bool counts) {
    uint8_t times_seen[2 * LASTING_ROWS] = {0};
    page_request request = page_request_of(&b->scan);
    request.order = text(order);
    request.counts = counts;
    request.place = goes_back ? PAGE_LAST : PAGE_BY_NUMBER;
    for (;; request.size = 40 + (request.size * 7) % 61) {
        allow_writes(b, WRITES_PER_PAGE);
        const page_answer *answer = fetch(b, request);
        tally(&b->page, times_seen);
        const char *token = goes_back ? answer->previous : answer->next;
        if (token == NULL) break;
        request.place = goes_back ? PAGE_BEFORE : PAGE_AFTER;
        request.key = text(token);
    }
    for (size_t number = 0; number < BASALT_COUNT_OF(times_seen); number += 2) {
        assert_int_equal(times_seen[number], 1);
    }
}

static void following_tokens_shows_each_lasting_row_once_while_others_write(void **state) {
    bench *b = *state;
    pthread_t writers[WRITERS];
    assert_int_equal(sem_init(&b->writes_allowed, 0, 0), 0);
    for (size_t i = 0; i < WRITERS; i++) {
        assert_int_equal(pthread_create(&writers[i], NULL, keep_writing, b), 0);
    }
    for (unsigned way = 0; way < 16; way++) {
        b->scan.reversed = way & 1;
        walk(b, way & 2 ? "all" : "", way & 4, way & 8);
    }
    b->stops_writing = true;
    allow_writes(b, WRITERS);
    for (size_t i = 0; i < WRITERS; i++) {
        assert_int_equal(pthread_join(writers[i], NULL), 0);
    }
    sem_destroy(&b->writes_allowed);
    page_request whole = page_request_of(&b->scan);
    whole.size = PAGE_MAX_SIZE;
    assert_int_equal(fetch(b, whole)->total, listing_of(&b->f, &whole, &b->arena).count);
}

#define bench_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        bench_test(a_damaged_token_is_refused),
        bench_test(a_token_of_another_query_is_refused),
        bench_test(sizes_and_numbers_out_of_range_are_refused),
        bench_test(queries_with_no_stable_count_are_refused),
        bench_test(an_order_needs_an_index_and_one_whole_group),
        bench_test(many_distinct_filters_stay_within_the_memory_budget),
        bench_test(a_count_that_times_out_is_right_when_tried_again),
        bench_test(a_count_does_not_hold_up_a_stopping_server),
        bench_test(following_tokens_shows_each_lasting_row_once_while_others_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
