/* How the shell prints cells, values and amounts. */
#include <locale.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <time.h>

#include "client/shell/text/cells.h"
#include "client/shell/text/units.h"
#include "client/shell/text/words.h"

#include <cmocka.h>

#define BYTES(literal) basalt_slice_of(literal, sizeof(literal) - 1)

static basalt_cell cell_at(int64_t timestamp, basalt_slice value) {
    return (basalt_cell){.row = BYTES("row"),
                         .family = BYTES("f"),
                         .qualifier = BYTES("q"),
                         .value = value,
                         .timestamp = timestamp,
                         .type = BASALT_CELL_PUT};
}

static void assert_printed(shell_cell_printer printer, size_t width, basalt_cell cell, const char *expected) {
    char *text;
    size_t size;
    shell_output out = {.file = open_memstream(&text, &size), .width = width};
    printer.out = &out;
    assert_int_equal(shell_print_cells(&printer, &cell, 1, NULL), BASALT_OK);
    shell_output_flush(&out);
    fclose(out.file);
    assert_string_equal(text, expected);
    free(text);
    shell_cell_printer_free(&printer);
    shell_output_free(&out);
}

static void assert_converted(const char *converter, basalt_slice bytes, const char *expected) {
    basalt_buffer text = {0};
    basalt_error err;
    basalt_status rc =
        shell_convert(shell_find_converter(basalt_slice_of_text(converter)), bytes, &text, &err);
    assert_string_equal(rc == BASALT_OK ? basalt_buffer_text(&text) : err.message, expected);
    basalt_buffer_free(&text);
}

static void timestamps_print_as_javas_do(void **state) {
    (void)state;
    shell_cell_printer get = {0};
    assert_printed(get, 0, cell_at(0, BYTES("")), " f:q timestamp=1970-01-01T00:00, value=\n");
    assert_printed(get, 0, cell_at(61000, BYTES("")), " f:q timestamp=1970-01-01T00:01:01, value=\n");
    assert_printed(get, 0, cell_at(7, BYTES("")), " f:q timestamp=1970-01-01T00:00:00.007, value=\n");
    assert_printed(get, 0, cell_at(-1, BYTES("")), " f:q timestamp=1969-12-31T23:59:59.999, value=\n");
    assert_printed(get, 0, cell_at(INT64_MAX, BYTES("")),
                   " f:q timestamp=+292278994-08-17T07:12:55.807, value=\n");
}

static void a_terminal_gets_columns_that_wrap_between_characters(void **state) {
    (void)state;
    shell_cell_printer scan = {.shows_rows = true,
                               .format.converter = shell_find_converter(BYTES("toString"))};
    basalt_cell cell = cell_at(0, BYTES("v"));
    cell.row = BYTES("a日本語のキー");
    assert_printed(scan, 40, cell,
                   " a日本語の  column=f:q, timestamp=1970-0\n"
                   " キー       1-01T00:00, value=v\n");
}

static void maxlength_counts_characters_from_the_timestamp(void **state) {
    (void)state;
    shell_cell_printer get = {
        .format = {.max_length = 36, .converter = shell_find_converter(BYTES("toString"))}};
    assert_printed(get, 0, cell_at(0, BYTES("ééé")), " f:q timestamp=1970-01-01T00:00, value=éé\n");
}

static void text_cannot_steer_a_terminal(void **state) {
    (void)state;
    assert_converted("toString", BYTES("café \\ \x1B[2J\n\x7F"), "café \\ \\x1B[2J\\x0A\\x7F");
    assert_converted("toString", BYTES("\xC2\x9B \x9B \xC3"), "\\xC2\\x9B \\x9B \\xC3");
    assert_converted("toString", basalt_slice_of((uint8_t[]){0xE2, 0x80, 0xAE}, 3), "\\xE2\\x80\\xAE");
}

static void converters_read_javas_numbers(void **state) {
    (void)state;
    assert_converted("toShort", BYTES("\xFF\xFE"), "-2");
    assert_converted("toInt", BYTES("\x00\x00\x01\x00 and more"), "256");
    assert_converted("toLong", BYTES("\x00\x01"), "2 bytes are too few for toLong");
    assert_converted("toBoolean", BYTES("\xFF"), "true");
    assert_converted("toHex", BYTES("\x0A\xFF"), "0aff");
    assert_converted("toFloat", BYTES("\x3F\xC0\x00\x00"), "1.5");
    assert_converted("toDouble", BYTES("\x3F\xB9\x99\x99\x99\x99\x99\x9A"), "0.1");
    assert_converted("toBigDecimal", BYTES("\x00\x00\x00\x02\xCF\xC7"), "-123.45");
    assert_converted("toBigDecimal", BYTES("\x00\x00\x00\x04\x0C"), "0.0012");
    assert_converted("toBigDecimal", BYTES("\xFF\xFF\xFF\xFD\x0C"), "1.2E+4");
}

static void assert_amount(const shell_units *units, const char *typed, int64_t expected, const char *shown) {
    int64_t amount;
    assert_true(shell_read_amount(typed, units, &amount));
    assert_int_equal(amount, expected);
    basalt_buffer text = {0};
    shell_format_amount(&text, units, amount);
    assert_string_equal(basalt_buffer_text(&text), shown);
    assert_true(shell_read_amount(shown, units, &amount));
    assert_int_equal(amount, expected);
    basalt_buffer_free(&text);
}

static void amounts_read_back_as_they_print(void **state) {
    (void)state;
    assert_amount(&shell_seconds, "1 day 2 HOURS", 93600, "93600 SECONDS (1 DAY 2 HOURS)");
    assert_amount(&shell_seconds, "1", 1, "1 SECOND");
    assert_amount(&shell_seconds, "forever", INT32_MAX, "FOREVER");
    assert_amount(&shell_bytes, "64k", 65536, "65536 B (64KB)");
    assert_amount(&shell_bytes, "1GB 5", (1 << 30) + 5, "1073741829 B (1GB 5B)");
    const char *const wrong[] = {
        "", "1 WEEK", "-1", "1 2", "60 SECONDS (2 MINUTES)", "999999999999999999 DAYS"};
    for (size_t i = 0; i < BASALT_COUNT_OF(wrong); i++) {
        assert_false(shell_read_amount(wrong[i], &shell_seconds, &(int64_t){0}));
    }
}

static void only_a_near_name_is_suggested(void **state) {
    (void)state;
    shell_guess guess = {.typed = BYTES("scna")};
    shell_guess_consider(&guess, "count");
    assert_null(guess.best);
    shell_guess_consider(&guess, "scan");
    assert_string_equal(guess.best, "scan");
}

int main(void) {
    setlocale(LC_CTYPE, "C.UTF-8");
    setenv("TZ", "UTC", true);
    tzset();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(timestamps_print_as_javas_do),
        cmocka_unit_test(a_terminal_gets_columns_that_wrap_between_characters),
        cmocka_unit_test(maxlength_counts_characters_from_the_timestamp),
        cmocka_unit_test(text_cannot_steer_a_terminal),
        cmocka_unit_test(converters_read_javas_numbers),
        cmocka_unit_test(amounts_read_back_as_they_print),
        cmocka_unit_test(only_a_near_name_is_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
