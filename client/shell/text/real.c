#include "client/shell/text/real.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LEAST_PLAIN_EXPONENT = -4,
    GREATEST_PLAIN_EXPONENT = 15
};

void shell_format_real(basalt_buffer *out, double real) {
    if (!isfinite(real)) {
        basalt_buffer_format(out, "%s", isnan(real) ? "NaN" : real < 0 ? "-Infinity" : "Infinity");
        return;
    }
    char scientific[32];
    int decimals = -1;
    do {
        snprintf(scientific, sizeof scientific, "%.*e", ++decimals, real);
    } while (decimals < DBL_DECIMAL_DIG - 1 && strtod(scientific, NULL) != real);

    const char *suffix = strchr(scientific, 'e');
    int exponent = (int)strtol(suffix + 1, NULL, 10);
    if (exponent >= LEAST_PLAIN_EXPONENT && exponent <= GREATEST_PLAIN_EXPONENT) {
        basalt_buffer_format(out, "%.*f", decimals > exponent ? decimals - exponent : 1, real);
    } else {
        int mantissa_size = (int)(suffix - scientific);
        basalt_buffer_format(out, "%.*s%s%s", mantissa_size, scientific, decimals == 0 ? ".0" : "", suffix);
    }
}
