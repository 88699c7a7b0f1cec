#include "expr/aggregates/state/long_integer.h"

#include <math.h>

#include "vector/number/wide_integer.h"
#include "vector/type.h"

enum { LIMB_DIGITS = 19 };

LongInteger long_square(UInt128 value) {
    UInt256 square = wide_multiply(value, value);
    LongInteger out = {{0}};
    memcpy(out.limbs, &square, sizeof square);
    return out;
}

void long_subtract(LongInteger *value, const LongInteger *term) {
    bool borrow = false;
    for (size_t i = 0; i < LONG_INTEGER_LIMBS; i++) {
        UInt128 taken = (UInt128)term->limbs[i] + borrow;
        borrow = taken > value->limbs[i];
        value->limbs[i] -= (uint64_t)taken;
    }
}

void long_multiply(LongInteger *value, uint64_t factor) {
    UInt128 carry = 0;
    for (size_t i = 0; i < LONG_INTEGER_LIMBS; i++) {
        carry += (UInt128)value->limbs[i] * factor;
        value->limbs[i] = (uint64_t)carry;
        carry >>= 64;
    }
}

static size_t used_limbs(const LongInteger *value) {
    size_t count = LONG_INTEGER_LIMBS;
    while (count > 0 && value->limbs[count - 1] == 0)
        count--;
    return count;
}

void long_divide(LongInteger *value, uint64_t divisor) {
    UInt128 rest = 0;
    for (size_t i = used_limbs(value); i-- > 0;) {
        rest = rest << 64 | value->limbs[i];
        value->limbs[i] = (uint64_t)(rest / divisor);
        rest -= (UInt128)value->limbs[i] * divisor;
    }
}

void long_shift_digits(LongInteger *value, int digits) {
    for (int left = digits; left > 0; left -= LIMB_DIGITS)
        long_multiply(value, (uint64_t)power_of_ten(MIN(left, LIMB_DIGITS)));
    for (int left = -digits; left > 0; left -= LIMB_DIGITS)
        long_divide(value, (uint64_t)power_of_ten(MIN(left, LIMB_DIGITS)));
}

// Newton's method, from a guess that is just too high.
bool long_root(const LongInteger *value, UInt128 *out) {
    UInt256 square;
    TRY(used_limbs(value) * sizeof(uint64_t) <= sizeof square);
    memcpy(&square, value->limbs, sizeof square);
    double guess = sqrt(ldexp((double)square.high, 128) + (double)square.low) * (1 + 0x1p-48) + 1;
    TRY(guess < 0x1p128);
    for (*out = (UInt128)guess; *out > 0;) {
        UInt128 remainder;
        UInt128 quotient = wide_divide(square, *out, &remainder);
        if (quotient >= *out) break;
        *out = quotient + (*out - quotient) / 2;
    }
    return true;
}

bool long_narrow(const LongInteger *value, UInt128 *out) {
    memcpy(out, value->limbs, sizeof *out);
    return used_limbs(value) * sizeof(uint64_t) <= sizeof *out;
}
