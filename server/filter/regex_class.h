/* regex_class.h: rewrites the parts of a Java pattern that match one character. For regex_syntax.c. */
#ifndef BASALT_SERVER_FILTER_REGEX_CLASS_H
#define BASALT_SERVER_FILTER_REGEX_CLASS_H

#include "server/filter/regex_reader.h"

static inline void regex_put(basalt_buffer *out, const char *text) {
    basalt_buffer_append(out, basalt_slice_of_text(text));
}

/* A character, or an escape that stands for characters. */
void regex_translate_item(regex_reader *in, basalt_buffer *out);

/* Starts after the opening bracket, which is the `depth`th open bracket or parenthesis. */
void regex_translate_class(regex_reader *in, int depth, basalt_buffer *out);

#endif
