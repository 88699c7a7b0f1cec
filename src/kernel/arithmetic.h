// Arithmetic on 16-, 32- and 64-bit signed integers and on floats. A kernel never traps. It
// computes every row and returns whether some row may have gone wrong, so that the caller looks
// closer, and at NULLs, only then.
#pragma once

#include "kernel/kernel.h"
#include "kernel/operand.h"
#include "kernel/storage.h"

typedef enum ArithmeticOp {
    ARITHMETIC_ADD,
    ARITHMETIC_SUBTRACT,
    ARITHMETIC_MULTIPLY,
    ARITHMETIC_DIVIDE,
    ARITHMETIC_MODULO, // This and the rest are for integers only.
    ARITHMETIC_AND,
    ARITHMETIC_OR,
    ARITHMETIC_XOR,
    ARITHMETIC_SHIFT_LEFT,
    ARITHMETIC_SHIFT_RIGHT,
} ArithmeticOp;

typedef bool ArithmeticKernel(Storage storage, ArithmeticOp op, Operand left, Operand right,
                              size_t count, void *out);

typedef struct ArithmeticKernels {
    ArithmeticKernel *integers; // All but division and modulo.
    ArithmeticKernel *floats;
} ArithmeticKernels;

typedef struct DivideKernels {
    ArithmeticKernel *integers; // Division and modulo.
} DivideKernels;

KERNEL_TABLE(ArithmeticKernels, arithmetic_kernels)
KERNEL_TABLE(DivideKernels, divide_kernels)
