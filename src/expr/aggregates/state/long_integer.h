// Unsigned integers that are long enough for the exact variance of any numerics. No operation
// checks for overflow.
#pragma once

#include "base/base.h"

// 2^64 squares of 127 bits, times their number, times 4 * 10^32, take 491 bits.
enum { LONG_INTEGER_LIMBS = 8 };

typedef struct LongInteger {
    uint64_t limbs[LONG_INTEGER_LIMBS]; // The lowest first.
} LongInteger;

// Adds the first `count` limbs of `term` to those of `sum`.
static inline ALWAYS_INLINE void limbs_add(uint64_t *sum, const uint64_t *term, size_t count) {
    UInt128 carry = 0;
    for (size_t i = 0; i < count; i++) {
        carry += (UInt128)sum[i] + term[i];
        sum[i] = (uint64_t)carry;
        carry >>= 64;
    }
}

LongInteger long_square(UInt128 value);

// `term` is at most `*value`.
void long_subtract(LongInteger *value, const LongInteger *term);
void long_multiply(LongInteger *value, uint64_t factor);

// These three round down.
void long_divide(LongInteger *value, uint64_t divisor);
void long_shift_digits(LongInteger *value, int digits); // Times 10^digits.
// False if the root is near 2^128 or beyond.
MUST_USE bool long_root(const LongInteger *value, UInt128 *out);

// False if it does not fit.
MUST_USE bool long_narrow(const LongInteger *value, UInt128 *out);
