// Schoolbook multiplication and division with 64-bit digits.
#include "vector/number/wide_integer.h"

static uint64_t high_half(UInt128 value) {
    return (uint64_t)(value >> 64);
}

static uint64_t low_half(UInt128 value) {
    return (uint64_t)value;
}

static UInt128 join_halves(uint64_t high, uint64_t low) {
    return (UInt128)high << 64 | low;
}

UInt256 wide_multiply(UInt128 a, UInt128 b) {
    UInt128 lows = (UInt128)low_half(a) * low_half(b);
    UInt128 first_cross = (UInt128)high_half(a) * low_half(b) + high_half(lows);
    UInt128 second_cross = (UInt128)low_half(a) * high_half(b) + low_half(first_cross);
    UInt128 highs = (UInt128)high_half(a) * high_half(b);
    return (UInt256){.low = join_halves(low_half(second_cross), low_half(lows)),
                     .high = highs + high_half(first_cross) + high_half(second_cross)};
}

UInt256 wide_shift_left(UInt128 value, unsigned bits) {
    if (bits == 0) return (UInt256){.low = value};
    if (bits >= 128) return (UInt256){.high = value << (bits - 128)};
    return (UInt256){.low = value << bits, .high = value >> (128 - bits)};
}

// Brings `digit` down beside `rest` and divides by a divisor whose top bit is set. The estimate
// from the divisor's high half is then at most two too large.
static uint64_t next_quotient_digit(UInt128 *rest, uint64_t digit, UInt128 divisor) {
    uint64_t divisor_high = high_half(divisor);
    uint64_t estimate =
        high_half(*rest) >= divisor_high ? UINT64_MAX : (uint64_t)(*rest / divisor_high);
    UInt128 left = *rest - (UInt128)estimate * divisor_high;
    while (high_half(left) == 0 &&
           (UInt128)estimate * low_half(divisor) > join_halves(low_half(left), digit)) {
        estimate--;
        left += divisor_high;
    }
    *rest = join_halves(low_half(*rest), digit) - estimate * divisor;
    return estimate;
}

UInt128 wide_divide(UInt256 dividend, UInt128 divisor, UInt128 *remainder) {
    assert(dividend.high < divisor);
    if (dividend.high == 0) {
        UInt128 quotient = dividend.low / divisor;
        *remainder = dividend.low - quotient * divisor;
        return quotient;
    }
    unsigned shift = 127 - bit_width_128(divisor >> 1);
    UInt256 shifted = wide_shift_left(dividend.low, shift);
    UInt128 rest = dividend.high << shift | shifted.high;
    uint64_t high = next_quotient_digit(&rest, high_half(shifted.low), divisor << shift);
    uint64_t low = next_quotient_digit(&rest, low_half(shifted.low), divisor << shift);
    *remainder = rest >> shift;
    return join_halves(high, low);
}
