#include "server/filter/regex_syntax.h"

#include "common/filter_tree.h"
#include "server/filter/regex_class.h"

/* Java's line terminators, but for the line feed, and what it takes for a word at a boundary. */
#define OTHER_LINE_ENDS "\\x85\\x{2028}\\x{2029}"
#define LINE_END "(?<!\\r)\\n|[\\r" OTHER_LINE_ENDS "]"
#define END_OF_TEXT "(?=(?:\\r\\n|" LINE_END ")?\\z)"
#define WORD "[\\p{L}\\p{Nd}\\p{Mn}_]"

enum {
    KNOWN_FLAGS = 2 * BASALT_REGEX_UNICODE_CHARACTER_CLASS - 1,
};

/* Syntax that is replaced whole. The first row to match, with all its flags in force, is taken. */
static const struct {
    const char *java;
    uint32_t flags;
    const char *pcre;
} replacements[] = {
    {".", BASALT_REGEX_DOTALL, "."},
    {".", BASALT_REGEX_UNIX_LINES, "[^\\n]"},
    {".", 0, "[^\\n\\r" OTHER_LINE_ENDS "]"},
    {"^", BASALT_REGEX_MULTILINE | BASALT_REGEX_UNIX_LINES, "(?:(?<![^\\n])(?!\\z))"},
    {"^", BASALT_REGEX_MULTILINE, "(?:(?:(?<![^\\n" OTHER_LINE_ENDS "])|(?<=\\r)(?!\\n))(?!\\z))"},
    {"^", 0, "(?:\\A)"},
    {"$", BASALT_REGEX_MULTILINE | BASALT_REGEX_UNIX_LINES, "(?![^\\n])"},
    {"$", BASALT_REGEX_MULTILINE, "(?=" LINE_END "|\\z)"},
    {"$", BASALT_REGEX_UNIX_LINES, "(?=\\n?\\z)"},
    {"$", 0, END_OF_TEXT},
    {"\\Z", BASALT_REGEX_UNIX_LINES, "(?=\\n?\\z)"},
    {"\\Z", 0, END_OF_TEXT},
    {"\\b", 0, "(?:(?<=" WORD ")(?!" WORD ")|(?<!" WORD ")(?=" WORD "))"},
    {"\\B", 0, "(?:(?<=" WORD ")(?=" WORD ")|(?<!" WORD ")(?!" WORD "))"},
    {"\\A", 0, "(?:\\A)"},
    {"\\G", 0, "(?:\\A)"},
    {"\\z", 0, "(?:\\z)"},
    {"\\R", 0, "(?:\\r\\n|\\v)"},
    {"\\X", 0, "\\X"},
    {"|", 0, "|"},
};

/* Copies letters, digits and commas, and then `closer`. */
static void copy_through(regex_reader *in, char closer, basalt_buffer *out) {
    for (int32_t next = 0; next != closer;) {
        next = regex_reader_next(in);
        if (next != closer && next != ',' && !regex_is_alphanumeric(next)) {
            regex_reader_fail(in, BASALT_INVALID, "a name or a count is malformed");
            return;
        }
        basalt_buffer_u8(out, (uint8_t)next);
    }
}

/* The digit that follows `syntax`, without moving. -1 if there is none. */
static int digit_after(regex_reader *in, const char *syntax) {
    if (!regex_reader_sees(in, syntax)) return -1;
    size_t at = in->offset + strlen(syntax);
    if (at == in->pattern.size || in->pattern.data[at] < '0' || in->pattern.data[at] > '9') return -1;
    return in->pattern.data[at] - '0';
}

typedef struct {
    regex_reader in;
    basalt_buffer *out;
    int group_count;
} translation;

/* A number takes as many digits as still name a group. */
static void translate_back_reference(translation *t) {
    regex_put(t->out, regex_reader_has_flags(&t->in, BASALT_REGEX_CASE_INSENSITIVE) ? "(?i:" : "(?:");
    if (regex_reader_take(&t->in, "\\k<")) {
        regex_put(t->out, "\\k<");
        copy_through(&t->in, '>', t->out);
    } else {
        int group = digit_after(&t->in, "\\");
        t->in.offset += 2;
        for (int digit; (digit = digit_after(&t->in, "")) >= 0 && 10 * group + digit <= t->group_count;) {
            group = 10 * group + digit;
            t->in.offset++;
        }
        basalt_buffer_format(t->out, "\\g{%d}", group);
    }
    regex_put(t->out, ")");
}

/* Reads the letters of (?flags) or (?flags:, and says whether a group follows. */
static bool read_flags(regex_reader *in) {
    static const char letters[] = "idmsuxU";
    static const uint32_t flags[] = {
        BASALT_REGEX_CASE_INSENSITIVE,
        BASALT_REGEX_UNIX_LINES,
        BASALT_REGEX_MULTILINE,
        BASALT_REGEX_DOTALL,
        BASALT_REGEX_UNICODE_CASE,
        BASALT_REGEX_COMMENTS,
        BASALT_REGEX_UNICODE_CHARACTER_CLASS | BASALT_REGEX_UNICODE_CASE,
    };
    for (bool sets = true;;) {
        int32_t next = regex_reader_next(in);
        if (next == ')' || next == ':') return next == ':';
        const char *letter = regex_is_alphanumeric(next) ? strchr(letters, next) : NULL;
        if (letter != NULL) {
            in->flags = sets ? in->flags | flags[letter - letters] : in->flags & ~flags[letter - letters];
        } else if (next == '-' && sets) {
            sets = false;
        } else {
            regex_reader_fail(in, BASALT_INVALID, "a kind of group or a flag is unknown");
            return false;
        }
    }
}

