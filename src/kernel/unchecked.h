// Arithmetic on 16-, 32- and 64-bit signed integers whose results are known to fit. What lies under
// a NULL need not fit, so everything wraps.
#pragma once

#include "kernel/kernel.h"
#include "kernel/operand.h"
#include "kernel/storage.h"

typedef enum UncheckedOp {
    UNCHECKED_ADD,
    UNCHECKED_SUBTRACT,
    UNCHECKED_MULTIPLY,
    // For 64-bit factors that would fit 32 bits, which vector units multiply in one step.
    UNCHECKED_MULTIPLY_HALVES,
    UNCHECKED_ABS, // Of the left operand.
} UncheckedOp;

// The numbers first + i * step, for i from 0 to `last_index`. The step is odd_step << shift.
typedef struct Progression {
    uint64_t first, last_index;
    uint64_t inverse; // Of the odd step, modulo 2^64.
    unsigned shift;
} Progression;

typedef struct UncheckedKernels {
    void (*compute)(Storage storage, UncheckedOp op, Operand left, Operand right, size_t count,
                    void *out);
    // Writes a mask of the values in the progression, which lies within the storage, or of the
    // rest.
    void (*in_progression)(Storage storage, const void *values, const Progression *progression,
                           bool invert, size_t count, uint8_t *out);
} UncheckedKernels;

KERNEL_TABLE(UncheckedKernels, unchecked_kernels)
