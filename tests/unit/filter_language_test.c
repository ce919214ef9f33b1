#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/filter_language.h"
#include "common/filter_literals.h"
#include "common/filter_wire.h"

#define BYTES(literal) basalt_slice_of(literal, sizeof(literal) - 1)
#define PACKAGE "org.apache.hadoop.hbase.filter."

static basalt_arena arena;
static basalt_buffer buffer;
static basalt_error err;

static int release(void **state) {
    (void)state;
    basalt_arena_free(&arena);
    basalt_buffer_free(&buffer);
    return 0;
}

static const basalt_filter_node *parse(const char *text) {
    const basalt_filter_node *tree = NULL;
    if (basalt_filter_parse(basalt_slice_of_text(text), &arena, &tree, &err) != BASALT_OK) {
        fail_msg("%s: %s", text, err.message);
    }
    return tree;
}

static basalt_slice encode(const basalt_filter_node *tree) {
    buffer.size = 0;
    basalt_filter_encode(tree, &buffer);
    return basalt_arena_copy(&arena, basalt_buffer_slice(&buffer));
}

static void assert_same_filter(const char *a, const char *b) {
    if (!basalt_slice_equal(encode(parse(a)), encode(parse(b)))) fail_msg("%s differs from %s", a, b);
}

static void assert_message_holds(const char *part) {
    if (strstr(err.message, part) == NULL) fail_msg("\"%s\" lacks \"%s\"", err.message, part);
}

/* A Filter message. */
static basalt_slice message_of(const char *class, basalt_slice arguments) {
    buffer.size = 0;
    basalt_buffer_u8(&buffer, 0x0A);
    basalt_buffer_sized(&buffer, basalt_slice_of_text(class));
    basalt_buffer_u8(&buffer, 0x12);
    basalt_buffer_sized(&buffer, arguments);
    return basalt_arena_copy(&arena, basalt_buffer_slice(&buffer));
}

static basalt_status decode(basalt_slice message, const basalt_filter_node **tree) {
    return basalt_filter_decode(message, &arena, tree, &err);
}

static void assert_decodes_as(const char *class, basalt_slice arguments, const char *text) {
    const basalt_filter_node *tree;
    assert_int_equal(decode(message_of(class, arguments), &tree), BASALT_OK);
    if (!basalt_slice_equal(encode(tree), encode(parse(text)))) fail_msg("%s is not read as %s", class, text);
}

static const char *const samples[] = {
    "ColumnCountGetFilter(3)",
    "ColumnPaginationFilter(2, 1)",
    "ColumnPaginationFilter(2, '')",
    "ColumnPrefixFilter('')",
    "ColumnRangeFilter('a', true, '', false)",
    "ColumnRangeFilter('', false, 'b', true)",
    "ColumnValueFilter('f', 'q', <, 'long:-5')",
    "DependentColumnFilter('f', 'q')",
    "DependentColumnFilter('f', 'q', true, >, 'substring:x')",
    "FamilyFilter(>=, 'binaryprefix:f')",
    "FilterAllFilter()",
    "FirstKeyOnlyFilter()",
    "FirstKeyValueMatchingQualifiersFilter('a', '')",
    "FuzzyRowFilter('a?a', '010', 'xy', '11')",
    "InclusiveStopFilter('z')",
    "KeyOnlyFilter()",
    "KeyOnlyFilter(true)",
    "MultiRowRangeFilter('', true, 'b', false, 'c', false, '', true)",
    "MultipleColumnPrefixFilter()",
    "PageFilter(9223372036854775807)",
    "PrefixFilter('')",
    "QualifierFilter(!=, 'regexstringnocase:a.*')",
    "RandomRowFilter(0.25)",
    "RowFilter(<=, 'binarycomponent:3:a:b')",
    "SingleColumnValueExcludeFilter('f', 'q', =, 'bitxor:a', true, false)",
    "SingleColumnValueFilter('f', '', !=, 'null:')",
    "TimestampsFilter(5, 1)",
    "TimestampsFilter(5, 1, true)",
    "ValueFilter(>, 'bigdecimal:-1.50')",
    "SKIP WHILE (KeyOnlyFilter() OR PageFilter(1) AND PrefixFilter('a'))",
};

