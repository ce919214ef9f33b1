#include "server/filter/regex_class.h"

#include "common/filter_tree.h"

enum {
    FOLDS_UNICODE = BASALT_REGEX_CASE_INSENSITIVE | BASALT_REGEX_UNICODE_CASE
};

/* Writes the part of a range that lies between two bounds, moved by `shift`. */
static void put_overlap(basalt_buffer *out, int32_t low, int32_t high, int32_t first, int32_t last,
                        int shift) {
    if (low < first) low = first;
    if (high > last) high = last;
    if (low <= high) basalt_buffer_format(out, "\\x{%x}", low + shift);
    if (low < high) basalt_buffer_format(out, "-\\x{%x}", high + shift);
}

/* Writes the inside of a class. Java folds only ASCII unless told otherwise, which PCRE2 cannot do. */
static void put_range(const regex_reader *in, int32_t low, int32_t high, basalt_buffer *out) {
    /* PCRE2 refuses surrogates, which no text holds. */
    put_overlap(out, low, high, 0, 0xD7FF, 0);
    put_overlap(out, low, high, 0xE000, INT32_MAX, 0);
    if (!regex_reader_has_flags(in, BASALT_REGEX_CASE_INSENSITIVE)) return;
    put_overlap(out, low, high, 'a', 'z', 'A' - 'a');
    put_overlap(out, low, high, 'A', 'Z', 'a' - 'A');
}

static void put_class(const regex_reader *in, basalt_slice members, bool is_negated, basalt_buffer *out) {
    if (members.size == 0) {
        regex_put(out, is_negated ? "." : "(?!)");
        return;
    }
    regex_put(out, regex_reader_has_flags(in, FOLDS_UNICODE) ? "(?i:[" : "[");
    regex_put(out, is_negated ? "^" : "");
    basalt_buffer_append(out, members);
    regex_put(out, regex_reader_has_flags(in, FOLDS_UNICODE) ? "])" : "]");
}

void regex_translate_item(regex_reader *in, basalt_buffer *out) {
    regex_item item = regex_reader_item(in);
    basalt_buffer members = {0};
    if (item.is_set) {
        regex_put(&members, item.set);
    } else {
        put_range(in, item.character, item.character, &members);
    }
    /* PCRE2 compiles a class of one character as that character. */
    put_class(in, basalt_buffer_slice(&members), item.is_negated, out);
    basalt_buffer_free(&members);
}

/* One side of an intersection: what fits in one PCRE2 class, and alternatives to it, each with a | before it.
 */
typedef struct {
    basalt_buffer members;
    basalt_buffer others;
} class_union;

static void add_class_member(regex_reader *in, int depth, class_union *side) {
    if (regex_reader_take(in, "[")) {
        regex_put(&side->others, "|");
        regex_translate_class(in, depth + 1, &side->others);
        return;
    }
    regex_item first = regex_reader_item(in);
    if (first.is_set && first.is_negated) {
        regex_put(&side->others, "|");
        put_class(in, basalt_slice_of_text(first.set), true, &side->others);
    } else if (first.is_set) {
        regex_put(&side->members, first.set);
    } else {
        bool is_range =
            !regex_reader_sees(in, "-]") && !regex_reader_sees(in, "-[") && regex_reader_take(in, "-");
        regex_item last = is_range ? regex_reader_item(in) : first;
        if (last.is_set || last.character < first.character) {
            regex_reader_fail(in, BASALT_INVALID, "a range of characters is malformed");
        }
        put_range(in, first.character, last.character, &side->members);
    }
}

/* Writes the union as a test of the next character, and empties it. */
static void put_side(const regex_reader *in, class_union *side, basalt_buffer *out) {
    if (side->members.size + side->others.size == 0) return;
    regex_put(out, "(?=");
    put_class(in, basalt_buffer_slice(&side->members), false, out);
    basalt_buffer_append(out, basalt_buffer_slice(&side->others));
    regex_put(out, ")");
    side->members.size = 0;
    side->others.size = 0;
}

/* PCRE2's classes neither nest nor intersect, so those become lookaheads.
 */
void regex_translate_class(regex_reader *in, int depth, basalt_buffer *out) {
    if (!regex_reader_check_nesting(in, depth)) return;
    bool is_negated = regex_reader_take(in, "^");
    class_union side = {0};
    basalt_buffer tests = {0};
    /* A closing bracket that comes first is a member. */
    do {
        if (!regex_reader_has_more(in)) {
            regex_reader_fail(in, BASALT_INVALID, "a [ is never closed");
            break;
        }
        if (regex_reader_take(in, "&&")) {
            put_side(in, &side, &tests);
        } else {
            add_class_member(in, depth, &side);
        }
    } while (!regex_reader_take(in, "]"));

    if (tests.size + side.others.size == 0) {
        put_class(in, basalt_buffer_slice(&side.members), is_negated, out);
    } else {
        put_side(in, &side, &tests);
        basalt_buffer_format(out, is_negated ? "(?:(?!%s).)" : "(?:%s.)", basalt_buffer_text(&tests));
    }
    basalt_buffer_free(&side.members);
    basalt_buffer_free(&side.others);
    basalt_buffer_free(&tests);
}
