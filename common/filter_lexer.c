#include "common/filter_lexer.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/escape.h"

static bool is_space(uint8_t byte) {
    return byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r';
}

static basalt_token_kind kind_starting_with(uint8_t byte) {
    switch (byte) {
    case '(':
        return BASALT_TOKEN_OPEN;
    case ')':
        return BASALT_TOKEN_CLOSE;
    case ',':
        return BASALT_TOKEN_COMMA;
    case '\'':
        return BASALT_TOKEN_STRING;
    default:
        return BASALT_TOKEN_WORD;
    }
}

/* A doubled quote stands for one, and there is no other escape. */
static void read_string(basalt_lexer *lexer) {
    basalt_slice text = lexer->text;
    size_t start = lexer->token.offset + 1;
    size_t end = start;
    for (; end < text.size; end++) {
        if (text.data[end] != '\'') continue;
        if (end + 1 == text.size || text.data[end + 1] != '\'') break;
        end++;
    }
    if (end == text.size) {
        basalt_lexer_fail(lexer, lexer->token.offset, BASALT_INVALID, "the quote is never closed");
        return;
    }
    uint8_t *value = basalt_arena_alloc(lexer->arena, end - start);
    size_t size = 0;
    for (size_t at = start; at < end; at += text.data[at] == '\'' ? 2 : 1) {
        value[size++] = text.data[at];
    }
    lexer->token.value = basalt_slice_of(value, size);
    lexer->token.end = end + 1;
}

void basalt_lexer_advance(basalt_lexer *lexer) {
    if (basalt_lexer_failed(lexer)) return;
    basalt_slice text = lexer->text;
    size_t start = lexer->token.end;
    while (start < text.size && is_space(text.data[start])) {
        start++;
    }
    lexer->token.offset = start;
    lexer->token.kind = start < text.size ? kind_starting_with(text.data[start]) : BASALT_TOKEN_END;
    if (lexer->token.kind == BASALT_TOKEN_END) return;
    if (lexer->token.kind == BASALT_TOKEN_STRING) {
        read_string(lexer);
        return;
    }
    size_t end = start + 1;
    while (lexer->token.kind == BASALT_TOKEN_WORD && end < text.size && !is_space(text.data[end]) &&
           kind_starting_with(text.data[end]) == BASALT_TOKEN_WORD) {
        end++;
    }
    lexer->token.value = basalt_slice_of(text.data + start, end - start);
    lexer->token.end = end;
}

bool basalt_lexer_take(basalt_lexer *lexer, basalt_token_kind kind) {
    if (lexer->token.kind != kind) return false;
    basalt_lexer_advance(lexer);
    return true;
}

void basalt_lexer_fail(basalt_lexer *lexer, size_t offset, basalt_status status, const char *format, ...) {
    if (basalt_lexer_failed(lexer)) return;
    char cause[sizeof lexer->failure.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    basalt_error_set(&lexer->failure, status, "bad filter at position %zu: %s", offset + 1, cause);
    lexer->token.kind = BASALT_TOKEN_END;
}

void basalt_lexer_expected(basalt_lexer *lexer, const char *what) {
    size_t offset = lexer->token.offset;
    if (lexer->token.kind == BASALT_TOKEN_END) {
        basalt_lexer_fail(lexer, offset, BASALT_INVALID, "expected %s, but the text ends", what);
        return;
    }
    basalt_slice found = basalt_slice_of(lexer->text.data + offset, lexer->token.end - offset);
    basalt_lexer_fail(lexer, offset, BASALT_INVALID, "expected %s, found \"%s\"", what,
                      basalt_show(found).text);
}
