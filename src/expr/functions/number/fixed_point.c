// A float is a 53-bit integer over a power of two, so 128 bits hold its exact product with 10^22.
#include "expr/functions/number/fixed_point.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "vector/number/numeric.h"
#include "vector/text/number_text.h"

enum { MAX_EXACT_DECIMALS = 22 };

void fixed_point_write(char *out, double number, int decimals) {
    int exponent = 0;
    double fraction = frexp(fabs(number), &exponent);
    int shift = DBL_MANT_DIG - exponent;
    if (!isfinite(number) || decimals > MAX_EXACT_DECIMALS || shift < 1 || shift > 127) {
        (void)snprintf(out, FLOAT_MAX_WHOLE_DIGITS + (size_t)decimals + 3, "%.*f", decimals,
                       number);
        return;
    }
    UInt128 scaled = (uint64_t)(fraction * 0x1p53) * (UInt128)power_of_ten((unsigned)decimals);
    UInt128 is_odd = scaled >> shift & 1; // Halves go to the even digit.
    UInt128 units = (scaled + ((UInt128)1 << (shift - 1)) - 1 + is_odd) >> shift;
    if (signbit(number)) *out++ = '-';
    *numeric_write(out, (Int128)units, (unsigned)decimals) = '\0';
}