static void every_filter_survives_the_wire_and_keeps_its_own_bytes(void **state) {
    (void)state;
    for (size_t i = 0; i < BASALT_COUNT_OF(samples); i++) {
        basalt_slice message = encode(parse(samples[i]));
        const basalt_filter_node *tree;
        assert_int_equal(decode(message, &tree), BASALT_OK);
        assert_true(basalt_slice_equal(encode(tree), message));
        for (size_t other = 0; other < i; other++) {
            assert_false(basalt_slice_equal(encode(parse(samples[other])), message));
        }
    }
}

static void the_names_are_sorted_and_cover_every_kind_that_is_not_an_operator(void **state) {
    (void)state;
    size_t count = 1;
    for (; basalt_filter_language_name(count) != NULL; count++) {
        assert_true(strcmp(basalt_filter_language_name(count - 1), basalt_filter_language_name(count)) < 0);
    }
    assert_int_equal(count, BASALT_FILTER_KINDS - BASALT_FILTER_ROW);
}

static void skip_binds_tighter_than_and_which_binds_tighter_than_or(void **state) {
    (void)state;
    assert_same_filter("PageFilter(1) OR SKIP PageFilter(2) AND PageFilter(3)",
                       "(PageFilter(1) OR ((SKIP (PageFilter(2))) AND PageFilter(3)))");
    const basalt_filter_node *tree =
        parse("PageFilter(1) AND PageFilter(2) AND (PageFilter(3) AND PageFilter(4))");
    assert_int_equal(tree->kind, BASALT_FILTER_AND);
    assert_int_equal(tree->child_count, 3);
    assert_int_equal(tree->children[2].children[1].limit, 4);
}

static void spacing_commas_and_the_case_of_booleans_do_not_matter(void **state) {
    (void)state;
    assert_same_filter("\tSingleColumnValueFilter ( 'f' 'q',, = 'binary:v',\r\n FALSE True )\r\n",
                       "SingleColumnValueFilter('f','q',=,'binary:v')");
}

static void strings_hold_any_bytes_and_doubled_quotes(void **state) {
    (void)state;
    const basalt_filter_node *tree;
    assert_int_equal(basalt_filter_parse(BYTES("PrefixFilter('''a\0\xFF\\n) OR''')"), &arena, &tree, &err),
                     BASALT_OK);
    assert_true(basalt_slice_equal(tree->key, BYTES("'a\0\xFF\\n) OR'")));
}

static void numbers_become_the_bytes_that_java_writes(void **state) {
    (void)state;
    const struct {
        const char *text;
        basalt_slice bytes;
    } cases[] = {
        {"long:-9223372036854775808", BYTES("\x80\0\0\0\0\0\0\0")},
        {"bigdecimal:0", BYTES("\0\0\0\0\0")},
        {"bigdecimal:1.28", BYTES("\0\0\0\2\0\x80")},
        {"bigdecimal:-1.28", BYTES("\0\0\0\2\x80")},
        {"bigdecimal:-129e+3", BYTES("\xFF\xFF\xFF\xFD\xFF\x7F")},
        {"bigdecimal:18446744073709551616", BYTES("\0\0\0\0\1\0\0\0\0\0\0\0\0")},
    };
    for (size_t i = 0; i < BASALT_COUNT_OF(cases); i++) {
        basalt_comparator comparator;
        basalt_slice text = basalt_slice_of_text(cases[i].text);
        assert_int_equal(basalt_filter_parse_comparator(text, &arena, &comparator, &err), BASALT_OK);
        if (!basalt_slice_equal(comparator.value, cases[i].bytes)) fail_msg("%s", cases[i].text);
    }
    assert_true(parse("RandomRowFilter(25e-2)")->chance == 0.25F);
}

