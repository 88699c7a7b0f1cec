// Arithmetic on the 64- and 128-bit integers that hold numerics, in the cases that are cheap.
// A 64-bit result is not checked: the caller knows from precisions that it fits. For a 128-bit
// result, false means that some row was too large for the loop, which need not be an overflow, and
// the caller does the batch again with exact arithmetic.
#pragma once

#include "kernel/kernel.h"

typedef struct DecimalOperand {
    const void *values;
    bool wide;     // 128 bits. Only if the result is too.
    bool constant; // One value stands for all.
} DecimalOperand;

typedef struct DecimalKernels {
    bool (*add)(DecimalOperand a, DecimalOperand b, bool subtract, size_t count, bool wide,
                void *out);
    // The cheap case is factors that fit 64 bits, however they are stored.
    bool (*multiply)(DecimalOperand a, DecimalOperand b, size_t count, bool wide, void *out);
    // Divides each magnitude by `divisor` after adding the bias for the value's sign.
    void (*divide_biased)(const int64_t *values, size_t count, uint64_t divisor,
                          uint64_t positive_bias, uint64_t negative_bias, int64_t *out);
    // Negates every value, or only the negative ones.
    void (*negate)(DecimalOperand operand, bool only_negative, size_t count, void *out);
} DecimalKernels;

KERNEL_TABLE(DecimalKernels, decimal_kernels)
