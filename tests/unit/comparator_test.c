#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/filter_literals.h"
#include "server/filter/comparator.h"

#define BYTES(literal) basalt_slice_of(literal, sizeof(literal) - 1)

static basalt_arena arena;
static basalt_error err;

static int release(void **state) {
    (void)state;
    basalt_arena_free(&arena);
    return 0;
}

static basalt_comparator spec_of(const char *text) {
    basalt_comparator spec;
    assert_int_equal(basalt_filter_parse_comparator(basalt_slice_of_text(text), &arena, &spec, &err),
                     BASALT_OK);
    return spec;
}

static basalt_comparator regex_of(const char *pattern, uint32_t flags) {
    return (basalt_comparator){
        .kind = BASALT_COMPARATOR_REGEX, .value = basalt_slice_of_text(pattern), .regex_flags = flags};
}

static basalt_status match(basalt_comparator spec, basalt_slice stored, basalt_compare_op op, bool *result) {
    comparator c;
    basalt_status rc = comparator_open(&spec, &c, &err);
    if (rc != BASALT_OK) return rc;
    rc = comparator_match(&c, stored, op, result, &err);
    comparator_close(&c);
    return rc;
}

static bool holds(basalt_comparator spec, basalt_slice stored, basalt_compare_op op) {
    bool result = false;
    if (match(spec, stored, op, &result) != BASALT_OK) fail_msg("%s", err.message);
    return result;
}

static void assert_fails(basalt_comparator spec, basalt_slice stored, basalt_status status,
                         const char *part) {
    bool result;
    if (match(spec, stored, BASALT_EQUAL, &result) != status || strstr(err.message, part) == NULL) {
        fail_msg("wanted \"%s\", and the last message is \"%s\"", part, err.message);
    }
}

/* Checks every operator, both ways round. */
static void assert_order(basalt_slice stored, const char *operand, int order) {
    const bool wanted[] = {order<0, order <= 0, order == 0, order != 0, order >= 0, order> 0, false};
    const bool mirrored[] = {order > 0, order >= 0, order == 0, order != 0, order <= 0, order < 0, false};
    for (basalt_compare_op op = 0; op <= BASALT_NO_OP; op++) {
        if (holds(spec_of(operand), stored, op) != wanted[op]) fail_msg("%s, operator %d", operand, op);
        assert_int_equal(holds(spec_of(operand), stored, comparator_mirror(op)), mirrored[op]);
    }
}

static void bytes_compare_unsigned_whole_or_in_part(void **state) {
    (void)state;
    assert_order(BYTES("\x80"), "binary:a", 1);
    assert_order(BYTES("a"), "binary:ab", -1);
    assert_order((basalt_slice){0}, "binary:", 0);
    assert_order(BYTES("abc"), "binaryprefix:ab", 0);
    assert_order(BYTES("a"), "binaryprefix:ab", -1);
    assert_order(BYTES("xxabc"), "binarycomponent:2:ab", 0);
    assert_order(BYTES("xxb"), "binarycomponent:2:ab", 1);
    assert_order(BYTES("x"), "binarycomponent:2:ab", -1);
}

static void longs_are_signed_and_must_be_eight_bytes_wide(void **state) {
    (void)state;
    assert_order(spec_of("long:-1").value, "long:1", -1);
    assert_order(spec_of("long:9223372036854775807").value, "long:-9223372036854775808", 1);
    assert_order(spec_of("long:7").value, "long:7", 0);
    assert_fails(spec_of("long:7"), BYTES("7"), BASALT_INVALID, "a stored value has 1");
    assert_fails((basalt_comparator){.kind = BASALT_COMPARATOR_LONG}, BYTES("12345678"), BASALT_INVALID,
                 "its operand");
}

static void decimals_compare_by_value_whatever_their_scales(void **state) {
    (void)state;
    static const char *const ascending[] = {
        "bigdecimal:-1e2000000000",
        "bigdecimal:-256",
        "bigdecimal:-255.5",
        "bigdecimal:-1e-2000000000",
        "bigdecimal:0e2000000000",
        "bigdecimal:1e-2000000000",
        "bigdecimal:0.999999999999999999999999",
        "bigdecimal:1",
        "bigdecimal:9.99",
        "bigdecimal:1e1",
        "bigdecimal:1e2000000000",
        "bigdecimal:11e1999999999",
    };
    for (size_t i = 0; i < BASALT_COUNT_OF(ascending); i++) {
        for (size_t j = 0; j < BASALT_COUNT_OF(ascending); j++) {
            assert_order(spec_of(ascending[i]).value, ascending[j], (i > j) - (i < j));
        }
    }
    assert_order(spec_of("bigdecimal:1500.00").value, "bigdecimal:15e2", 0);
    assert_fails(spec_of("bigdecimal:1"), BYTES("1234"), BASALT_INVALID, "at least 5 bytes");
}

