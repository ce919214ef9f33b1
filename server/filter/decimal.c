#include "server/filter/decimal.h"

#include <gmp.h>

#include "common/alloc.h"
#include "common/slice.h"

enum {
    SCALE_BYTES = 4
};

/* `digits`, divided by ten to the power of `scale`. */
typedef struct {
    mpz_t digits;
    int64_t scale;
} decimal;

struct decimal_operand {
    decimal value;
    decimal stored; /* This and `scratch` are kept for their memory. */
    mpz_t scratch;
};

static basalt_status load(const char *what, basalt_slice bytes, decimal *out, mpz_t scratch,
                          basalt_error *err) {
    if (bytes.size <= SCALE_BYTES) {
        return basalt_fail(err, BASALT_INVALID, "BigDecimalComparator needs at least 5 bytes, but %s has %zu",
                           what, bytes.size);
    }
    out->scale = (int32_t)basalt_load_be32(bytes.data);
    basalt_slice integer = basalt_slice_skip(bytes, SCALE_BYTES);
    mpz_import(out->digits, integer.size, 1, 1, 1, 0, integer.data);
    if (integer.data[0] & 0x80) {
        mpz_set_ui(scratch, 0);
        mpz_setbit(scratch, 8 * integer.size);
        mpz_sub(out->digits, out->digits, scratch);
    }
    return BASALT_OK;
}

basalt_status decimal_open(basalt_slice bytes, decimal_operand **out, basalt_error *err) {
    decimal_operand *operand = basalt_alloc(sizeof *operand);
    mpz_inits(operand->value.digits, operand->stored.digits, operand->scratch, NULL);
    basalt_status rc = load("its operand", bytes, &operand->value, operand->scratch, err);
    if (rc != BASALT_OK) {
        decimal_close(operand);
        return rc;
    }
    *out = operand;
    return BASALT_OK;
}

void decimal_close(decimal_operand *operand) {
    mpz_clears(operand->value.digits, operand->stored.digits, operand->scratch, NULL);
    free(operand);
}

/* The number of digits before the point, or one more. */
static int64_t magnitude(const decimal *number) {
    return (int64_t)mpz_sizeinbase(number->digits, 10) - number->scale;
}

static int compare(const decimal *a, const decimal *b, mpz_t scratch) {
    int sign = mpz_sgn(a->digits);
    if (sign == 0 || sign != mpz_sgn(b->digits)) return sign - mpz_sgn(b->digits);

    /* Past this test the scales differ by no more than the numbers have digits, so aligning them is cheap. */
    int64_t lead = magnitude(a) - magnitude(b);
    if (lead > 1 || lead < -1) return lead > 0 ? sign : -sign;

    mpz_ui_pow_ui(scratch, 10, (unsigned long)labs(a->scale - b->scale));
    bool a_is_coarser = a->scale < b->scale;
    mpz_mul(scratch, scratch, a_is_coarser ? a->digits : b->digits);
    return a_is_coarser ? mpz_cmp(scratch, b->digits) : mpz_cmp(a->digits, scratch);
}

basalt_status decimal_order(decimal_operand *operand, basalt_slice stored, int *order, basalt_error *err) {
    basalt_status rc = load("a stored value", stored, &operand->stored, operand->scratch, err);
    if (rc == BASALT_OK) *order = compare(&operand->stored, &operand->value, operand->scratch);
    return rc;
}
