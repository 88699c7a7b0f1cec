#include "kernel/unchecked.h"

#include "kernel/lanes.h"

static inline ALWAYS_INLINE uint64_t step(Storage storage, UncheckedOp op, int64_t a, int64_t b) {
    switch (op) {
    case UNCHECKED_ADD: return (uint64_t)a + (uint64_t)b;
    case UNCHECKED_SUBTRACT: return (uint64_t)a - (uint64_t)b;
    case UNCHECKED_ABS:
        if (storage != STORAGE_I64) return (int32_t)a < 0 ? -(uint32_t)a : (uint32_t)a;
        return a < 0 ? -(uint64_t)a : (uint64_t)a;
    default: return (uint64_t)a * (uint64_t)b;
    }
}

static inline ALWAYS_INLINE void compute_loop(Storage storage, UncheckedOp op,
                                              const void *restrict left, const void *restrict right,
                                              size_t count, void *restrict out, size_t left_step,
                                              size_t right_step) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        int64_t a = (int64_t)storage_load_integer(storage, left, i * left_step);
        int64_t b = (int64_t)storage_load_integer(storage, right, i * right_step);
        storage_store_integer(storage, out, i, step(storage, op, a, b));
    }
}

static inline ALWAYS_INLINE void multiply_halves(const int64_t *restrict left,
                                                 const int64_t *restrict right, size_t count,
                                                 uint64_t *restrict out, size_t left_step,
                                                 size_t right_step) {
    size_t i = 0;
#ifdef __AVX2__
#pragma GCC unroll 4
    for (; i < count / 4 * 4; i += 4) {
        __m256i a = left_step ? _mm256_loadu_si256((const __m256i *)(left + i))
                              : _mm256_set1_epi64x(left[0]);
        __m256i b = right_step ? _mm256_loadu_si256((const __m256i *)(right + i))
                               : _mm256_set1_epi64x(right[0]);
        _mm256_storeu_si256((__m256i *)(out + i), _mm256_mul_epi32(a, b));
    }
#endif
    for (; i < count; i++)
        out[i] = (uint64_t)left[i * left_step] * (uint64_t)right[i * right_step];
}

static inline ALWAYS_INLINE void compute_op(UncheckedOp op, Storage storage, Operand a, Operand b,
                                            size_t count, void *out) {
    if (storage == STORAGE_I16)
        WITH_CONSTANT_STEPS(a, b, compute_loop, STORAGE_I16, op, a.values, b.values, count, out);
    else if (storage == STORAGE_I32)
        WITH_CONSTANT_STEPS(a, b, compute_loop, STORAGE_I32, op, a.values, b.values, count, out);
    else
        WITH_CONSTANT_STEPS(a, b, compute_loop, STORAGE_I64, op, a.values, b.values, count, out);
}

static void compute(Storage storage, UncheckedOp op, Operand a, Operand b, size_t count,
                    void *out) {
    switch (op) {
    case UNCHECKED_ADD: compute_op(UNCHECKED_ADD, storage, a, b, count, out); break;
    case UNCHECKED_SUBTRACT: compute_op(UNCHECKED_SUBTRACT, storage, a, b, count, out); break;
    case UNCHECKED_MULTIPLY: compute_op(UNCHECKED_MULTIPLY, storage, a, b, count, out); break;
    case UNCHECKED_MULTIPLY_HALVES:
        WITH_CONSTANT_STEPS(a, b, multiply_halves, a.values, b.values, count, out);
        break;
    case UNCHECKED_ABS:
        compute_op(UNCHECKED_ABS, storage, a, (Operand){a.values, true}, count, out);
        break;
    }
}

// Multiplying by the inverse and rotating is a permutation that takes i * step to i, so it takes
// every other number beyond the last index.
static void progression_16(const uint16_t *restrict values, Progression of, uint8_t flip,
                           size_t count, uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++) {
        uint16_t product = (uint16_t)((values[i] - (uint32_t)of.first) * (uint32_t)of.inverse);
        uint16_t index = (uint16_t)(product >> (of.shift % 16) | product << (-of.shift % 16));
        out[i] = (index <= (uint16_t)of.last_index) ^ flip;
    }
}

#ifdef __AVX2__
// Sets the lanes that are not in the progression. Where the step is even, the bits that a rotation
// would bring to the top are tested in place, and `limit` is shifted up to match.
static inline __m256i outside_32(const uint32_t *values, __m256i inverse, __m256i offset,
                                 __m256i low_bits, __m256i limit) {
    __m256i value = _mm256_loadu_si256((const __m256i *)values);
    __m256i product = _mm256_add_epi32(_mm256_mullo_epi32(value, inverse), offset);
    return _mm256_or_si256(_mm256_cmpgt_epi32(product, limit), _mm256_and_si256(product, low_bits));
}

