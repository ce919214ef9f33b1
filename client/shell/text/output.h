/* output.h: what the shell prints. Only printable characters get through, so that neither stored bytes nor
 * a server's words can steer a terminal. Text is UTF-8, which the process's LC_CTYPE must be too. */
#ifndef BASALT_SHELL_OUTPUT_H
#define BASALT_SHELL_OUTPUT_H

#include <stdio.h>

#include "common/buffer.h"

/* Zero all but `file` and `width`. */
typedef struct {
    FILE *file;
    size_t width;    /* Of the terminal; 0 for plain lines. */
    int write_errno; /* Of the first write that failed. */
    basalt_buffer pending;
} shell_output;

/* Appends the printable characters of `bytes` as they are, and every other byte as \xHH. */
void shell_escape_text(basalt_buffer *out, basalt_slice bytes);

/* Each prints one line, escaped as above. */
void shell_print(shell_output *out, const char *format, ...) BASALT_PRINTF(2, 3);
void shell_print_bytes(shell_output *out, basalt_slice bytes);

/* For the shell's own text, which may have several lines. */
void shell_print_lines(shell_output *out, const char *text);

/* Two columns of text that is already escaped: aligned and wrapped on a terminal, else between spaces. */
void shell_print_header(shell_output *out, const char *left, const char *right);
void shell_print_row(shell_output *out, basalt_slice left, basalt_slice right);

void shell_print_row_count(shell_output *out, uint64_t rows);

void shell_output_flush(shell_output *out);
void shell_output_free(shell_output *out);

#endif