static void a_miss_counts_as_below_the_operand(void **state) {
    (void)state;
    assert_order(BYTES("\x03"), "bitand:\x01", 0);
    assert_order(BYTES("\x02"), "bitand:\x01", -1);
    assert_order(BYTES("\0"), "bitor:\x01", 0);
    assert_order(BYTES("\x01"), "bitxor:\x01", -1);
    assert_order(BYTES("\x01\x01"), "bitor:\x01", -1);
    assert_order(BYTES(""), "null:", -1);
    assert_order(BYTES("z"), "substring:a", -1);
    assert_order(BYTES("z"), "regexstring:a", -1);
}

static void substrings_ignore_case_in_any_script(void **state) {
    (void)state;
    assert_order(BYTES("PineApple"), "substring:aPP", 0);
    assert_order(BYTES("\xFF ÉCOLE \xC3"), "substring:école", 0);
    assert_order(BYTES("ΟΔΟΣ"), "substring:οδος", 0);
    assert_order(BYTES("İİİİȺȺȺȺ"), "substring:ⱥⱥ", 0);
    assert_order(BYTES("\xFF"), "substring:\xEF\xBF\xBD", 0);
    assert_order((basalt_slice){0}, "substring:", 0);
}

static void regular_expressions_mean_what_they_do_in_java(void **state) {
    (void)state;
    static const struct {
        const char *pattern;
        uint32_t flags;
        const char *hit;
        const char *miss;
    } cases[] = {
        {"b.d", BASALT_REGEX_DOTALL, "ab\nde", "bd"},
        {"^.$", 0, "\f", "\r"},
        {"^.$", 0, "\xFF", "\xFF\xFF"},
        {"^.$", BASALT_REGEX_UNIX_LINES, "\r", "\n"},
        {"a$", 0, "a\r\n", "a\n\n"},
        {"^b$", BASALT_REGEX_MULTILINE, "a\rb\rc", "a\fb"},
        {"^$", BASALT_REGEX_MULTILINE, "a\n\nb", "a\r\n"},
        {"É[a-c]", BASALT_REGEX_CASE_INSENSITIVE, "ÉB", "éb"},
        {"(?iu)É", 0, "é", "e"},
        {"((?i)a)b", 0, "Ab", "AB"},
        {"(?i)[^k]", 0, "x", "K"},
        {"a.c\\E", BASALT_REGEX_LITERAL, "a.c\\E", "abc\\E"},
        {"\\Qa.\\E+$", 0, "a..", "ab"},
        {"a [b c] # [\n d", BASALT_REGEX_COMMENTS, "acd", "a d"},
        {"^[a-z&&[^aeiou]]+$", 0, "xyz", "xaz"},
        {"^[^a[0-9]]$", 0, "b", "5"},
        {"^[[:alpha:]]$", 0, ":", "z"},
        {"^[]a-]+$", 0, "]-a", "b"},
        {"^[\\W\\d]+$", 0, "1 2", "1a"},
        {"\\u00e9\\uD83D\\uDE00\\0101\\x41\\x{41}\\cI\\t", 0, "é😀AAA\t\t", "é"},
        {"\\p{Alpha}\\P{Digit}\\p{Punct}", 0, "ab$", "éb$"},
        {"\\p{IsGreek}\\pL\\p{IsAlphabetic}\\p{sc=Latin}", 0, "αééa", "aééa"},
        {"^\\w$", 0, "_", "é"},
        {"(?U)^\\w$", 0, "é", "-"},
        {"\\bcole\\b", 0, "la cole.", "école"},
        {"(?<x>a)\\k<x>\\11", 0, "aaa1", "aaa"},
        {"^a{2,3}+b*?}$", 0, "aab}", "ab}"},
        {"(?<!a)b(?=c)", 0, "bc", "abc"},
    };
    for (size_t i = 0; i < BASALT_COUNT_OF(cases); i++) {
        basalt_comparator spec = regex_of(cases[i].pattern, cases[i].flags);
        if (!holds(spec, basalt_slice_of_text(cases[i].hit), BASALT_EQUAL))
            fail_msg("%s misses", cases[i].pattern);
        if (holds(spec, basalt_slice_of_text(cases[i].miss), BASALT_EQUAL))
            fail_msg("%s hits", cases[i].pattern);
    }
    assert_true(holds(regex_of("", 0), (basalt_slice){0}, BASALT_EQUAL));
}