static void an_error_names_its_cause_and_position(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "position 1: expected a filter, but the text ends"},
        {"KeyOnlyFilter() AND Nope()", "position 21: filter name \"Nope\" is unknown"},
        {"KeyOnlyFilter() and PageFilter(1)", "position 17: expected AND, OR or the end, found \"and\""},
        {"PrefixFilter('r'", "position 17: expected \")\""},
        {"PrefixFilter('r'')", "position 14: the quote is never closed"},
        {"PrefixFilter(r)", "position 14: expected a string in single quotes"},
        {"PrefixFilter('a', 'b')", "position 19: expected \")\""},
        {"(KeyOnlyFilter()", "position 17: expected AND, OR or \")\""},
        {"KeyOnlyFilter())", "position 16"},
        {"ValueFilter(<, 'substring:k')", "position 13: SubstringComparator takes only = and !="},
        {"ValueFilter(==, 'binary:k')", "position 13: expected one of"},
        {"ValueFilter(=, 'k')", "position 16: comparator \"k\" lacks a type"},
        {"ValueFilter(=, 'Binary:k')", "comparator type \"Binary\" is unknown"},
        {"ValueFilter(=, 'long:9223372036854775808')", "takes a 64-bit integer"},
        {"ValueFilter(=, 'bigdecimal:1e9999999999')", "takes a number"},
        {"PageFilter(-1)", "position 1: PageFilter: limit -1 is negative"},
        {"ColumnCountGetFilter(2147483648)", "expected a 32-bit integer"},
        {"SingleColumnValueFilter('f', 'q', =, 'binary:', true)", "expected true or false"},
        {"MultiRowRangeFilter('b', true, 'b', false)", "ends before it starts"},
        {"FuzzyRowFilter('abc', '01')", "position 23: expected a quoted mask"},
        {"FuzzyRowFilter()", "there are no keys"},
        {"\x1B[2J()", "\"\\x1B[2J\""},
    };
    for (size_t i = 0; i < BASALT_COUNT_OF(cases); i++) {
        const basalt_filter_node *tree;
        assert_int_equal(basalt_filter_parse(basalt_slice_of_text(cases[i][0]), &arena, &tree, &err),
                         BASALT_INVALID);
        assert_message_holds(cases[i][1]);
    }
}

static basalt_status parse_nested(const char *opening, const char *closing, size_t count,
                                  const basalt_filter_node **tree) {
    buffer.size = 0;
    for (size_t i = 0; i <= 2 * count; i++) {
        const char *wrapping = i < count ? opening : closing;
        basalt_buffer_append(&buffer, basalt_slice_of_text(i == count ? "KeyOnlyFilter()" : wrapping));
    }
    return basalt_filter_parse(basalt_buffer_slice(&buffer), &arena, tree, &err);
}

static void nesting_is_taken_up_to_the_limit_and_refused_past_it(void **state) {
    (void)state;
    static const char *const forms[][2] = {{"SKIP ", ""}, {"WHILE (", ")"}, {"(", " OR PageFilter(1))"}};
    const basalt_filter_node *tree;
    for (size_t i = 0; i < BASALT_COUNT_OF(forms); i++) {
        assert_int_equal(parse_nested(forms[i][0], forms[i][1], 100000, &tree), BASALT_TOO_LARGE);
        assert_int_equal(parse_nested(forms[i][0], forms[i][1], BASALT_FILTER_MAX_DEPTH, &tree),
                         BASALT_TOO_LARGE);
        assert_int_equal(parse_nested(forms[i][0], forms[i][1], BASALT_FILTER_MAX_DEPTH - 1, &tree),
                         BASALT_OK);

        basalt_filter_node deeper = {.kind = BASALT_FILTER_SKIP, .children = tree, .child_count = 1};
        assert_int_equal(decode(encode(tree), &tree), BASALT_OK);
        assert_int_equal(decode(encode(&deeper), &tree), BASALT_TOO_LARGE);
        assert_message_holds("nested deeper than the limit of 100");
    }
}

