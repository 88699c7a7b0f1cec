#include "kernel/pack.h"

#include "kernel/specialize.h"

enum { ROWS_AHEAD = 24 }; // How far gathering prefetches.

static inline ALWAYS_INLINE void pack_loop(Storage storage, const void *restrict values,
                                           size_t count, const BitField *field,
                                           uint64_t *restrict words) {
    uint64_t base = (uint64_t)field->base;
    uint64_t mask = bit_field_mask(field);
    uint64_t shift = field->shift;
    for (size_t i = 0; i < count; i++)
        words[i] ^= (((uint64_t)storage_load_integer(storage, values, i) - base) & mask) << shift;
}

static void pack(Storage storage, const void *values, size_t count, const BitField *field,
                 uint64_t *words) {
    if (field->dropped_bits == 0) {
        WITH_INTEGER_STORAGE(storage, pack_loop, values, count, field, words)
        return;
    }
    for (size_t i = 0; i < count; i++) {
        UInt128 offset = ((const UInt128 *)values)[i] - (UInt128)field->base;
        words[i] ^= ((uint64_t)(offset >> 64) & bit_field_mask(field)) << field->shift;
    }
}

static inline ALWAYS_INLINE void unpack_loop(Storage storage, const uint64_t *restrict words,
                                             size_t stride, size_t count, const BitField *field,
                                             void *restrict values) {
    UInt128 base = (UInt128)field->base;
    uint64_t mask = bit_field_mask(field);
    uint64_t shift = field->shift;
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = (words[i * stride] >> shift) & mask;
        storage_store_integer(storage, values, i, (Int128)(base + offset));
    }
}

static void unpack(Storage storage, const uint64_t *words, size_t stride, size_t count,
                   const BitField *field, void *values) {
    if (field->dropped_bits == 0) {
        WITH_INTEGER_STORAGE(storage, unpack_loop, words, stride, count, field, values)
        return;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t high = (words[i * stride] >> field->shift) & bit_field_mask(field);
        ((UInt128 *)values)[i] += (UInt128)high << 64;
    }
}

// Adding zero turns -0 into 0. A negative float has all its bits flipped, a positive one its sign.
static void order_floats(Storage storage, const void *values, size_t count, void *out) {
    for (size_t i = 0; storage == STORAGE_F32 && i < count; i++) {
        float value = ((const float *)values)[i] + 0.0F;
        uint32_t bits = load_u32(&value);
        bits ^= (uint32_t)((int32_t)bits >> 31) | (uint32_t)INT32_MIN;
        ((uint32_t *)out)[i] = value != value ? UINT32_MAX : bits;
    }
    for (size_t i = 0; storage == STORAGE_F64 && i < count; i++) {
        double value = ((const double *)values)[i] + 0.0;
        uint64_t bits = load_u64(&value);
        bits ^= (uint64_t)((int64_t)bits >> 63) | (uint64_t)INT64_MIN;
        ((uint64_t *)out)[i] = value != value ? UINT64_MAX : bits;
    }
}

static inline ALWAYS_INLINE void copy_strided_loop(size_t item_words, const uint64_t *from,
                                                   size_t from_stride, size_t count, uint64_t *to,
                                                   size_t to_stride) {
    for (size_t i = 0; i < count; i++)
        copy_words(to + i * to_stride, from + i * from_stride, item_words);
}

static void copy_strided(const uint64_t *from, size_t from_stride, size_t item_words, size_t count,
                         uint64_t *to, size_t to_stride) {
    WITH_SMALL_COUNT(item_words, copy_strided_loop, from, from_stride, count, to, to_stride)
}

static inline ALWAYS_INLINE void gather_rows_loop(size_t row_words, const uint64_t *const *rows,
                                                  size_t count, uint64_t *out) {
    for (size_t i = 0; i < count; i++) {
        const uint64_t *later = rows[MIN(i + ROWS_AHEAD, count - 1)];
        __builtin_prefetch(later);
        if (row_words > 1) __builtin_prefetch(later + row_words - 1);
        copy_words(out + i * row_words, rows[i], row_words);
    }
}

static void gather_rows(const uint64_t *const *rows, size_t row_words, size_t count,
                        uint64_t *out) {
    WITH_SMALL_COUNT(row_words, gather_rows_loop, rows, count, out)
}

static inline ALWAYS_INLINE void take_rows_loop(size_t row_words, const uint64_t *rows,
                                                size_t stride, const uint32_t *index, size_t count,
                                                size_t prefetch_end, uint64_t *out) {
    size_t i = 0;
    for (; i + ROWS_AHEAD < prefetch_end; i++) {
        const uint64_t *later = rows + index[i + ROWS_AHEAD] * stride;
        __builtin_prefetch(later);
        if (row_words > 1) __builtin_prefetch(later + row_words - 1);
        copy_words(out + i * row_words, rows + index[i] * stride, row_words);
    }
    for (; i < count; i++)
        copy_words(out + i * row_words, rows + index[i] * stride, row_words);
}

static void take_rows(const uint64_t *rows, size_t stride, size_t row_words, const uint32_t *index,
                      size_t count, bool prefetch, uint64_t *out) {
    size_t prefetch_end = prefetch ? count : 0;
    WITH_SMALL_COUNT(row_words, take_rows_loop, rows, stride, index, count, prefetch_end, out)
}

const PackKernels PER_CPU(pack_kernels) = {.pack = pack,
                                           .unpack = unpack,
                                           .order_floats = order_floats,
                                           .copy_strided = copy_strided,
                                           .gather_rows = gather_rows,
                                           .take_rows = take_rows};
