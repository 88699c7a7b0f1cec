// Exact numeric arithmetic, done on magnitudes with the sign put back at the end.
#include "vector/number/numeric.h"

#include <math.h>

#include "vector/number/wide_integer.h"

// The first magnitude that has 39 digits.
#define NUMERIC_LIMIT ((UInt128)10000000000000000000ULL * 10000000000000000000ULL)

static bool attach_sign(UInt128 magnitude, bool negative, Int128 *out) {
    if (magnitude >= NUMERIC_LIMIT) return false;
    *out = negative ? -(Int128)magnitude : (Int128)magnitude;
    return true;
}

// False if the result does not fit 128 bits.
static bool scale_up(UInt128 magnitude, unsigned digits, UInt128 *out) {
    *out = 0;
    if (digits > NUMERIC_MAX_DIGITS) return magnitude == 0;
    return !__builtin_mul_overflow(magnitude, (UInt128)power_of_ten(digits), out);
}

static bool rounds_away(Rounding rounding, bool negative, UInt128 remainder, UInt128 divisor) {
    switch (rounding) {
    case ROUNDING_NEAREST: return remainder >= divisor - remainder;
    case ROUNDING_CEILING: return remainder != 0 && !negative;
    case ROUNDING_FLOOR: return remainder != 0 && negative;
    default: return false;
    }
}

static bool divide_rounding(UInt256 dividend, UInt128 divisor, bool negative, Rounding rounding,
                            Int128 *out) {
    if (dividend.high >= divisor) return false;
    UInt128 remainder;
    UInt128 quotient = wide_divide(dividend, divisor, &remainder);
    if (quotient >= NUMERIC_LIMIT) return false;
    quotient += rounds_away(rounding, negative, remainder, divisor);
    return attach_sign(quotient, negative, out);
}

bool numeric_fits(Int128 value, unsigned precision) {
    return numeric_magnitude(value) < (UInt128)power_of_ten(precision);
}

unsigned numeric_digits(Int128 value) {
    // 1233 / 4096 is just below log10(2), so the guess is right or one too small.
    unsigned guess = bit_width_128(numeric_magnitude(value)) * 1233 / 4096;
    return MAX(1, guess + !numeric_fits(value, guess));
}

bool numeric_shift(Int128 value, int digits, Rounding rounding, Int128 *out) {
    UInt128 magnitude = numeric_magnitude(value);
    if (digits >= 0) {
        TRY(scale_up(magnitude, (unsigned)digits, &magnitude));
        return attach_sign(magnitude, value < 0, out);
    }
    // Every divisor above twice the largest magnitude gives the same result.
    UInt128 divisor =
        digits < -NUMERIC_MAX_DIGITS ? ~(UInt128)0 : (UInt128)power_of_ten((unsigned)-digits);
    return divide_rounding((UInt256){.low = magnitude}, divisor, value < 0, rounding, out);
}

bool numeric_add(Int128 a, unsigned a_shift, Int128 b, unsigned b_shift, Int128 *out) {
    // A term beyond 128 bits exceeds 2 * 10^38, and the other cannot bring that back in range.
    UInt128 left;
    UInt128 right;
    TRY(scale_up(numeric_magnitude(a), a_shift, &left));
    TRY(scale_up(numeric_magnitude(b), b_shift, &right));
    if ((a < 0) == (b < 0)) return left + right >= left && attach_sign(left + right, a < 0, out);
    if (left >= right) return attach_sign(left - right, a < 0, out);
    return attach_sign(right - left, b < 0, out);
}

bool numeric_multiply(Int128 a, Int128 b, unsigned dropped_digits, Int128 *out) {
    UInt256 product = wide_multiply(numeric_magnitude(a), numeric_magnitude(b));
    bool negative = (a < 0) != (b < 0);
    if (dropped_digits == 0) return product.high == 0 && attach_sign(product.low, negative, out);
    UInt128 divisor = (UInt128)power_of_ten(dropped_digits);
    return divide_rounding(product, divisor, negative, ROUNDING_NEAREST, out);
}

bool numeric_divide(Int128 dividend, Int128 divisor, unsigned extra_scale, Int128 *out) {
    unsigned last_digits = MIN(extra_scale, NUMERIC_MAX_DIGITS);
    UInt256 scaled = wide_multiply(numeric_magnitude(dividend), (UInt128)power_of_ten(last_digits));
    if (extra_scale > last_digits) {
        // A dividend beyond 256 bits gives a quotient beyond 128.
        UInt128 factor;
        UInt128 high;
        if (!scale_up(1, extra_scale - last_digits, &factor)) return false;
        if (__builtin_mul_overflow(scaled.high, factor, &high)) return false;
        scaled = wide_multiply(scaled.low, factor);
        if (__builtin_add_overflow(scaled.high, high, &scaled.high)) return false;
    }
    bool negative = (dividend < 0) != (divisor < 0);
    return divide_rounding(scaled, numeric_magnitude(divisor), negative, ROUNDING_NEAREST, out);
}

Int128 numeric_modulo(Int128 a, unsigned a_shift, Int128 b, unsigned b_shift) {
    UInt128 divisor;
    if (!scale_up(numeric_magnitude(b), b_shift, &divisor)) return a;
    UInt256 dividend = wide_multiply(numeric_magnitude(a), (UInt128)power_of_ten(a_shift));
    if (dividend.high != 0) wide_divide((UInt256){.low = dividend.high}, divisor, &dividend.high);
    UInt128 remainder;
    wide_divide(dividend, divisor, &remainder);
    return a < 0 ? -(Int128)remainder : (Int128)remainder;
}

// The value is about result * 2^exponent. The result has more bits than any float, and its last
// bit records whether something was cut off, so rounding it once more is correct.
static int64_t binary_fraction(Int128 value, unsigned scale, int *exponent) {
    enum { RESULT_BITS = 60 };
    UInt128 magnitude = numeric_magnitude(value);
    UInt128 divisor = (UInt128)power_of_ten(scale);
    *exponent = (int)bit_width_128(magnitude) - (int)bit_width_128(divisor) - RESULT_BITS;
    UInt256 dividend = wide_shift_left(magnitude, (unsigned)MAX(0, -*exponent));
    UInt128 remainder;
    int64_t quotient = (int64_t)wide_divide(dividend, divisor << MAX(0, *exponent), &remainder);
    quotient |= remainder != 0;
    return value < 0 ? -quotient : quotient;
}

double numeric_to_double(Int128 value, unsigned scale) {
    int exponent;
    int64_t fraction = binary_fraction(value, scale, &exponent);
    return ldexp((double)fraction, exponent);
}

float numeric_to_float(Int128 value, unsigned scale) {
    int exponent;
    int64_t fraction = binary_fraction(value, scale, &exponent);
    return ldexpf((float)fraction, exponent);
}

bool numeric_overflow(Type type, Error *err) {
    error_set(err, 0, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE, "numeric field overflow");
    error_hint(err, "A value of type %s must round to an absolute value less than 10^%d.",
               type_name(type).text, type.precision - type.scale);
    return false;
}
