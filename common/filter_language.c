#include "common/filter_language.h"

#include "common/filter_terms.h"

/* Loosest first. */
static const struct {
    const char *word;
    basalt_filter_kind kind;
} list_operators[] = {{"OR", BASALT_FILTER_OR}, {"AND", BASALT_FILTER_AND}};

typedef struct {
    basalt_filter_node node;
    size_t height; /* 1 for a lone filter. */
} subtree;

static bool take_keyword(basalt_lexer *lexer, const char *word) {
    return lexer->token.kind == BASALT_TOKEN_WORD && basalt_slice_is(lexer->token.value, word) &&
           basalt_lexer_take(lexer, BASALT_TOKEN_WORD);
}

static bool check_depth(basalt_lexer *lexer, size_t depth, size_t offset) {
    basalt_error cause;
    if (basalt_filter_check_depth(depth, &cause) == BASALT_OK) return true;
    basalt_lexer_fail(lexer, offset, cause.status, "%s", cause.message);
    return false;
}

/* What encloses the text being parsed. Both counts bound the parser's recursion. */
typedef struct {
    size_t groups;
    size_t wrappers;
} nesting;

static void parse_list(basalt_lexer *lexer, size_t level, nesting outer, subtree *out);
static void parse_operand(basalt_lexer *lexer, nesting outer, subtree *out);

static void parse_wrapped(basalt_lexer *lexer, basalt_filter_kind kind, nesting outer, subtree *out) {
    size_t offset = lexer->token.offset;
    outer.wrappers++;
    if (!check_depth(lexer, outer.wrappers, offset)) return;
    subtree *child = basalt_arena_alloc(lexer->arena, sizeof *child);
    parse_operand(lexer, outer, child);
    *out = (subtree){{.kind = kind, .children = &child->node, .child_count = 1}, child->height + 1};
    check_depth(lexer, out->height, offset);
}

static void parse_group(basalt_lexer *lexer, nesting outer, subtree *out) {
    outer.groups++;
    if (!check_depth(lexer, outer.groups, lexer->token.offset)) return;
    parse_list(lexer, 0, outer, out);
    if (!basalt_lexer_take(lexer, BASALT_TOKEN_CLOSE)) basalt_lexer_expected(lexer, "AND, OR or \")\"");
}

static void parse_operand(basalt_lexer *lexer, nesting outer, subtree *out) {
    memset(out, 0, sizeof *out);
    out->height = 1;
    if (take_keyword(lexer, "SKIP")) {
        parse_wrapped(lexer, BASALT_FILTER_SKIP, outer, out);
    } else if (take_keyword(lexer, "WHILE")) {
        parse_wrapped(lexer, BASALT_FILTER_WHILE_MATCH, outer, out);
    } else if (basalt_lexer_take(lexer, BASALT_TOKEN_OPEN)) {
        parse_group(lexer, outer, out);
    } else {
        basalt_filter_parse_term(lexer, &out->node);
    }
}

/* A run of one operator is one flat list. Its members hold only operators that bind more tightly. */
static void parse_list(basalt_lexer *lexer, size_t level, nesting outer, subtree *out) {
    if (level == BASALT_COUNT_OF(list_operators)) {
        parse_operand(lexer, outer, out);
        return;
    }
    size_t offset = lexer->token.offset;
    parse_list(lexer, level + 1, outer, out);

    basalt_filter_node *members = &out->node;
    size_t count = 1;
    size_t capacity = 1;
    while (take_keyword(lexer, list_operators[level].word)) {
        subtree member;
        parse_list(lexer, level + 1, outer, &member);
        members = basalt_arena_grow(lexer->arena, members, &capacity, count + 1, sizeof *members);
        members[count++] = member.node;
        if (member.height > out->height) out->height = member.height;
    }
    if (count == 1) return;
    out->node =
        (basalt_filter_node){.kind = list_operators[level].kind, .children = members, .child_count = count};
    check_depth(lexer, ++out->height, offset);
}

basalt_status basalt_filter_parse(basalt_slice text, basalt_arena *arena, const basalt_filter_node **out,
                                  basalt_error *err) {
    basalt_status rc = basalt_filter_check_size(text.size, err);
    if (rc != BASALT_OK) return rc;
    basalt_lexer lexer = {.text = text, .arena = arena};
    basalt_lexer_advance(&lexer);
    subtree *root = basalt_arena_alloc(arena, sizeof *root);
    parse_list(&lexer, 0, (nesting){0}, root);
    if (lexer.token.kind != BASALT_TOKEN_END) basalt_lexer_expected(&lexer, "AND, OR or the end");
    if (basalt_lexer_failed(&lexer))
        return basalt_fail(err, lexer.failure.status, "%s", lexer.failure.message);
    *out = &root->node;
    return BASALT_OK;
}

const char *basalt_filter_language_name(size_t index) {
    return basalt_filter_term_name(index);
}