static void text_and_messages_past_the_size_limit_are_refused(void **state) {
    (void)state;
    const basalt_filter_node *tree;
    basalt_slice huge = {basalt_arena_alloc(&arena, BASALT_FILTER_MAX_BYTES + 1),
                         BASALT_FILTER_MAX_BYTES + 1};
    assert_int_equal(basalt_filter_parse(huge, &arena, &tree, &err), BASALT_TOO_LARGE);
    assert_int_equal(decode(huge, &tree), BASALT_TOO_LARGE);
}

static void every_clients_form_of_a_fuzzy_mask_is_understood(void **state) {
    (void)state;
    const char *class = PACKAGE "FuzzyRowFilter";
    const char *wild_second = "FuzzyRowFilter('a?', '01')";
    assert_decodes_as(class, BYTES("\n\10\n\2a\0\22\2\xFF\2\20\1"), wild_second);
    assert_decodes_as(class, BYTES("\n\10\n\2a\0\22\2\xFF\2"), wild_second);
    assert_decodes_as(class, BYTES("\n\10\n\2a\0\22\2\xFF\0"), wild_second);
    assert_decodes_as(class, BYTES("\n\10\n\2az\22\2\0\1"), wild_second);
    assert_decodes_as(class, BYTES("\n\10\n\2az\22\2\0\0"), "FuzzyRowFilter('az', '00')");
}

static void a_filter_wrapper_is_the_filter_inside_it(void **state) {
    (void)state;
    assert_decodes_as(PACKAGE "FilterWrapper", BYTES("\n\x33\n\x31" PACKAGE "FirstKeyOnlyFilter"),
                      "FirstKeyOnlyFilter()");
}

static void an_unknown_class_is_refused_by_name(void **state) {
    (void)state;
    const basalt_filter_node *tree;
    assert_int_equal(decode(message_of("com.example.PageFilter", BYTES("\10\1")), &tree), BASALT_UNSUPPORTED);
    assert_message_holds("filter class \"com.example.PageFilter\"");
    basalt_slice comparing = BYTES("\n\14\10\2\22\10\n\6x.Mine");
    assert_int_equal(decode(message_of(PACKAGE "RowFilter", comparing), &tree), BASALT_UNSUPPORTED);
    assert_message_holds("comparator class \"x.Mine\"");
}

static void a_damaged_message_is_refused_or_is_another_sound_filter(void **state) {
    (void)state;
    static const uint8_t flips[] = {0x01, 0x02, 0x08, 0x80};
    for (size_t i = 0; i < BASALT_COUNT_OF(samples); i++) {
        basalt_slice message = encode(parse(samples[i]));
        const basalt_filter_node *tree;
        assert_int_equal(decode(basalt_slice_of(message.data, message.size - 1), &tree), BASALT_INVALID);
        for (size_t damage = 0; damage < message.size * sizeof flips; damage++) {
            basalt_slice damaged = basalt_arena_copy(&arena, message);
            ((uint8_t *)damaged.data)[damage / sizeof flips] ^= flips[damage % sizeof flips];
            if (decode(damaged, &tree) == BASALT_OK) assert_int_equal(decode(encode(tree), &tree), BASALT_OK);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_filter_survives_the_wire_and_keeps_its_own_bytes),
        cmocka_unit_test(the_names_are_sorted_and_cover_every_kind_that_is_not_an_operator),
        cmocka_unit_test(skip_binds_tighter_than_and_which_binds_tighter_than_or),
        cmocka_unit_test(spacing_commas_and_the_case_of_booleans_do_not_matter),
        cmocka_unit_test(strings_hold_any_bytes_and_doubled_quotes),
        cmocka_unit_test(numbers_become_the_bytes_that_java_writes),
        cmocka_unit_test(an_error_names_its_cause_and_position),
        cmocka_unit_test(nesting_is_taken_up_to_the_limit_and_refused_past_it),
        cmocka_unit_test(text_and_messages_past_the_size_limit_are_refused),
        cmocka_unit_test(every_clients_form_of_a_fuzzy_mask_is_understood),
        cmocka_unit_test(a_filter_wrapper_is_the_filter_inside_it),
        cmocka_unit_test(an_unknown_class_is_refused_by_name),
        cmocka_unit_test(a_damaged_message_is_refused_or_is_another_sound_filter),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
