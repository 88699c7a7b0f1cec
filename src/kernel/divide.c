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

// Adding this rounds a small double, and leaves the integer in the low bits of the sum.
#define SHIFTER 0x1.8p52
#define SHIFTER_BITS 0x4338000000000000ULL

static inline double shifted_double(uint64_t integer) {
    double shifted;
    integer += SHIFTER_BITS;
    memcpy(&shifted, &integer, sizeof shifted);
    return shifted;
}

static inline uint64_t shifted_integer(double shifted) {
    return load_u64(&shifted) - SHIFTER_BITS;
}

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

#ifdef __AVX2__
// The even and the odd lanes are multiplied apart, and the products' high halves put together.
static inline ALWAYS_INLINE __m256i eight_by_constant(bool modulo, __m256i value, Reciprocal by) {
    __m256i multiplier = _mm256_set1_epi64x((int64_t)by.multiplier);
    __m256i magnitude = _mm256_abs_epi32(value);
    __m256i even = _mm256_mul_epu32(magnitude, multiplier);
    __m256i odd = _mm256_mul_epu32(_mm256_srli_epi64(magnitude, 32), multiplier);
    __m256i high = _mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0xAA);
    __m256i quotient = _mm256_srlv_epi32(high, _mm256_set1_epi32((int32_t)by.shift - 32));
    quotient = _mm256_sign_epi32(quotient, value);
    if (!modulo) return _mm256_sign_epi32(quotient, _mm256_set1_epi32(by.is_negative ? -1 : 1));
    __m256i divisor = _mm256_set1_epi32((int32_t)by.magnitude);
    return _mm256_sub_epi32(value, _mm256_mullo_epi32(quotient, divisor));
}
#endif

static inline ALWAYS_INLINE void narrow_by_constant(Storage storage, bool modulo,
                                                    const void *restrict values, int64_t divisor,
                                                    size_t count, void *restrict out) {
    Reciprocal by = reciprocal_of(divisor, 31);
    uint32_t multiplier = (uint32_t)by.multiplier;
    uint32_t divisor_sign = by.is_negative && !modulo ? UINT32_MAX : 0;
    size_t i = 0;
#ifdef __AVX2__
    for (; storage == STORAGE_I32 && i < count / 8 * 8; i += 8) {
        __m256i value = _mm256_loadu_si256((const __m256i *)((const int32_t *)values + i));
        _mm256_storeu_si256((__m256i *)((int32_t *)out + i), eight_by_constant(modulo, value, by));
    }
#endif
    for (; i < count; i++) {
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
    if (divisor < 0 || divisor > INT32_MAX || (values[0] | values[count - 1]) > INT32_MAX)
        return false;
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

// Vector units divide doubles, which hold integers from 0 to 2^50 and their products with a rounded
// quotient exactly. That quotient is right or one too high, and the remainder's sign tells which.
// Returns false, with `out` spoiled, if some operand is not among those or some divisor is zero.
static inline ALWAYS_INLINE bool through_doubles(bool modulo, const uint64_t *restrict left,
                                                 const uint64_t *restrict right, size_t count,
                                                 uint64_t *restrict out, size_t left_step,
                                                 size_t right_step) {
    enum { MAX_BITS = 50 };
    size_t last = count - 1;
    if ((left[0] | right[0] | left[last * left_step] | right[last * right_step]) >> MAX_BITS)
        return false;
    uint64_t seen = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t a = left[i * left_step];
        uint64_t b = right[i * right_step];
        double dividend = shifted_double(a) - SHIFTER;
        double divisor = shifted_double(b) - SHIFTER;
        double quotient = (right_step ? dividend / divisor : dividend * (1 / divisor)) + SHIFTER;
        uint64_t remainder = shifted_integer(dividend - (quotient - SHIFTER) * divisor + SHIFTER);
        uint64_t too_high = (uint64_t)((int64_t)remainder >> 63);
        out[i] = modulo ? remainder + (b & too_high) : shifted_integer(quotient) + too_high;
        seen |= a | (b - 1);
    }
    return seen >> MAX_BITS == 0;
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
    else if (!small_by_constant(modulo, values, divisor, count, out) &&
             !through_doubles(modulo, values, (const uint64_t *)&divisor, count, out, 1, 0))
        wide_by_constant(modulo, values, divisor, count, out);
}

// Divisors of 0 and -1 could trap, so 1 takes their place and the quotient is negated. A quotient
// of doubles is too close to the true one to be cut to another 32-bit integer.
static inline ALWAYS_INLINE bool narrow_by_column(Storage storage, bool modulo,
                                                  const void *restrict left,
                                                  const void *restrict right, size_t count,
                                                  void *restrict out, size_t left_step,
                                                  size_t right_step) {
    uint32_t doubt = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t a = (int32_t)storage_load_integer(storage, left, i * left_step);
        int32_t b = (int32_t)storage_load_integer(storage, right, i * right_step);
        int32_t could_trap = -(int32_t)((uint32_t)b + 1 <= 1);
        int32_t safe = (b & ~could_trap) - could_trap;
        int32_t quotient = (int32_t)((double)a / safe);
        uint32_t result = (uint32_t)(modulo ? a - quotient * safe : quotient);
        storage_store_integer(storage, out, i, (result ^ could_trap) - could_trap);
        doubt |= could_trap;
    }
    return doubt;
}

static inline ALWAYS_INLINE bool wide_by_column(bool modulo, const void *restrict left,
                                                const void *restrict right, size_t count,
                                                uint64_t *restrict out, size_t left_step,
                                                size_t right_step) {
    if (through_doubles(modulo, left, right, count, out, left_step, right_step)) return false;
    bool doubt = false;
    for (size_t i = 0; i < count; i++) {
        int64_t a = ((const int64_t *)left)[i * left_step];
        int64_t b = ((const int64_t *)right)[i * right_step];
        bool could_trap = b == 0 || b == -1;
        int64_t safe = could_trap ? 1 : b;
        uint64_t result = (uint64_t)(modulo ? a % safe : a / safe);
        out[i] = could_trap ? -result : result;
        doubt |= could_trap;
    }
    return doubt;
}

static inline ALWAYS_INLINE bool by_column(Storage storage, bool modulo, Operand a, Operand b,
                                           size_t count, void *out) {
    if (storage == STORAGE_I64)
        return WITH_CONSTANT_STEPS(a, b, wide_by_column, modulo, a.values, b.values, count, out);
    return WITH_CONSTANT_STEPS(a, b, narrow_by_column, storage, modulo, a.values, b.values, count,
                               out);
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
