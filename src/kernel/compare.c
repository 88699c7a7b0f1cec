#include "kernel/compare.h"

#include "kernel/lanes.h"
#include "kernel/specialize.h"

#define AS(Item, pointer) (*(const Item *)(pointer))

// These use & and | so that the loops have no branches and vectorise. x != x tests for NaN.
#define FLOAT_EQUAL(a, b) (((a) == (b)) | (((a) != (a)) & ((b) != (b))))
#define FLOAT_LESS(a, b) (((a) < (b)) | (((a) == (a)) & ((b) != (b))))

static inline ALWAYS_INLINE bool is_equal(Storage storage, const void *a, const void *b) {
    switch (storage) {
    case STORAGE_F32: return FLOAT_EQUAL(AS(float, a), AS(float, b));
    case STORAGE_F64: return FLOAT_EQUAL(AS(double, a), AS(double, b));
    case STORAGE_STRING: return string_equal(a, b);
    case STORAGE_INTERVAL: return interval_span(AS(Interval, a)) == interval_span(AS(Interval, b));
    default: return storage_load_integer(storage, a, 0) == storage_load_integer(storage, b, 0);
    }
}

static inline ALWAYS_INLINE bool is_less(Storage storage, const void *a, const void *b) {
    switch (storage) {
    case STORAGE_F32: return FLOAT_LESS(AS(float, a), AS(float, b));
    case STORAGE_F64: return FLOAT_LESS(AS(double, a), AS(double, b));
    case STORAGE_STRING: return string_compare(a, b) < 0;
    case STORAGE_INTERVAL: return interval_span(AS(Interval, a)) < interval_span(AS(Interval, b));
    default: return storage_load_integer(storage, a, 0) < storage_load_integer(storage, b, 0);
    }
}

#ifdef __AVX2__
static inline ALWAYS_INLINE __m256i load_lanes(size_t width, const uint8_t *values, size_t row,
                                               size_t step) {
    if (step) return _mm256_loadu_si256((const __m256i *)(values + row * width));
    return width == 4 ? _mm256_set1_epi32(AS(int32_t, values))
                      : _mm256_set1_epi64x(AS(int64_t, values));
}

static inline ALWAYS_INLINE __m256i compare_lanes(Storage storage, bool less, __m256i a,
                                                  __m256i b) {
    if (storage == STORAGE_I32) return less ? _mm256_cmpgt_epi32(b, a) : _mm256_cmpeq_epi32(a, b);
    if (storage == STORAGE_I64) return less ? _mm256_cmpgt_epi64(b, a) : _mm256_cmpeq_epi64(a, b);
    __m256d x = _mm256_castsi256_pd(a);
    __m256d y = _mm256_castsi256_pd(b);
    return less ? FLOAT_LESS(x, y) : FLOAT_EQUAL(x, y);
}

// Returns how many rows it did.
static inline ALWAYS_INLINE size_t compare_in_lanes(Storage storage, bool less, uint8_t flip,
                                                    const uint8_t *restrict left,
                                                    const uint8_t *restrict right, size_t count,
                                                    uint8_t *restrict out, size_t left_step,
                                                    size_t right_step) {
    if (storage != STORAGE_I32 && storage != STORAGE_I64 && storage != STORAGE_F64) return 0;
    size_t width = storage_width(storage);
    size_t end = count / LANES_PER_STORE * LANES_PER_STORE;
    for (size_t i = 0; i < end; i += LANES_PER_STORE) {
        __m256i lanes[8];
#pragma GCC unroll 8
        for (size_t part = 0; part < width; part++) {
            size_t row = i + part * (LANES_PER_STORE / width);
            lanes[part] = compare_lanes(storage, less, load_lanes(width, left, row, left_step),
                                        load_lanes(width, right, row, right_step));
        }
        if (width == 4)
            lanes_store_32(lanes, flip, out + i);
        else
            lanes_store_64(lanes, flip, out + i);
    }
    return end;
}
#endif

static inline ALWAYS_INLINE void compare_loop(Storage storage, bool less, uint8_t flip,
                                              const uint8_t *restrict left,
                                              const uint8_t *restrict right, size_t count,
                                              uint8_t *restrict out, size_t left_step,
                                              size_t right_step) {
    size_t width = storage_width(storage);
    size_t i = 0;
#ifdef __AVX2__
    i = compare_in_lanes(storage, less, flip, left, right, count, out, left_step, right_step);
#endif
    for (; i < count; i++) {
        const void *a = left + i * left_step * width;
        const void *b = right + i * right_step * width;
        out[i] = (uint8_t)(less ? is_less(storage, a, b) : is_equal(storage, a, b)) ^ flip;
    }
}

static inline ALWAYS_INLINE void compare_as(Storage storage, bool less, uint8_t flip, Operand left,
                                            Operand right, size_t count, uint8_t *out) {
    if (less)
        WITH_CONSTANT_STEPS(left, right, compare_loop, storage, true, flip, left.values,
                            right.values, count, out);
    else if (right.is_constant)
        compare_loop(storage, false, flip, left.values, right.values, count, out, 1, 0);
    else
        compare_loop(storage, false, flip, left.values, right.values, count, out, 1, 1);
}

