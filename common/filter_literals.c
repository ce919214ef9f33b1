#include "common/filter_literals.h"

#include "common/escape.h"

enum {
    DECIMAL_MAX_DIGITS = 1000,
    DECIMAL_MAX_BYTES =
        DECIMAL_MAX_DIGITS / 2 + 1,           /* A byte holds over two digits, and the sign takes a bit. */
    FLOAT_MAX_SCALE = 2 * DECIMAL_MAX_DIGITS, /* Past this, any number is zero or infinite as a float. */
};

static bool is_digit(uint8_t byte) {
    return byte >= '0' && byte <= '9';
}

static bool take_byte(basalt_slice *text, uint8_t byte) {
    if (text->size == 0 || text->data[0] != byte) return false;
    *text = basalt_slice_skip(*text, 1);
    return true;
}

/* Takes what precedes the first colon, and the colon. */
static bool take_field(basalt_slice *text, basalt_slice *field) {
    const uint8_t *colon = text->size > 0 ? memchr(text->data, ':', text->size) : NULL;
    if (colon == NULL) return false;
    *field = basalt_slice_of(text->data, (size_t)(colon - text->data));
    *text = basalt_slice_skip(*text, field->size + 1);
    return true;
}

bool basalt_filter_parse_integer(basalt_slice text, int64_t *out) {
    int sign = take_byte(&text, '-') ? -1 : 1;
    *out = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!is_digit(text.data[i]) || __builtin_mul_overflow(*out, 10, out) ||
            __builtin_add_overflow(*out, sign * (text.data[i] - '0'), out)) {
            return false;
        }
    }
    return text.size > 0;
}

/* The digits as an integer, divided by ten to the power of `scale`. */
typedef struct {
    bool is_negative;
    uint8_t digits[DECIMAL_MAX_DIGITS];
    size_t digit_count;
    int32_t scale;
} decimal;

static void take_digits(basalt_slice *text, decimal *number) {
    while (text->size > 0 && is_digit(text->data[0]) && number->digit_count < DECIMAL_MAX_DIGITS) {
        number->digits[number->digit_count++] = text->data[0] - '0';
        *text = basalt_slice_skip(*text, 1);
    }
}

static bool parse_decimal(basalt_slice text, decimal *number) {
    *number = (decimal){.is_negative = take_byte(&text, '-')};
    take_digits(&text, number);
    size_t whole_digits = number->digit_count;
    if (take_byte(&text, '.')) take_digits(&text, number);

    int64_t exponent = 0;
    if (take_byte(&text, 'e') || take_byte(&text, 'E')) {
        take_byte(&text, '+');
        if (!basalt_filter_parse_integer(text, &exponent)) return false;
    } else if (text.size > 0) {
        return false;
    }
    return number->digit_count > 0 &&
           !__builtin_sub_overflow(number->digit_count - whole_digits, exponent, &number->scale);
}

bool basalt_filter_parse_float(basalt_slice text, float *out) {
    decimal number;
    if (!parse_decimal(text, &number)) return false;
    if (number.scale > FLOAT_MAX_SCALE || number.scale < -FLOAT_MAX_SCALE) return false;
    long double value = 0;
    for (size_t i = 0; i < number.digit_count; i++) {
        value = 10 * value + number.digits[i];
    }
    value /= __builtin_powil(10, number.scale);
    *out = (float)(number.is_negative ? -value : value);
    return true;
}

/* Java's form: a be32 scale, then the shortest big-endian two's complement of the digits. */
static basalt_slice encode_decimal(const decimal *number, basalt_arena *arena) {
    uint8_t bytes[DECIMAL_MAX_BYTES] = {0};
    for (size_t i = 0; i < number->digit_count; i++) {
        int carry = number->is_negative ? -number->digits[i] : number->digits[i];
        for (size_t at = sizeof bytes; at-- > 0;) {
            carry += 10 * bytes[at];
            bytes[at] = (uint8_t)carry;
            carry = (carry - bytes[at]) / 256;
        }
    }
    size_t first = 0;
    while (first + 1 < sizeof bytes && bytes[first] == (bytes[first + 1] < 0x80 ? 0 : 0xFF)) {
        first++;
    }
    basalt_slice integer = basalt_slice_of(bytes + first, sizeof bytes - first);
    uint8_t *encoded = basalt_arena_alloc(arena, 4 + integer.size);
    basalt_store_slice(basalt_store_be32(encoded, (uint32_t)number->scale), integer);
    return basalt_slice_of(encoded, 4 + integer.size);
}

