// Bitmaps as arrays of 64-bit words, lowest bit first.
#pragma once

#include "base/base.h"

static inline size_t bitmap_words(size_t bits) {
    return divide_up(bits, 64);
}

static inline bool bitmap_get(const uint64_t *bitmap, size_t bit) {
    return (bitmap[bit / 64] >> (bit % 64)) & 1;
}

static inline void bitmap_set(uint64_t *bitmap, size_t bit) {
    bitmap[bit / 64] |= (uint64_t)1 << (bit % 64);
}

static inline void bitmap_clear(uint64_t *bitmap, size_t bit) {
    bitmap[bit / 64] &= ~((uint64_t)1 << (bit % 64));
}

static inline void bitmap_put(uint64_t *bitmap, size_t bit, bool value) {
    bitmap_clear(bitmap, bit);
    bitmap[bit / 64] |= (uint64_t)value << (bit % 64);
}

// The number of set bits among the first `bits`.
size_t bitmap_count(const uint64_t *bitmap, size_t bits);

// Copies `bits` bits, starting at bit `first` of `source`, to the start of `target`.
void bitmap_copy(const uint64_t *source, size_t first, size_t bits, uint64_t *target);
