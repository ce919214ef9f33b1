#include "client/shell/commands/query.h"

#include <sys/param.h>

#include "common/escape.h"

/* NULL if `suffix` is neither "toLong" or the like nor "c(Class).toLong", and so is part of the qualifier. */
static const shell_converter *converter_of_suffix(shell_call *call, basalt_slice suffix) {
    basalt_slice bytes_class = basalt_text("c(" SHELL_CONVERTER_CLASS ").");
    bool names_class =
        basalt_slice_starts_with(suffix, basalt_text("c(")) && memmem(suffix.data, suffix.size, ").", 2);
    if (basalt_slice_starts_with(suffix, bytes_class)) suffix = basalt_slice_skip(suffix, bytes_class.size);
    const shell_converter *converter = shell_find_converter(suffix);
    if (converter == NULL && names_class) {
        shell_fail(call, "converter \"%s\" is not supported; use " SHELL_CONVERTER_NAMES,
                   basalt_show(suffix).text);
    }
    return converter;
}

basalt_column shell_as_column(shell_call *call, shell_value value, const shell_converter **converter) {
    basalt_slice text = shell_as_bytes(call, value, "the column");
    const uint8_t *first = text.size == 0 ? NULL : memchr(text.data, ':', text.size);
    if (first == NULL) return (basalt_column){.family = text, .whole_family = true};

    basalt_column column = {.family = basalt_slice_of(text.data, (size_t)(first - text.data))};
    column.qualifier = basalt_slice_skip(text, column.family.size + 1);
    const uint8_t *last = memrchr(text.data, ':', text.size);
    if (last == first) return column;
    const shell_converter *named =
        converter_of_suffix(call, basalt_slice_skip(text, (size_t)(last + 1 - text.data)));
    if (named != NULL) column.qualifier.size = (size_t)(last - first - 1);
    if (converter != NULL) *converter = named;
    return column;
}

static void read_columns(shell_options *options, basalt_selection *select, shell_cell_format *format) {
    shell_call *call = options->call;
    const shell_value *given = shell_option(options, "COLUMNS");
    if (given == NULL) return;
    shell_value list = shell_as_list(call, *given);
    basalt_column *columns = basalt_arena_alloc(call->arena, list.count * sizeof *columns);
    shell_column_format *formats = basalt_arena_alloc(call->arena, list.count * sizeof *formats);
    for (size_t i = 0; i < list.count; i++) {
        const shell_converter *converter = NULL;
        columns[i] = shell_as_column(call, list.items[i], &converter);
        if (converter == NULL) continue;
        formats[format->column_count++] =
            (shell_column_format){columns[i].family, columns[i].qualifier, converter};
    }
    if (format->column_count > SHELL_MAX_HASH_KEYS)
        shell_fail(call, "converters are limited to %d columns", SHELL_MAX_HASH_KEYS);
    select->columns = columns;
    select->column_count = list.count;
    format->columns = formats;
}

static void read_family_time_ranges(shell_options *options, basalt_selection *select) {
    const shell_value *given = shell_option(options, "FAMILY_TIMERANGE");
    if (given == NULL) return;
    shell_value hash = shell_as_hash(options->call, *given, "FAMILY_TIMERANGE");
    basalt_family_time_range *ranges =
        basalt_arena_alloc(options->call->arena, hash.count / 2 * sizeof *ranges);
    for (size_t i = 0; i < hash.count; i += 2) {
        ranges[i / 2].family = hash.items[i].text;
        ranges[i / 2].range = shell_as_time_range(options->call, hash.items[i + 1], "a family's time range");
    }
    select->family_time_ranges = ranges;
    select->family_time_range_count = hash.count / 2;
}

/* HBase's shell takes 0 and -1 for no limit. */
static int64_t option_limit(shell_options *options, const char *name, int64_t most) {
    int64_t limit = shell_option_integer(options, name, -1, most, 0);
    return MAX(limit, 0);
}

static void read_format(shell_options *options, shell_cell_format *format) {
    format->of_meta_table = strcmp(options->call->subject, "hbase:meta") == 0;
    format->max_length = (size_t)option_limit(options, "MAXLENGTH", INT32_MAX);
    shell_option_choice(options, "FORMATTER_CLASS", SHELL_CONVERTER_CLASS, 0);
    const char *name = shell_option_text(options, "FORMATTER");
    if (name == NULL) return;
    format->converter = shell_find_converter(basalt_text(name));
    if (format->converter == NULL) shell_fail(options->call, "FORMATTER must be " SHELL_CONVERTER_NAMES);
}