static bool convert_decimal(basalt_comparator *comparator, basalt_arena *arena) {
    decimal number;
    if (!parse_decimal(comparator->value, &number)) return false;
    comparator->value = encode_decimal(&number, arena);
    return true;
}

static bool convert_long(basalt_comparator *comparator, basalt_arena *arena) {
    int64_t number;
    if (!basalt_filter_parse_integer(comparator->value, &number)) return false;
    uint8_t *encoded = basalt_arena_alloc(arena, sizeof number);
    basalt_store_be64(encoded, (uint64_t)number);
    comparator->value = basalt_slice_of(encoded, sizeof number);
    return true;
}

static bool convert_component(basalt_comparator *comparator, basalt_arena *arena) {
    (void)arena;
    basalt_slice digits;
    int64_t offset;
    if (!take_field(&comparator->value, &digits) || !basalt_filter_parse_integer(digits, &offset))
        return false;
    comparator->offset = (uint32_t)offset;
    return offset >= 0 && offset <= INT32_MAX;
}

static bool convert_null(basalt_comparator *comparator, basalt_arena *arena) {
    (void)arena;
    return comparator->value.size == 0;
}

static const struct {
    const char *name;
    basalt_comparator form;
    bool (*convert)(basalt_comparator *comparator, basalt_arena *arena); /* Its value, from text. */
    const char *operand;                                                 /* What `convert` takes. */
} types[] = {
    {.name = "binary", .form = {.kind = BASALT_COMPARATOR_BINARY}},
    {.name = "binaryprefix", .form = {.kind = BASALT_COMPARATOR_BINARY_PREFIX}},
    {.name = "substring", .form = {.kind = BASALT_COMPARATOR_SUBSTRING}},
    {.name = "regexstring", .form = {.kind = BASALT_COMPARATOR_REGEX, .regex_flags = BASALT_REGEX_DOTALL}},
    {.name = "regexstringnocase",
     .form = {.kind = BASALT_COMPARATOR_REGEX,
              .regex_flags = BASALT_REGEX_DOTALL | BASALT_REGEX_CASE_INSENSITIVE}},
    {.name = "bitand", .form = {.kind = BASALT_COMPARATOR_BIT, .bit_op = BASALT_BIT_AND}},
    {.name = "bitor", .form = {.kind = BASALT_COMPARATOR_BIT, .bit_op = BASALT_BIT_OR}},
    {.name = "bitxor", .form = {.kind = BASALT_COMPARATOR_BIT, .bit_op = BASALT_BIT_XOR}},
    {"binarycomponent",
     {.kind = BASALT_COMPARATOR_BINARY_COMPONENT},
     convert_component,
     "an offset, a colon and bytes"},
    {"long", {.kind = BASALT_COMPARATOR_LONG}, convert_long, "a 64-bit integer"},
    {"bigdecimal",
     {.kind = BASALT_COMPARATOR_BIG_DECIMAL},
     convert_decimal,
     "a number of at most 1000 digits"},
    {"null", {.kind = BASALT_COMPARATOR_NULL}, convert_null, "nothing"},
};

basalt_status basalt_filter_parse_comparator(basalt_slice text, basalt_arena *arena, basalt_comparator *out,
                                             basalt_error *err) {
    basalt_slice name;
    if (!take_field(&text, &name)) {
        return basalt_fail(err, BASALT_INVALID, "comparator \"%s\" lacks a type, as in 'binary:abc'",
                           basalt_show(text).text);
    }
    for (size_t i = 0; i < BASALT_COUNT_OF(types); i++) {
        if (!basalt_slice_is(name, types[i].name)) continue;
        *out = types[i].form;
        out->value = text;
        if (types[i].convert == NULL || types[i].convert(out, arena)) return BASALT_OK;
        return basalt_fail(err, BASALT_INVALID, "comparator type \"%s\" takes %s, not \"%s\"", types[i].name,
                           types[i].operand, basalt_show(text).text);
    }
    return basalt_fail(err, BASALT_INVALID, "comparator type \"%s\" is unknown", basalt_show(name).text);
}
