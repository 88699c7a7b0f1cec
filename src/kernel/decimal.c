// Values under NULLs are arbitrary, so sums and products are unsigned and may wrap.
#include "kernel/decimal.h"

typedef enum Operator { ADD, SUBTRACT, MULTIPLY } Operator;

static inline ALWAYS_INLINE uint64_t apply_narrow(Operator op, uint64_t a, uint64_t b) {
    if (op == MULTIPLY) return a * b;
    return op == ADD ? a + b : a - b;
}

static inline ALWAYS_INLINE bool run_narrow(Operator op, DecimalOperand a, DecimalOperand b,
                                            size_t count, uint64_t *restrict out) {
    const uint64_t *restrict left = a.values;
    const uint64_t *restrict right = b.values;
    if (a.constant && b.constant) {
        for (size_t i = 0; i < count; i++)
            out[i] = apply_narrow(op, left[0], right[0]);
    } else if (a.constant) {
        for (size_t i = 0; i < count; i++)
            out[i] = apply_narrow(op, left[0], right[i]);
    } else if (b.constant) {
        for (size_t i = 0; i < count; i++)
            out[i] = apply_narrow(op, left[i], right[0]);
    } else {
        for (size_t i = 0; i < count; i++)
            out[i] = apply_narrow(op, left[i], right[i]);
    }
    return true;
}

static inline ALWAYS_INLINE UInt128 load_operand(const int64_t *words, bool wide) {
    return wide ? *(const UInt128 *)words : (UInt128)(Int128)words[0];
}

// Zero if the operand fits 64 bits.
static inline ALWAYS_INLINE uint64_t excess_bits(const int64_t *words, bool wide) {
    return wide ? (uint64_t)(words[1] ^ (words[0] >> 63)) : 0;
}

// Both kinds of result stay within 2^126, which is less than 10^38.
static inline ALWAYS_INLINE bool wide_loop(Operator op, DecimalOperand a, bool a_wide,
                                           DecimalOperand b, bool b_wide, size_t count,
                                           UInt128 *restrict out) {
    const int64_t *left = a.values;
    const int64_t *right = b.values;
    size_t left_step = a.constant ? 0 : 1 + (size_t)a_wide;
    size_t right_step = b.constant ? 0 : 1 + (size_t)b_wide;
    uint64_t excess = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++, left += left_step, right += right_step) {
        if (op == MULTIPLY) {
            excess |= excess_bits(left, a_wide) | excess_bits(right, b_wide);
            out[i] = (UInt128)((Int128)left[0] * right[0]);
        } else {
            UInt128 first = load_operand(left, a_wide);
            UInt128 second = load_operand(right, b_wide);
            UInt128 sum = op == ADD ? first + second : first - second;
            if (a_wide || b_wide) excess |= ((uint64_t)(sum >> 64) + ((uint64_t)1 << 62)) >> 63;
            out[i] = sum;
        }
    }
    return excess == 0;
}

static inline ALWAYS_INLINE bool run(Operator op, DecimalOperand a, DecimalOperand b, size_t count,
                                     bool wide, void *out) {
    if (!wide) return run_narrow(op, a, b, count, out);
    if (a.wide && b.wide) return wide_loop(op, a, true, b, true, count, out);
    if (a.wide) return wide_loop(op, a, true, b, false, count, out);
    if (b.wide) return wide_loop(op, a, false, b, true, count, out);
    return wide_loop(op, a, false, b, false, count, out);
}

static bool add(DecimalOperand a, DecimalOperand b, bool subtract, size_t count, bool wide,
                void *out) {
    return subtract ? run(SUBTRACT, a, b, count, wide, out) : run(ADD, a, b, count, wide, out);
}

static bool multiply(DecimalOperand a, DecimalOperand b, size_t count, bool wide, void *out) {
    return run(MULTIPLY, a, b, count, wide, out);
}

static void divide_biased(const int64_t *restrict values, size_t count, uint64_t divisor,
                          uint64_t positive_bias, uint64_t negative_bias, int64_t *restrict out) {
    for (size_t i = 0; i < count; i++) {
        uint64_t sign = (uint64_t)(values[i] >> 63); // All ones for a negative value.
        uint64_t magnitude = ((uint64_t)values[i] ^ sign) - sign;
        uint64_t bias = (negative_bias & sign) | (positive_bias & ~sign);
        out[i] = (int64_t)((((magnitude + bias) / divisor) ^ sign) - sign);
    }
}

static void negate(DecimalOperand operand, bool only_negative, size_t count, void *restrict out) {
    if (operand.wide) {
        const Int128 *values = operand.values;
        for (size_t i = 0; i < count; i++) {
            UInt128 flip = (UInt128)(only_negative ? values[i] >> 127 : -1);
            ((UInt128 *)out)[i] = ((UInt128)values[i] ^ flip) - flip;
        }
    } else {
        const int64_t *values = operand.values;
        for (size_t i = 0; i < count; i++) {
            uint64_t flip = (uint64_t)(only_negative ? values[i] >> 63 : -1);
            ((uint64_t *)out)[i] = ((uint64_t)values[i] ^ flip) - flip;
        }
    }
}

const DecimalKernels PER_CPU(decimal_kernels) = {
    .add = add, .multiply = multiply, .divide_biased = divide_biased, .negate = negate};