/* Starts after the parenthesis. False if it only set flags. */
static bool open_group(translation *t) {
    static const char *const kinds[] = {"?=", "?!", "?<=", "?<!", "?>"};
    for (size_t i = 0; i < BASALT_COUNT_OF(kinds); i++) {
        if (!regex_reader_take(&t->in, kinds[i])) continue;
        basalt_buffer_format(t->out, "(%s", kinds[i]);
        return true;
    }
    if (regex_reader_take(&t->in, "?<")) {
        regex_put(t->out, "(?<");
        copy_through(&t->in, '>', t->out);
        t->group_count++;
    } else if (regex_reader_take(&t->in, "?")) {
        if (!read_flags(&t->in)) return false;
        regex_put(t->out, "(?:");
    } else {
        regex_put(t->out, "(");
        t->group_count++;
    }
    return true;
}

static void translate_sequence(translation *t, int depth);

static void translate_group(translation *t, int depth) {
    uint32_t outer_flags = t->in.flags;
    if (!regex_reader_check_nesting(&t->in, depth) || !open_group(t)) return;
    translate_sequence(t, depth);
    if (!regex_reader_take(&t->in, ")")) regex_reader_fail(&t->in, BASALT_INVALID, "a ( is never closed");
    regex_put(t->out, ")");
    t->in.flags = outer_flags;
}

static bool translate_fixed_syntax(translation *t) {
    for (size_t i = 0; i < BASALT_COUNT_OF(replacements); i++) {
        if (!regex_reader_has_flags(&t->in, replacements[i].flags) ||
            !regex_reader_take(&t->in, replacements[i].java))
            continue;
        regex_put(t->out, replacements[i].pcre);
        return true;
    }
    return false;
}

static void translate_repeat(translation *t) {
    /* After a parenthesis, PCRE2 would take it for the start of one of its own constructs. */
    bool follows_nothing = t->out->size == 0 || t->out->data[t->out->size - 1] == '(';
    basalt_buffer_u8(t->out, (uint8_t)regex_reader_next(&t->in));
    if (follows_nothing) regex_reader_fail(&t->in, BASALT_INVALID, "a repeat follows nothing");
}

static void translate_element(translation *t, int depth) {
    regex_reader *in = &t->in;
    if (regex_reader_take(in, "\\b{g}")) {
        regex_reader_fail(in, BASALT_UNSUPPORTED, "\\b{g} is not supported");
    } else if (regex_reader_take(in, "(")) {
        translate_group(t, depth + 1);
    } else if (regex_reader_take(in, "[")) {
        regex_translate_class(in, depth + 1, t->out);
    } else if (digit_after(in, "{") >= 0) {
        basalt_buffer_u8(t->out, (uint8_t)regex_reader_next(in));
        copy_through(in, '}', t->out);
    } else if (regex_reader_sees(in, "*") || regex_reader_sees(in, "+") || regex_reader_sees(in, "?")) {
        translate_repeat(t);
    } else if (regex_reader_take(in, "{")) {
        regex_reader_fail(in, BASALT_INVALID, "a { starts no count");
    } else if (digit_after(in, "\\") > 0 || regex_reader_sees(in, "\\k<")) {
        translate_back_reference(t);
    } else if (!translate_fixed_syntax(t)) {
        regex_translate_item(in, t->out);
    }
}

/* A search gains nothing from a leading .* but quadratic time. A possessive one does change the answer. */
static bool skip_leading_wildcard(translation *t) {
    if (t->out->size > 0 || regex_reader_sees(&t->in, ".*+")) return false;
    return regex_reader_take(&t->in, ".*?") || regex_reader_take(&t->in, ".*");
}

/* Stops at the end, or before a closing parenthesis. */
static void translate_sequence(translation *t, int depth) {
    while (regex_reader_has_more(&t->in) && !regex_reader_sees(&t->in, ")")) {
        if (!skip_leading_wildcard(t)) translate_element(t, depth);
    }
}

basalt_status regex_translate(basalt_slice pattern, uint32_t flags, basalt_buffer *out, basalt_error *err) {
    if (flags & ~KNOWN_FLAGS) return basalt_fail(err, BASALT_INVALID, "flags 0x%x are unknown", flags);
    if (flags & BASALT_REGEX_CANON_EQ)
        return basalt_fail(err, BASALT_UNSUPPORTED, "CANON_EQ is not supported");
    if (flags & BASALT_REGEX_UNICODE_CHARACTER_CLASS) flags |= BASALT_REGEX_UNICODE_CASE;

    translation t = {.in = {.pattern = pattern, .flags = flags, .is_quoting = flags & BASALT_REGEX_LITERAL},
                     .out = out};
    basalt_buffer_reserve(out, pattern.size);
    translate_sequence(&t, 0);
    if (regex_reader_take(&t.in, ")")) regex_reader_fail(&t.in, BASALT_INVALID, "a ) closes nothing");
    if (t.in.failure.status == BASALT_OK) return BASALT_OK;
    return basalt_fail(err, t.in.failure.status, "%s", t.in.failure.message);
}
