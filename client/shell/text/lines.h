/* lines.h: reading a text file line by line, however it was saved: with or without a byte order mark,
 * carriage returns or a final newline. */
#ifndef BASALT_SHELL_LINES_H
#define BASALT_SHELL_LINES_H

#include <stdio.h>

#include "common/buffer.h"

typedef struct {
    FILE *file; /* The caller's to close. */
    size_t max_line_bytes;
    size_t line_number; /* Of the line last read, from 1. */
    basalt_buffer line;
} shell_lines;

/* Gives the next line without its ending, borrowed until the next call, or BASALT_NOT_FOUND at the end. */
basalt_status shell_lines_next(shell_lines *lines, basalt_slice *line, basalt_error *err);
void shell_lines_free(shell_lines *lines);

#endif
