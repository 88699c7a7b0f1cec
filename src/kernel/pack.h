// Packs integers into bit fields of 64-bit words, and moves words between columns and rows.
#pragma once

#include "kernel/kernel.h"
#include "kernel/storage.h"

// Holds (value - base) >> dropped_bits, in `width` bits from bit `shift` of a word.
typedef struct BitField {
    Int128 base;
    uint8_t dropped_bits; // 64 for the high half of a 128-bit value, otherwise 0.
    uint8_t shift, width;
} BitField;

static inline uint64_t bit_field_mask(const BitField *field) {
    return field->width == 64 ? UINT64_MAX : ((uint64_t)1 << field->width) - 1;
}

typedef struct PackKernels {
    // words[i] ^= the field of values[i].
    void (*pack)(Storage storage, const void *values, size_t count, const BitField *field,
                 uint64_t *words);
    // The inverse, from every `stride`th word. A high half adds to what the low half has written.
    void (*unpack)(Storage storage, const uint64_t *words, size_t stride, size_t count,
                   const BitField *field, void *values);
    // Floats as unsigned integers of the same width that order as float_compare does.
    void (*order_floats)(Storage storage, const void *values, size_t count, void *out);
    // Copies items of `item_words` words. The strides are in words.
    void (*copy_strided)(const uint64_t *from, size_t from_stride, size_t item_words, size_t count,
                         uint64_t *to, size_t to_stride);
    // Copies scattered rows to adjacent ones.
    void (*gather_rows)(const uint64_t *const *rows, size_t row_words, size_t count, uint64_t *out);
    // The same for the rows that `index` names among some that lie `stride` words apart.
    void (*take_rows)(const uint64_t *rows, size_t stride, size_t row_words, const uint32_t *index,
                      size_t count, bool prefetch, uint64_t *out);
} PackKernels;

KERNEL_TABLE(PackKernels, pack_kernels)
