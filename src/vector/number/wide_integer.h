// Unsigned 256-bit integers, for the intermediate results of exact numeric arithmetic.
#pragma once

#include "base/base.h"

typedef struct UInt256 {
    UInt128 low, high;
} UInt256;

static inline unsigned bit_width_128(UInt128 value) {
    uint64_t high = (uint64_t)(value >> 64);
    return high ? 64 + bit_width(high) : bit_width((uint64_t)value);
}

UInt256 wide_multiply(UInt128 a, UInt128 b);

// `bits` is below 256.
UInt256 wide_shift_left(UInt128 value, unsigned bits);

// The quotient must fit 128 bits, which it does if dividend.high is below `divisor`.
UInt128 wide_divide(UInt256 dividend, UInt128 divisor, UInt128 *remainder);
