/* filter_lexer.h: the tokens of the filter language, and errors that point at them. */
#ifndef BASALT_COMMON_FILTER_LEXER_H
#define BASALT_COMMON_FILTER_LEXER_H

#include "common/arena.h"

typedef enum {
    BASALT_TOKEN_END,
    BASALT_TOKEN_OPEN,
    BASALT_TOKEN_CLOSE,
    BASALT_TOKEN_COMMA,
    BASALT_TOKEN_WORD, /* A name, keyword, number, boolean or operator. */
    BASALT_TOKEN_STRING,
} basalt_token_kind;

/* The first failure sticks: after it every token is the end, so a parser may check once, when it is done. */
typedef struct {
    basalt_slice text;
    basalt_arena *arena;
    basalt_error failure;
    struct {
        basalt_token_kind kind;
        size_t offset;
        size_t end;
        basalt_slice value; /* A string's is unquoted, and lives in the arena. */
    } token;
} basalt_lexer;

static inline bool basalt_lexer_failed(const basalt_lexer *lexer) {
    return lexer->failure.status != BASALT_OK;
}

/* Moves to the next token, or in a lexer that is zeroed but for its text and arena, to the first. */
void basalt_lexer_advance(basalt_lexer *lexer);

/* Moves on if the token is of that kind. */
bool basalt_lexer_take(basalt_lexer *lexer, basalt_token_kind kind);

void basalt_lexer_fail(basalt_lexer *lexer, size_t offset, basalt_status status, const char *format, ...)
    BASALT_PRINTF(4, 5);

/* Fails at the token, saying what should have been in its place. */
void basalt_lexer_expected(basalt_lexer *lexer, const char *what);

#endif
