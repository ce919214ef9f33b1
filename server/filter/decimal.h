/* decimal.h: compares Java's BigDecimals as HBase stores them: a be32 scale, then a big-endian
 * two's-complement integer. The cost depends on the integers' sizes, never on the scales. One thread at a
 * time. */
#ifndef BASALT_SERVER_FILTER_DECIMAL_H
#define BASALT_SERVER_FILTER_DECIMAL_H

#include "common/error.h"

typedef struct decimal_operand decimal_operand;

basalt_status decimal_open(basalt_slice bytes, decimal_operand **out, basalt_error *err);
void decimal_close(decimal_operand *operand);

/* `order` is negative, zero or positive as `stored` is below, at or above the operand. */
basalt_status decimal_order(decimal_operand *operand, basalt_slice stored, int *order, basalt_error *err);

#endif
