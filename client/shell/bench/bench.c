#include "client/shell/bench/bench.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/shell/bench/data.h"
#include "client/shell/bench/driver.h"
#include "client/shell/bench/prepare.h"
#include "common/escape.h"

enum {
    EXIT_USAGE = 2,
    DAY_MS = 24 * 60 * 60 * 1000,
};

typedef struct {
    const char *name;
    size_t offset;
    uint64_t initial;
    uint64_t least;
    uint64_t most;
    const char *summary;
} number_option;

static const number_option number_options[] = {
    {"--rows", offsetof(bench_settings, rows), 100000, 1, UINT32_MAX, "rows in the table"},
    {"--value-bytes", offsetof(bench_settings, value_bytes), 100, 1, BENCH_VALUE_MAX_BYTES,
     "size of a value"},
    {"--regions", offsetof(bench_settings, regions), 4, 1, 10000, "regions that `load` creates"},
    {"--salt", offsetof(bench_settings, salt_buckets), 0, 0, 256, "buckets of salt; not for scans"},
    {"--history", offsetof(bench_settings, history), 100000, 1, UINT32_MAX, "old writes before a read"},
    {"--columns", offsetof(bench_settings, columns), 100000, 10, UINT32_MAX, "columns of the wide row"},
    {"--batch", offsetof(bench_settings, batch), 100, 1, BENCH_BATCH_MAX, "actions in a batch"},
    {"--in-flight", offsetof(bench_settings, in_flight), 64, 1, 100000, "calls in flight, in all"},
    {"--connections", offsetof(bench_settings, connections), 2, 1, 256, "connections, each with a thread"},
    {"--warmup-ms", offsetof(bench_settings, warmup_ms), 1000, 0, DAY_MS, "time before measuring"},
    {"--duration-ms", offsetof(bench_settings, duration_ms), 5000, 1, DAY_MS, "time measured"},
    {"--calls", offsetof(bench_settings, calls), 0, 0, UINT32_MAX, "measure just so many calls instead"},
    {"--rate", offsetof(bench_settings, rate), 0, 0, UINT32_MAX, "the most calls a second"},
};

static const char *const durability_names[] = {"default", "skip", "async", "sync", "fsync"};

static const bench_load *const load_groups[] = {bench_row_loads, bench_scan_loads, bench_history_loads,
                                                bench_page_loads};

static void print_usage(FILE *out) {
    fputs("usage: basalt [--server HOST:PORT | --zookeeper HOST:PORT] bench [OPTION]... LOAD...\n\n"
          "Runs each load in turn and checks every reply. Begin with `load`, and give later runs the same\n"
          "--rows, --value-bytes and --salt. Some loads make a table of their own, named TABLE_something.\n\n"
          "  --table NAME          the table to write and read (bench)\n"
          "  --durability LEVEL    default, skip, async, sync or fsync\n"
          "  --attribute KEY=TEXT  set this table attribute first\n"
          "  --flush               flush the table first\n"
          "  --compact             flush it and finish a major compaction first\n",
          out);
    for (size_t i = 0; i < BASALT_COUNT_OF(number_options); i++) {
        const number_option *option = &number_options[i];
        fprintf(out, "  %s %-*s%s (%" PRIu64 ")\n", option->name, 21 - (int)strlen(option->name), "N",
                option->summary, option->initial);
    }
    fputs("\nLoads:\n", out);
    for (size_t i = 0; i < BASALT_COUNT_OF(load_groups); i++) {
        for (const bench_load *load = load_groups[i]; load->name != NULL; load++) {
            fprintf(out, "  %-22s%s\n", load->name, load->summary);
        }
    }
}

static const bench_load *find_load(const char *name) {
    for (size_t i = 0; i < BASALT_COUNT_OF(load_groups); i++) {
        for (const bench_load *load = load_groups[i]; load->name != NULL; load++) {
            if (strcmp(load->name, name) == 0) return load;
        }
    }
    return NULL;
}

static uint64_t *field_of(bench_settings *settings, const number_option *option) {
    return (uint64_t *)((char *)settings + option->offset);
}

static basalt_status set_number(bench_settings *settings, const number_option *option, const char *text,
                                basalt_error *err) {
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    if (end == text || *end != '\0' || number < option->least || number > option->most) {
        return basalt_fail(err, BASALT_INVALID, "%s needs a whole number from %" PRIu64 " to %" PRIu64,
                           option->name, option->least, option->most);
    }
    *field_of(settings, option) = number;
    return BASALT_OK;
}

