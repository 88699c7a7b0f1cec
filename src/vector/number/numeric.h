// Exact arithmetic on single numeric values. A value is an integer that counts units of
// 10^-scale, and the caller keeps track of scales. A function that returns bool is false if its
// result needs more than 38 digits, and never merely because an intermediate does.
#pragma once

#include "vector/type.h"

typedef enum Rounding {
    ROUNDING_NEAREST, // Halves go away from zero.
    ROUNDING_TRUNCATE,
    ROUNDING_CEILING,
    ROUNDING_FLOOR,
} Rounding;

static inline UInt128 numeric_magnitude(Int128 value) {
    return value < 0 ? -(UInt128)value : (UInt128)value;
}

// Whether `value` has at most `precision` digits.
bool numeric_fits(Int128 value, unsigned precision);

// The precision that `value` needs; 1 for zero.
unsigned numeric_digits(Int128 value);

// value * 10^digits. Negative digits divide.
MUST_USE bool numeric_shift(Int128 value, int digits, Rounding rounding, Int128 *out);

// a * 10^a_shift + b * 10^b_shift. One shift is zero and the other at most 38.
MUST_USE bool numeric_add(Int128 a, unsigned a_shift, Int128 b, unsigned b_shift, Int128 *out);

// a * b / 10^dropped_digits, rounded half away from zero. At most 38 digits are dropped.
MUST_USE bool numeric_multiply(Int128 a, Int128 b, unsigned dropped_digits, Int128 *out);

// dividend * 10^extra_scale / divisor, rounded half away from zero. The divisor is not 0.
MUST_USE bool numeric_divide(Int128 dividend, Int128 divisor, unsigned extra_scale, Int128 *out);

// The remainder, with the sign of `a`, of operands shifted as in numeric_add. `b` is not 0.
Int128 numeric_modulo(Int128 a, unsigned a_shift, Int128 b, unsigned b_shift);

// The nearest float.
double numeric_to_double(Int128 value, unsigned scale);
float numeric_to_float(Int128 value, unsigned scale);

// Reports that a value does not fit `type`, and returns false.
bool numeric_overflow(Type type, Error *err);
