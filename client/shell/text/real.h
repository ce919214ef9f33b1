/* real.h: floating-point numbers in the fewest digits that read back the same, laid out as HBase's shell
 * does. */
#ifndef BASALT_SHELL_REAL_H
#define BASALT_SHELL_REAL_H

#include "common/buffer.h"

/* Appends `real` as Ruby's to_s would: 1.5, 100.0, 1.0e+16, NaN, -Infinity. */
void shell_format_real(basalt_buffer *out, double real);

#endif