static void stored_bytes_are_read_in_the_given_charset(void **state) {
    (void)state;
    basalt_comparator spec = regex_of("^é.$", 0);
    spec.charset = BYTES("ISO-8859-1");
    assert_true(holds(spec, BYTES("\xE9\xFF"), BASALT_EQUAL));
    assert_false(holds(spec, BYTES("éx"), BASALT_EQUAL));
    spec = regex_of("^a\\uFFFDb$", 0);
    spec.charset = BYTES("US-ASCII");
    assert_true(holds(spec, BYTES("a\351b"), BASALT_EQUAL));
    spec.charset = BYTES("no-such-charset");
    assert_fails(spec, BYTES(""), BASALT_UNSUPPORTED, "charset \"no-such-charset\"");
}

static void expressions_that_java_refuses_or_we_lack_are_refused_by_name(void **state) {
    (void)state;
    static const char *const invalid[] = {"(a",  "a)",   "[a",          "[]",        "[b-a]",
                                          "a{",  "*a",   "(*ACCEPT)",   "(?R)",      "\\C",
                                          "a\\", "\\x4", "\\x{110000}", "\\p{Nope}", "\\p{L"};
    for (size_t i = 0; i < BASALT_COUNT_OF(invalid); i++) {
        assert_fails(regex_of(invalid[i], 0), BYTES(""), BASALT_INVALID, "cannot use regular expression");
    }
    assert_fails(regex_of("\\p{InGreek}", 0), BYTES(""), BASALT_UNSUPPORTED, "Unicode blocks");
    assert_fails(regex_of("\\N{SPACE}", 0), BYTES(""), BASALT_UNSUPPORTED, "\\N{name}");
    assert_fails(regex_of("a", BASALT_REGEX_CANON_EQ), BYTES(""), BASALT_UNSUPPORTED, "CANON_EQ");
}

static const char *repeated(char byte, size_t count, const char *tail) {
    char *text = basalt_arena_alloc(&arena, count + strlen(tail) + 1);
    memcpy((char *)memset(text, byte, count) + count, tail, strlen(tail) + 1);
    return text;
}

static void oversized_and_deeply_nested_expressions_are_refused(void **state) {
    (void)state;
    assert_fails(regex_of(repeated('(', 10000, ""), 0), BYTES(""), BASALT_TOO_LARGE, "nesting");
    assert_fails(regex_of(repeated('[', 10000, ""), 0), BYTES(""), BASALT_TOO_LARGE, "nesting");
    assert_fails(regex_of(repeated('a', 100000, ""), 0), BYTES(""), BASALT_TOO_LARGE,
                 "larger than the limit");
}

static void a_runaway_expression_fails_on_short_and_long_values(void **state) {
    (void)state;
    static const struct {
        const char *pattern;
        size_t size;
    } cases[] = {
        {"^(a+)+$", 40}, {"(a|aa)+$", 100}, {"(.*a){20}$", 1000}, {"a*a*a*a*\\d", 5000}, {"a+\\d", 100000}};
    for (size_t i = 0; i < BASALT_COUNT_OF(cases); i++) {
        basalt_slice stored = basalt_slice_of_text(repeated('a', cases[i].size, "!"));
        assert_fails(regex_of(cases[i].pattern, 0), stored, BASALT_TOO_LARGE, "backtracks past the limit");
    }
}

static void ordinary_expressions_search_large_values(void **state) {
    (void)state;
    basalt_slice stored = basalt_slice_of_text(repeated('a', 1000000, "needle"));
    assert_true(holds(regex_of("needle$", 0), stored, BASALT_EQUAL));
    assert_true(holds(regex_of(".*NEEDLE.*", BASALT_REGEX_DOTALL | BASALT_REGEX_CASE_INSENSITIVE), stored,
                      BASALT_EQUAL));
    assert_false(holds(regex_of(".*[xy].*", BASALT_REGEX_DOTALL), stored, BASALT_EQUAL));
    assert_false(holds(regex_of(".*[xy].*", 0), stored, BASALT_EQUAL));
    assert_true(holds(regex_of("^(a|b)*needle", 0), basalt_slice_skip(stored, 990000), BASALT_EQUAL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_compare_unsigned_whole_or_in_part),
        cmocka_unit_test(longs_are_signed_and_must_be_eight_bytes_wide),
        cmocka_unit_test(decimals_compare_by_value_whatever_their_scales),
        cmocka_unit_test(a_miss_counts_as_below_the_operand),
        cmocka_unit_test(substrings_ignore_case_in_any_script),
        cmocka_unit_test(regular_expressions_mean_what_they_do_in_java),
        cmocka_unit_test(stored_bytes_are_read_in_the_given_charset),
        cmocka_unit_test(expressions_that_java_refuses_or_we_lack_are_refused_by_name),
        cmocka_unit_test(oversized_and_deeply_nested_expressions_are_refused),
        cmocka_unit_test(a_runaway_expression_fails_on_short_and_long_values),
        cmocka_unit_test(ordinary_expressions_search_large_values),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
