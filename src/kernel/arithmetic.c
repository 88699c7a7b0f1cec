#include "kernel/arithmetic.h"

#include <float.h>
#include <math.h>

// The result of one row, and a word that is not zero if it overflowed.
typedef struct Step32 {
    int32_t value;
    uint32_t overflow;
} Step32;

typedef struct Step64 {
    int64_t value;
    uint64_t overflow;
} Step64;

// A sum overflows when its sign differs from that of both terms. Shift counts wrap, as they do in
// PostgreSQL on common CPUs.
static inline ALWAYS_INLINE Step32 step_32(ArithmeticOp op, uint32_t a, uint32_t b) {
    int64_t product = (int64_t)(int32_t)a * (int32_t)b;
    switch (op) {
    case ARITHMETIC_ADD: return (Step32){(int32_t)(a + b), ((a ^ (a + b)) & (b ^ (a + b))) >> 31};
    case ARITHMETIC_SUBTRACT: return (Step32){(int32_t)(a - b), ((a ^ b) & (a ^ (a - b))) >> 31};
    case ARITHMETIC_MULTIPLY:
        return (Step32){(int32_t)product, (uint32_t)((uint64_t)(product - INT32_MIN) >> 32)};
    case ARITHMETIC_AND: return (Step32){(int32_t)(a & b), 0};
    case ARITHMETIC_OR: return (Step32){(int32_t)(a | b), 0};
    case ARITHMETIC_XOR: return (Step32){(int32_t)(a ^ b), 0};
    case ARITHMETIC_SHIFT_LEFT: return (Step32){(int32_t)(a << (b % 32)), 0};
    default: return (Step32){(int32_t)a >> (b % 32), 0};
    }
}

static inline ALWAYS_INLINE Step64 step_64(ArithmeticOp op, uint64_t a, uint64_t b) {
    Step64 step;
    switch (op) {
    case ARITHMETIC_ADD: return (Step64){(int64_t)(a + b), ((a ^ (a + b)) & (b ^ (a + b))) >> 63};
    case ARITHMETIC_SUBTRACT: return (Step64){(int64_t)(a - b), ((a ^ b) & (a ^ (a - b))) >> 63};
    case ARITHMETIC_MULTIPLY:
        step.overflow = __builtin_mul_overflow((int64_t)a, (int64_t)b, &step.value);
        return step;
    case ARITHMETIC_AND: return (Step64){(int64_t)(a & b), 0};
    case ARITHMETIC_OR: return (Step64){(int64_t)(a | b), 0};
    case ARITHMETIC_XOR: return (Step64){(int64_t)(a ^ b), 0};
    case ARITHMETIC_SHIFT_LEFT: return (Step64){(int64_t)(a << (b % 64)), 0};
    default: return (Step64){(int64_t)a >> (b % 64), 0};
    }
}

static inline ALWAYS_INLINE bool loop_16(ArithmeticOp op, const int16_t *restrict left,
                                         const int16_t *restrict right, size_t count,
                                         int16_t *restrict out, size_t left_step,
                                         size_t right_step) {
    uint32_t overflow = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t a = left[i * left_step];
        int32_t b = right[i * right_step];
        int32_t wide = op == ARITHMETIC_MULTIPLY ? a * b : step_32(op, a, b).value;
        out[i] = (int16_t)wide;
        overflow |= (uint32_t)(wide ^ (int16_t)wide);
    }
    return op <= ARITHMETIC_MULTIPLY && overflow;
}

static inline ALWAYS_INLINE bool loop_32(ArithmeticOp op, const uint32_t *restrict left,
                                         const uint32_t *restrict right, size_t count,
                                         int32_t *restrict out, size_t left_step,
                                         size_t right_step) {
    uint32_t overflow = 0;
    for (size_t i = 0; i < count; i++) {
        Step32 step = step_32(op, left[i * left_step], right[i * right_step]);
        out[i] = step.value;
        overflow |= step.overflow;
    }
    return overflow;
}

static inline ALWAYS_INLINE bool loop_64(ArithmeticOp op, const uint64_t *restrict left,
                                         const uint64_t *restrict right, size_t count,
                                         int64_t *restrict out, size_t left_step,
                                         size_t right_step) {
    uint64_t overflow = 0;
    for (size_t i = 0; i < count; i++) {
        Step64 step = step_64(op, left[i * left_step], right[i * right_step]);
        out[i] = step.value;
        overflow |= step.overflow;
    }
    return overflow;
}

