#include "server/region/sort_value.h"

#include <ctype.h>

#define SIGN_BIT (UINT64_C(1) << 63)
#define FLOAT_INFINITY UINT64_C(0x7FF0000000000000)

enum {
    DECIMAL_NEGATIVE = 1,
    DECIMAL_ZERO = 2,
    DECIMAL_POSITIVE = 3,
    MAX_EXPONENT_DIGITS = 9,
};

static void invert(uint8_t *from, const uint8_t *to) {
    for (; from < to; from++) {
        *from = (uint8_t) ~*from;
    }
}

/* A zero byte becomes 00 FF, so that 00 01 can end the value and sort before anything that could follow. */
static uint8_t *store_bytes(uint8_t *out, basalt_slice value) {
    for (size_t i = 0; i < value.size; i++) {
        *out++ = value.data[i];
        if (value.data[i] == 0) *out++ = 0xFF;
    }
    return basalt_store_be16(out, 1);
}

static uint8_t *store_integer(uint8_t *out, basalt_slice value, size_t width) {
    if (value.size != width) return NULL;
    uint8_t *end = basalt_store_slice(out, value);
    out[0] ^= 0x80;
    return end;
}

static uint8_t *store_float(uint8_t *out, basalt_slice value) {
    if (value.size != sizeof(double)) return NULL;
    uint64_t bits = basalt_load_be64(value.data);
    uint64_t magnitude = bits & ~SIGN_BIT;
    if (magnitude > FLOAT_INFINITY) return NULL;
    bool is_negative = bits != magnitude && magnitude != 0;
    return basalt_store_be64(out, is_negative ? ~bits : magnitude | SIGN_BIT);
}

typedef struct {
    const uint8_t *at;
    const uint8_t *end;
} text;

static bool take(text *in, char wanted) {
    bool matches = in->at < in->end && tolower(*in->at) == wanted;
    in->at += matches;
    return matches;
}

static bool take_minus(text *in) {
    return !take(in, '+') && take(in, '-');
}

static basalt_slice take_digits(text *in) {
    const uint8_t *start = in->at;
    while (in->at < in->end && isdigit(*in->at)) {
        in->at++;
    }
    return basalt_slice_of(start, (size_t)(in->at - start));
}

static bool take_exponent(text *in, int64_t *exponent) {
    *exponent = 0;
    if (!take(in, 'e')) return true;
    bool is_negative = take_minus(in);
    basalt_slice digits = take_digits(in);
    if (digits.size == 0 || digits.size > MAX_EXPONENT_DIGITS) return false;
    for (size_t i = 0; i < digits.size; i++) {
        *exponent = 10 * *exponent + (digits.data[i] - '0');
    }
    if (is_negative) *exponent = -*exponent;
    return true;
}

static text trimmed(basalt_slice value) {
    text in = {value.data, value.data + value.size};
    while (in.at < in.end && isspace(*in.at)) {
        in.at++;
    }
    while (in.end > in.at && isspace(in.end[-1])) {
        in.end--;
    }
    return in;
}

/* Exact at any length: the sign, the power of ten, then the digits with no zeros at either end. */
static uint8_t *store_decimal(uint8_t *out, basalt_slice value) {
    if (value.size == 0) return NULL;
    text in = trimmed(value);
    bool is_negative = take_minus(&in);
    basalt_slice whole = take_digits(&in);
    basalt_slice fraction = take(&in, '.') ? take_digits(&in) : (basalt_slice){0};
    int64_t exponent;
    if (whole.size + fraction.size == 0 || !take_exponent(&in, &exponent) || in.at != in.end) return NULL;

    uint8_t *digits = out + 1 + sizeof(uint32_t);
    uint8_t *end = basalt_store_slice(basalt_store_slice(digits, whole), fraction);
    const uint8_t *first = digits;
    while (first < end && *first == '0') {
        first++;
    }
    while (end > first && end[-1] == '0') {
        end--;
    }
    out[0] = first == end ? DECIMAL_ZERO : is_negative ? DECIMAL_NEGATIVE : DECIMAL_POSITIVE;
    if (first == end) return out + 1;

    exponent += (int64_t)whole.size - (first - digits);
    basalt_store_be32(out + 1, (uint32_t)(exponent + INT32_MAX));
    size_t count = (size_t)(end - first);
    memmove(digits, first, count);
    digits[count] = 0;
    end = digits + count + 1;
    if (is_negative) invert(out + 1, end);
    return end;
}

static uint8_t *store_ascending(uint8_t *out, index_type type, basalt_slice value) {
    switch (type) {
    case INDEX_INT32:
        return store_integer(out, value, sizeof(int32_t));
    case INDEX_INT64:
        return store_integer(out, value, sizeof(int64_t));
    case INDEX_FLOAT64:
        return store_float(out, value);
    case INDEX_DECIMAL:
        return store_decimal(out, value);
    default:
        return store_bytes(out, value);
    }
}

uint8_t *sort_value_store(uint8_t *out, index_type type, bool descending, basalt_slice value) {
    uint8_t *end = store_ascending(out, type, value);
    if (end != NULL && descending) invert(out, end);
    return end;
}