basalt_slice shell_option_filter(shell_options *options) {
    const shell_value *given = shell_option(options, "FILTER");
    if (given == NULL) return (basalt_slice){0};
    basalt_slice filter = shell_as_bytes(options->call, *given, "FILTER");
    if (filter.size == 0) shell_fail(options->call, "FILTER is empty");
    return filter;
}

void shell_read_selection(shell_options *options, basalt_selection *select, shell_cell_format *format) {
    read_columns(options, select, format);
    read_family_time_ranges(options, select);
    read_format(options, format);
    select->versions = (uint32_t)shell_option_integer(options, "VERSIONS", 1, BASALT_ALL_VERSIONS, 1);
    select->time_range = shell_option_time_range(options);
    select->filter = shell_option_filter(options);
    select->column_offset = (uint32_t)shell_option_integer(options, "COLUMN_OFFSET", 0, INT32_MAX, 0);
    select->column_limit = (uint32_t)shell_option_integer(options, "COLUMN_LIMIT", 1, INT32_MAX, 0);
    select->bypass_cache = !shell_option_boolean(options, "CACHE_BLOCKS", true);
    select->attributes = shell_option_attributes(options, &select->attribute_count);
    /* Every read is strong and committed, which keeps the weaker promises too. */
    shell_option_choice(options, "CONSISTENCY", "STRONG TIMELINE", 0);
    shell_option_choice(options, "ISOLATION_LEVEL", "READ_COMMITTED READ_UNCOMMITTED", 0);
}

static void read_key_range(shell_options *options, basalt_scan *scan) {
    scan->start_row = shell_option_bytes(options, "STARTROW");
    scan->stop_row = shell_option_bytes(options, "STOPROW");
    bool one_row = scan->stop_row.size > 0 && basalt_slice_equal(scan->start_row, scan->stop_row);
    scan->exclude_start = !shell_option_boolean(options, "INCLUDE_STARTROW", true);
    scan->include_stop = shell_option_boolean(options, "INCLUDE_STOPROW", one_row);
    scan->reversed = shell_option_boolean(options, "REVERSED", false);
    scan->prefix = shell_option_bytes(options, "PREFIX");

    /* As in HBase, this one takes the place of both bounds. */
    const shell_value *replacement = shell_option(options, "ROWPREFIXFILTER");
    if (replacement == NULL) return;
    if (scan->prefix.size > 0) shell_fail(options->call, "give PREFIX or ROWPREFIXFILTER, not both");
    scan->prefix = shell_as_bytes(options->call, *replacement, "ROWPREFIXFILTER");
    scan->start_row = scan->stop_row = (basalt_slice){0};
}

void shell_read_scan(shell_options *options, basalt_scan *scan, shell_cell_format *format) {
    shell_read_selection(options, &scan->select, format);
    read_key_range(options, scan);
    scan->raw = shell_option_boolean(options, "RAW", false);
    scan->limit = (uint64_t)option_limit(options, "LIMIT", INT64_MAX);
    scan->batch = (uint32_t)option_limit(options, "BATCH", INT32_MAX);
    scan->caching = (uint32_t)option_limit(options, "CACHE", INT32_MAX);
    scan->max_reply_bytes = (uint64_t)option_limit(options, "MAX_RESULT_SIZE", INT64_MAX);
    scan->partial_rows = shell_option_boolean(options, "ALLOW_PARTIAL_RESULTS", false);
    shell_option_choice(options, "READ_TYPE", "DEFAULT STREAM PREAD", 0); /* A hint that changes no answer. */
}

shell_rows shell_rows_open(shell_call *call, basalt_table *table, basalt_scan scan) {
    shell_rows rows = {0};
    shell_check(call, basalt_scanner_open(table, &scan, &rows.scanner, &call->err));
    return rows;
}

bool shell_rows_next(shell_call *call, shell_rows *rows) {
    if (!shell_may_continue(call)) return false;
    if (!shell_check(call, basalt_scanner_next(rows->scanner, &rows->row, &call->err)) || rows->row == NULL)
        return false;
    rows->starts_row = !basalt_slice_equal(rows->row->key, basalt_buffer_slice(&rows->unfinished_key));
    rows->row_count += rows->starts_row;
    rows->unfinished_key.size = 0;
    if (rows->row->partial) basalt_buffer_append(&rows->unfinished_key, rows->row->key);
    return true;
}

void shell_rows_close(shell_rows *rows) {
    basalt_scanner_close(rows->scanner);
    basalt_buffer_free(&rows->unfinished_key);
}
