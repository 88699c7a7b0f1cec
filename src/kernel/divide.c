// Integer division and modulo. A constant divisor becomes a multiplication by its reciprocal.
#include "kernel/arithmetic.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

// n / magnitude == (n * multiplier) >> shift for every n from 0 to 2^bits. Rounding the multiplier
// up errs by less than 1 / magnitude over that range, which is too little to change a quotient.
typedef struct Reciprocal {
    uint64_t magnitude, multiplier;
    unsigned shift;
    bool is_negative;
} Reciprocal;

static inline uint64_t magnitude_of(int64_t number) {
    uint64_t sign = (uint64_t)(number >> 63);
    return ((uint64_t)number ^ sign) - sign;
}

// The multiplier fits in bits + 1 bits.
static Reciprocal reciprocal_of(int64_t divisor, unsigned bits) {
    uint64_t magnitude = magnitude_of(divisor);
    unsigned shift = bits + log2_up(magnitude);
    UInt128 multiplier = (((UInt128)1 << shift) + magnitude - 1) / magnitude;
    return (Reciprocal){magnitude, (uint64_t)multiplier, shift, divisor < 0};
}

static inline ALWAYS_INLINE void narrow_by_constant(Storage storage, bool modulo,
                                                    const void *restrict values, int64_t divisor,
                                                    size_t count, void *restrict out) {
    Reciprocal by = reciprocal_of(divisor, 31);
    uint32_t multiplier = (uint32_t)by.multiplier;
    uint32_t divisor_sign = by.is_negative && !modulo ? UINT32_MAX : 0;
    for (size_t i = 0; i < count; i++) {
        int32_t value = (int32_t)storage_load_integer(storage, values, i);
        uint32_t sign = (uint32_t)(value >> 31);
        uint32_t magnitude = ((uint32_t)value ^ sign) - sign;
        uint32_t quotient = (uint32_t)(((uint64_t)magnitude * multiplier) >> by.shift);
        uint32_t result = modulo ? magnitude - quotient * (uint32_t)by.magnitude : quotient;
        sign ^= divisor_sign;
        storage_store_integer(storage, out, i, (result ^ sign) - sign);
    }
}

// Vector units multiply 32 bits by 32, which serves 64-bit values from 0 to INT32_MAX. Returns
// false, with `out` spoiled, if some value is not among those.
static inline ALWAYS_INLINE bool small_by_constant(bool modulo, const uint64_t *restrict values,
                                                   int64_t divisor, size_t count,
                                                   uint64_t *restrict out) {
    if (divisor < 0 || divisor > INT32_MAX || values[0] > INT32_MAX) return false;
    Reciprocal by = reciprocal_of(divisor, 31);
    uint64_t seen = 0;
    size_t i = 0;
#ifdef __AVX2__
    __m256i multiplier = _mm256_set1_epi64x((int64_t)by.multiplier);
    __m256i magnitude = _mm256_set1_epi64x(divisor);
    __m256i shift = _mm256_set1_epi64x(by.shift);
    __m256i lanes_seen = _mm256_setzero_si256();
#pragma GCC unroll 2
    for (; i < count / 4 * 4; i += 4) {
        __m256i value = _mm256_loadu_si256((const __m256i *)(values + i));
        __m256i result = _mm256_srlv_epi64(_mm256_mul_epu32(value, multiplier), shift);
        if (modulo) result = _mm256_sub_epi64(value, _mm256_mul_epu32(result, magnitude));
        _mm256_storeu_si256((__m256i *)(out + i), result);
        lanes_seen = _mm256_or_si256(lanes_seen, value);
    }
    seen = (uint64_t)(lanes_seen[0] | lanes_seen[1] | lanes_seen[2] | lanes_seen[3]);
#endif
    for (; i < count; i++) {
        uint64_t quotient = (values[i] * by.multiplier) >> by.shift;
        out[i] = modulo ? values[i] - quotient * by.magnitude : quotient;
        seen |= values[i];
    }
    return seen <= INT32_MAX;
}

static inline ALWAYS_INLINE void wide_by_constant(bool modulo, const int64_t *restrict values,
                                                  int64_t divisor, size_t count,
                                                  uint64_t *restrict out) {
    Reciprocal by = reciprocal_of(divisor, 63);
    uint64_t divisor_sign = by.is_negative && !modulo ? UINT64_MAX : 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t magnitude = magnitude_of(values[i]);
        uint64_t high = (uint64_t)(((UInt128)magnitude * by.multiplier) >> 64);
        uint64_t quotient = high >> (by.shift - 64);
        uint64_t result = modulo ? magnitude - quotient * by.magnitude : quotient;
        uint64_t sign = (uint64_t)(values[i] >> 63) ^ divisor_sign;
        out[i] = (result ^ sign) - sign;
    }
}

// The divisor's magnitude is at least 2.
static inline ALWAYS_INLINE void by_constant(Storage storage, bool modulo, const void *values,
                                             int64_t divisor, size_t count, void *out) {
    if (storage != STORAGE_I64)
        narrow_by_constant(storage, modulo, values, divisor, count, out);
    else if (!small_by_constant(modulo, values, divisor, count, out))
        wide_by_constant(modulo, values, divisor, count, out);
}

// Divisors of 0 and -1 could trap, so 1 takes their place and the quotient is negated.
static inline ALWAYS_INLINE bool by_column(Storage storage, bool modulo, Operand left,
                                           Operand right, size_t count, void *restrict out) {
    bool doubt = false;
    for (size_t i = 0; i < count; i++) {
        int64_t a = (int64_t)storage_load_integer(storage, left.values, left.is_constant ? 0 : i);
        int64_t b = (int64_t)storage_load_integer(storage, right.values, right.is_constant ? 0 : i);
        bool could_trap = b == 0 || b == -1;
        int64_t safe = could_trap ? 1 : b;
        uint64_t result;
        if (storage == STORAGE_I64)
            result = (uint64_t)(modulo ? a % safe : a / safe);
        else
            result = (uint64_t)(modulo ? (int32_t)a % (int32_t)safe : (int32_t)a / (int32_t)safe);
        storage_store_integer(storage, out, i, could_trap ? -result : result);
        doubt |= could_trap;
    }
    return doubt;
}

static inline ALWAYS_INLINE bool divide_as(Storage storage, bool modulo, Operand left,
                                           Operand right, size_t count, void *out) {
    int64_t divisor = (int64_t)storage_load_integer(storage, right.values, 0);
    if (!right.is_constant || magnitude_of(divisor) < 2)
        return by_column(storage, modulo, left, right, count, out);
    by_constant(storage, modulo, left.values, divisor, count, out);
    return false;
}

static inline ALWAYS_INLINE bool divide_storage(Storage storage, ArithmeticOp op, Operand left,
                                                Operand right, size_t count, void *out) {
    if (op == ARITHMETIC_MODULO) return divide_as(storage, true, left, right, count, out);
    return divide_as(storage, false, left, right, count, out);
}

static bool integers(Storage storage, ArithmeticOp op, Operand left, Operand right, size_t count,
                     void *out) {
    switch (storage) {
    case STORAGE_I16: return divide_storage(STORAGE_I16, op, left, right, count, out);
    case STORAGE_I32: return divide_storage(STORAGE_I32, op, left, right, count, out);
    default: return divide_storage(STORAGE_I64, op, left, right, count, out);
    }
}

const DivideKernels PER_CPU(divide_kernels) = {.integers = integers};