// The product is made of three of 32 bits. `upper` is the inverse's upper half.
static inline __m256i outside_64(const uint64_t *values, __m256i inverse, __m256i upper,
                                 __m256i offset, __m256i low_bits, __m256i limit) {
    __m256i value = _mm256_loadu_si256((const __m256i *)values);
    __m256i cross = _mm256_add_epi64(_mm256_mul_epu32(value, upper),
                                     _mm256_mul_epu32(_mm256_srli_epi64(value, 32), inverse));
    __m256i product = _mm256_add_epi64(_mm256_add_epi64(_mm256_mul_epu32(value, inverse), offset),
                                       _mm256_slli_epi64(cross, 32));
    return _mm256_or_si256(_mm256_cmpgt_epi64(product, limit), _mm256_and_si256(product, low_bits));
}
#endif

static void progression_32(const uint32_t *restrict values, Progression of, uint8_t flip,
                           size_t count, uint8_t *restrict out) {
    uint32_t low_bits = ((uint32_t)1 << of.shift) - 1;
    uint32_t limit = (uint32_t)of.last_index << of.shift;
    size_t i = 0;
#ifdef __AVX2__
    // Flipping the top bits makes a signed comparison serve for an unsigned one.
    __m256i inverse = _mm256_set1_epi32((int32_t)of.inverse);
    __m256i offset = _mm256_set1_epi32((int32_t)(0x80000000U - of.first * of.inverse));
    __m256i lows = _mm256_set1_epi32((int32_t)low_bits);
    __m256i limits = _mm256_set1_epi32((int32_t)(limit ^ 0x80000000U));
    for (; i < count / LANES_PER_STORE * LANES_PER_STORE; i += LANES_PER_STORE) {
        __m256i lanes[4];
        for (size_t part = 0; part < COUNT_OF(lanes); part++)
            lanes[part] = outside_32(values + i + 8 * part, inverse, offset, lows, limits);
        lanes_store_32(lanes, !flip, out + i);
    }
#endif
    for (; i < count; i++) {
        uint32_t product = (values[i] - (uint32_t)of.first) * (uint32_t)of.inverse;
        out[i] = ((product <= limit) & ((product & low_bits) == 0)) ^ flip;
    }
}

static void progression_64(const uint64_t *restrict values, Progression of, uint8_t flip,
                           size_t count, uint8_t *restrict out) {
    uint64_t low_bits = ((uint64_t)1 << of.shift) - 1;
    uint64_t limit = of.last_index << of.shift;
    size_t i = 0;
#ifdef __AVX2__
    uint64_t top_bit = (uint64_t)1 << 63;
    __m256i inverse = _mm256_set1_epi64x((int64_t)of.inverse);
    __m256i upper = _mm256_srli_epi64(inverse, 32);
    __m256i offset = _mm256_set1_epi64x((int64_t)(top_bit - of.first * of.inverse));
    __m256i lows = _mm256_set1_epi64x((int64_t)low_bits);
    __m256i limits = _mm256_set1_epi64x((int64_t)(limit ^ top_bit));
    for (; i < count / LANES_PER_STORE * LANES_PER_STORE; i += LANES_PER_STORE) {
        __m256i lanes[8];
#pragma GCC unroll 8
        for (size_t part = 0; part < COUNT_OF(lanes); part++)
            lanes[part] = outside_64(values + i + 4 * part, inverse, upper, offset, lows, limits);
        lanes_store_64(lanes, !flip, out + i);
    }
#endif
    for (; i < count; i++) {
        uint64_t product = (values[i] - of.first) * of.inverse;
        out[i] = ((product <= limit) & ((product & low_bits) == 0)) ^ flip;
    }
}

static void in_progression(Storage storage, const void *values, const Progression *progression,
                           bool invert, size_t count, uint8_t *out) {
    if (storage == STORAGE_I16)
        progression_16(values, *progression, invert, count, out);
    else if (storage == STORAGE_I32)
        progression_32(values, *progression, invert, count, out);
    else
        progression_64(values, *progression, invert, count, out);
}

const UncheckedKernels PER_CPU(unchecked_kernels) = {.compute = compute,
                                                     .in_progression = in_progression};