static inline ALWAYS_INLINE bool integers_as(ArithmeticOp op, Storage storage, Operand a, Operand b,
                                             size_t count, void *out) {
    if (storage == STORAGE_I16)
        return WITH_CONSTANT_STEPS(a, b, loop_16, op, a.values, b.values, count, out);
    if (storage == STORAGE_I32)
        return WITH_CONSTANT_STEPS(a, b, loop_32, op, a.values, b.values, count, out);
    return WITH_CONSTANT_STEPS(a, b, loop_64, op, a.values, b.values, count, out);
}

static bool integers(Storage storage, ArithmeticOp op, Operand a, Operand b, size_t count,
                     void *out) {
    switch (op) {
    case ARITHMETIC_ADD: return integers_as(ARITHMETIC_ADD, storage, a, b, count, out);
    case ARITHMETIC_SUBTRACT: return integers_as(ARITHMETIC_SUBTRACT, storage, a, b, count, out);
    case ARITHMETIC_MULTIPLY: return integers_as(ARITHMETIC_MULTIPLY, storage, a, b, count, out);
    case ARITHMETIC_AND: return integers_as(ARITHMETIC_AND, storage, a, b, count, out);
    case ARITHMETIC_OR: return integers_as(ARITHMETIC_OR, storage, a, b, count, out);
    case ARITHMETIC_XOR: return integers_as(ARITHMETIC_XOR, storage, a, b, count, out);
    case ARITHMETIC_SHIFT_LEFT:
        return integers_as(ARITHMETIC_SHIFT_LEFT, storage, a, b, count, out);
    default: return integers_as(ARITHMETIC_SHIFT_RIGHT, storage, a, b, count, out);
    }
}

#define FLOAT_STEP(op, a, b)                                                                       \
    ((op) == ARITHMETIC_ADD        ? (a) + (b)                                                     \
     : (op) == ARITHMETIC_SUBTRACT ? (a) - (b)                                                     \
     : (op) == ARITHMETIC_MULTIPLY ? (a) * (b)                                                     \
                                   : (a) / (b))

// A result is in doubt if it is not finite, or is a zero that neither factor explains.
static inline ALWAYS_INLINE bool loop_float(ArithmeticOp op, const float *restrict left,
                                            const float *restrict right, size_t count,
                                            float *restrict out, size_t left_step,
                                            size_t right_step) {
    uint32_t doubt = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        float a = left[i * left_step];
        float b = right[i * right_step];
        out[i] = FLOAT_STEP(op, a, b);
        doubt |= fabsf(out[i]) <= FLT_MAX ? 0 : 1;
        if (op >= ARITHMETIC_MULTIPLY) doubt |= ((out[i] == 0) & (a != 0) & (b != 0)) ? 1 : 0;
    }
    return doubt;
}

static inline ALWAYS_INLINE bool loop_double(ArithmeticOp op, const double *restrict left,
                                             const double *restrict right, size_t count,
                                             double *restrict out, size_t left_step,
                                             size_t right_step) {
    uint64_t doubt = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        double a = left[i * left_step];
        double b = right[i * right_step];
        out[i] = FLOAT_STEP(op, a, b);
        doubt |= fabs(out[i]) <= DBL_MAX ? 0 : 1;
        if (op >= ARITHMETIC_MULTIPLY) doubt |= ((out[i] == 0) & (a != 0) & (b != 0)) ? 1 : 0;
    }
    return doubt;
}

static inline ALWAYS_INLINE bool floats_as(ArithmeticOp op, Storage storage, Operand a, Operand b,
                                           size_t count, void *out) {
    if (storage == STORAGE_F32)
        return WITH_CONSTANT_STEPS(a, b, loop_float, op, a.values, b.values, count, out);
    return WITH_CONSTANT_STEPS(a, b, loop_double, op, a.values, b.values, count, out);
}

static bool floats(Storage storage, ArithmeticOp op, Operand a, Operand b, size_t count,
                   void *out) {
    switch (op) {
    case ARITHMETIC_ADD: return floats_as(ARITHMETIC_ADD, storage, a, b, count, out);
    case ARITHMETIC_SUBTRACT: return floats_as(ARITHMETIC_SUBTRACT, storage, a, b, count, out);
    case ARITHMETIC_MULTIPLY: return floats_as(ARITHMETIC_MULTIPLY, storage, a, b, count, out);
    default: return floats_as(ARITHMETIC_DIVIDE, storage, a, b, count, out);
    }
}

const ArithmeticKernels PER_CPU(arithmetic_kernels) = {.integers = integers, .floats = floats};