// Short text is wholly in its two words, so no row needs a branch or a pointer.
static void equal_to_inline_string(const String *restrict strings, String constant, uint8_t flip,
                                   size_t count, uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++) {
        uint64_t difference =
            (strings[i].words[0] ^ constant.words[0]) | (strings[i].words[1] ^ constant.words[1]);
        out[i] = (uint8_t)(difference == 0) ^ flip;
    }
}

// Swapping the operands and inverting the answer reduce every operator to = or <.
static void compare(Storage storage, CompareOp op, Operand left, Operand right, size_t count,
                    uint8_t *out) {
    bool less = op >= COMPARE_LESS && op <= COMPARE_GREATER_EQUAL;
    bool flip = op == COMPARE_NOT_EQUAL || op == COMPARE_DISTINCT || op == COMPARE_LESS_EQUAL ||
                op == COMPARE_GREATER_EQUAL;
    bool swap = less ? op == COMPARE_GREATER || op == COMPARE_LESS_EQUAL : left.is_constant;
    Operand a = swap ? right : left;
    Operand b = swap ? left : right;
    if (storage == STORAGE_STRING && !less && b.is_constant && string_is_inline(b.values)) {
        equal_to_inline_string(a.values, AS(String, b.values), flip, count, out);
        return;
    }
    WITH_FLAT_STORAGE(storage, compare_as, less, flip, a, b, count, out)
}

// Values below the range wrap around to lie above it, so one unsigned comparison tests both ends.
static inline ALWAYS_INLINE void range_loop(size_t width, const void *restrict values, uint64_t low,
                                            uint64_t span, size_t count, uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++) {
        switch (width) {
        case 1: out[i] = (uint8_t)(((const uint8_t *)values)[i] - low) <= (uint8_t)span; break;
        case 2: out[i] = (uint16_t)(((const uint16_t *)values)[i] - low) <= (uint16_t)span; break;
        case 4: out[i] = ((const uint32_t *)values)[i] - (uint32_t)low <= (uint32_t)span; break;
        default: out[i] = ((const uint64_t *)values)[i] - low <= span; break;
        }
    }
}

static void in_range(Storage storage, const void *values, Int128 low, Int128 high, size_t count,
                     uint8_t *out) {
    if (low > high) {
        memset(out, 0, count);
        return;
    }
    uint64_t span = (uint64_t)(high - low);
    switch (storage_width(storage)) {
    case 1: range_loop(1, values, (uint64_t)low, span, count, out); break;
    case 2: range_loop(2, values, (uint64_t)low, span, count, out); break;
    case 4: range_loop(4, values, (uint64_t)low, span, count, out); break;
    default: range_loop(8, values, (uint64_t)low, span, count, out); break;
    }
}

static inline uint64_t hash_float(double number) {
    if (number != number) return 0;
    number += 0.0; // Turns -0 into 0.
    return hash_word(load_u64(&number) ^ hash_process_seed);
}

static inline uint64_t hash_wide(Int128 number) {
    return hash_word((uint64_t)number ^ hash_word((uint64_t)(number >> 64) ^ hash_process_seed));
}

static inline ALWAYS_INLINE uint64_t hash_value(Storage storage, const void *value) {
    switch (storage) {
    case STORAGE_F32: return hash_float(AS(float, value));
    case STORAGE_F64: return hash_float(AS(double, value));
    case STORAGE_STRING: return string_hash(value, hash_process_seed);
    case STORAGE_INTERVAL: return hash_wide(interval_span(AS(Interval, value)));
    case STORAGE_I128: return hash_wide(AS(Int128, value));
    default:
        return hash_word((uint64_t)storage_load_integer(storage, value, 0) ^ hash_process_seed);
    }
}

// The slot that holds `value`, or the empty one where it belongs.
static inline ALWAYS_INLINE uint32_t *find_slot(Storage storage, ValueSet set, const void *value) {
    size_t last = ((size_t)1 << set.slot_bits) - 1;
    size_t slot = hash_value(storage, value) >> (64 - set.slot_bits);
    for (; set.slots[slot]; slot = (slot + 1) & last) {
        size_t offset = (set.slots[slot] - 1) * storage_width(storage);
        if (is_equal(storage, (const uint8_t *)set.values + offset, value)) break;
    }
    return &set.slots[slot];
}

static void fill_set(Storage storage, const ValueSet *set, size_t count) {
    const uint8_t *values = set->values;
    for (size_t i = 0; i < count; i++)
        *find_slot(storage, *set, values + i * storage_width(storage)) = (uint32_t)i + 1;
}

static inline ALWAYS_INLINE void set_loop(Storage storage, const uint8_t *values, ValueSet set,
                                          size_t count, uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++)
        out[i] = *find_slot(storage, set, values + i * storage_width(storage)) != 0;
}

static void in_set(Storage storage, const void *values, const ValueSet *set, size_t count,
                   uint8_t *out) {
    WITH_FLAT_STORAGE(storage, set_loop, values, *set, count, out)
}

const CompareKernels PER_CPU(compare_kernels) = {
    .compare = compare, .in_range = in_range, .fill_set = fill_set, .in_set = in_set};
