/* regex_reader.h: the characters and escapes of a Java pattern. For regex_syntax.c and regex_class.c. */
#ifndef BASALT_SERVER_FILTER_REGEX_READER_H
#define BASALT_SERVER_FILTER_REGEX_READER_H

#include "common/buffer.h"

enum {
    REGEX_END = -1
};

/* The first failure sticks, and ends the pattern. */
typedef struct {
    basalt_slice pattern;
    size_t offset;
    uint32_t flags;  /* Java's, as they stand at `offset`. */
    bool is_quoting; /* Between \Q and \E. */
    basalt_error failure;
} regex_reader;

/* A character, or else a set of them written as the inside of a PCRE2 class. */
typedef struct {
    int32_t character;
    bool is_set;
    bool is_negated;
    char set[160];
} regex_item;

static inline bool regex_is_alphanumeric(int32_t character) {
    return (character >= '0' && character <= '9') || (character >= 'a' && character <= 'z') ||
           (character >= 'A' && character <= 'Z');
}

void regex_reader_fail(regex_reader *in, basalt_status status, const char *cause);

/* Fails, and gives false, if groups and classes may not nest that deeply. */
bool regex_reader_check_nesting(regex_reader *in, int depth);

static inline bool regex_reader_has_flags(const regex_reader *in, uint32_t flags) {
    return (in->flags & flags) == flags;
}

/* The next character as it stands, or REGEX_END. */
int32_t regex_reader_next(regex_reader *in);

/* Passes over \Q, \E and comments. True if more follows. */
bool regex_reader_has_more(regex_reader *in);

/* Whether `syntax` comes next, not quoted. The second also moves past it. */
bool regex_reader_sees(regex_reader *in, const char *syntax);
bool regex_reader_take(regex_reader *in, const char *syntax);

/* Reads a plain or quoted character, or an escape that stands for characters. */
regex_item regex_reader_item(regex_reader *in);

#endif
