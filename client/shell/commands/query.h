/* query.h: the options that `get`, `scan`, `count` and `page` share. */
#ifndef BASALT_SHELL_QUERY_H
#define BASALT_SHELL_QUERY_H

#include "client/shell/commands/options.h"
#include "client/shell/text/cells.h"

/* A filter that leaves of each row no more than shows that it exists. */
#define SHELL_KEYS_ONLY "FirstKeyOnlyFilter() AND KeyOnlyFilter()"

/* Reads "family", "family:qualifier" or "family:qualifier:converter". `converter` may be NULL. */
basalt_column shell_as_column(shell_call *call, shell_value value, const shell_converter **converter);

/* Which cells, and how to print them. */
void shell_read_selection(shell_options *options, basalt_selection *select, shell_cell_format *format);

/* The same, and which rows. */
void shell_read_scan(shell_options *options, basalt_scan *scan, shell_cell_format *format);

/* Empty if the option is not given. Empty text is refused, since it would read as no filter at all. */
basalt_slice shell_option_filter(shell_options *options);

/* Prints the one cell of `row`, which may be NULL, as a counter. */
void shell_print_counter(shell_call *call, const basalt_row *row);

typedef struct {
    basalt_scanner *scanner;
    const basalt_row *row; /* The latest result, which may be a piece of a row. */
    bool starts_row;
    uint64_t row_count;
    basalt_buffer unfinished_key;
} shell_rows;

/* Close it whatever happens. Failures, Ctrl-C among them, go to the call and end the rows. */
shell_rows shell_rows_open(shell_call *call, basalt_table *table, basalt_scan scan);
bool shell_rows_next(shell_call *call, shell_rows *rows);
void shell_rows_close(shell_rows *rows);

#endif