static basalt_status set_durability(bench_settings *settings, const char *name, basalt_error *err) {
    for (size_t i = 0; i < BASALT_COUNT_OF(durability_names); i++) {
        if (strcmp(name, durability_names[i]) != 0) continue;
        settings->durability = (basalt_durability)i;
        return BASALT_OK;
    }
    return basalt_fail(err, BASALT_INVALID, "--durability needs default, skip, async, sync or fsync");
}

static basalt_status set_option(bench_settings *settings, const char *name, const char *value,
                                basalt_error *err) {
    for (size_t i = 0; i < BASALT_COUNT_OF(number_options); i++) {
        if (strcmp(name, number_options[i].name) == 0)
            return set_number(settings, &number_options[i], value, err);
    }
    if (strcmp(name, "--durability") == 0) return set_durability(settings, value, err);
    if (strcmp(name, "--table") == 0) {
        settings->table = value;
    } else if (strcmp(name, "--attribute") == 0) {
        settings->attribute = value;
    } else {
        return basalt_fail(err, BASALT_INVALID, "unknown load or option \"%s\"",
                           basalt_show(basalt_text(name)).text);
    }
    return BASALT_OK;
}

/* Moves the names of loads to the front of argv, and counts them. */
static basalt_status parse_arguments(int argc, char **argv, bench_settings *settings, int *load_count,
                                     basalt_error *err) {
    *settings = (bench_settings){.table = "bench"};
    for (size_t i = 0; i < BASALT_COUNT_OF(number_options); i++) {
        *field_of(settings, &number_options[i]) = number_options[i].initial;
    }
    for (int i = 1; i < argc; i++) {
        if (find_load(argv[i]) != NULL) {
            argv[(*load_count)++] = argv[i];
        } else if (strcmp(argv[i], "--flush") == 0) {
            settings->flush = true;
        } else if (strcmp(argv[i], "--compact") == 0) {
            settings->compact = true;
        } else {
            basalt_status rc = set_option(settings, argv[i], i + 1 < argc ? argv[i + 1] : "", err);
            if (rc != BASALT_OK) return rc;
            i++;
        }
    }
    return *load_count > 0 ? BASALT_OK : basalt_fail(err, BASALT_INVALID, "no load is named");
}

static void print_result(const bench_load *load, const bench_result *result) {
    static const double fractions[] = {0.5, 0.99, 0.999, 1};
    printf("%-20s %8.3f %11.1f %11.0f", load->name, result->seconds,
           (double)result->latencies_ns.count / result->seconds, (double)result->rows / result->seconds);
    for (size_t i = 0; i < BASALT_COUNT_OF(fractions); i++) {
        printf(" %10.3f", (double)bench_histogram_quantile(&result->latencies_ns, fractions[i]) / 1e6);
    }
    putchar('\n');
    fflush(stdout);
}

static basalt_status run_load(const basalt_client_options *connection, const bench_settings *settings,
                              const bench_load *load, basalt_error *err) {
    basalt_buffer name = {0};
    basalt_buffer_format(&name, "%s", settings->table);
    if (load->fixture != NULL) basalt_buffer_format(&name, "_%s", load->fixture->suffix);
    const char *table = basalt_buffer_text(&name);
    bench_result result;
    basalt_status rc = bench_prepare(connection, settings, load, table, err);
    if (rc == BASALT_OK) rc = bench_drive(connection, settings, load, table, &result, err);
    if (rc == BASALT_OK) print_result(load, &result);
    basalt_buffer_free(&name);
    return rc;
}

int bench_main(const basalt_client_options *connection, int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--help") == 0) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    bench_settings settings;
    int load_count = 0;
    basalt_error err;
    if (parse_arguments(argc, argv, &settings, &load_count, &err) != BASALT_OK) {
        fprintf(stderr, "basalt bench: %s (see basalt bench --help)\n", err.message);
        return EXIT_USAGE;
    }
    bench_data_init();
    printf("%-20s %8s %11s %11s %10s %10s %10s %10s\n", "LOAD", "SECONDS", "CALLS/S", "ROWS/S", "P50_MS",
           "P99_MS", "P99.9_MS", "MAX_MS");
    for (int i = 0; i < load_count; i++) {
        if (run_load(connection, &settings, find_load(argv[i]), &err) == BASALT_OK) continue;
        fprintf(stderr, "basalt bench: could not run \"%s\": %s\n", argv[i], err.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
