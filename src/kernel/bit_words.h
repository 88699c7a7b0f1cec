// Makes words with a bit for each of 64 rows, and lists their bits. For files that are compiled for
// each CPU level.
#pragma once

#include "base/base.h"

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>

// NEON cannot take a bit from each byte. So each byte, which is all ones or zero, keeps the bit
// that it stands for, and neighbours are added up. A byte of the result stands for two.
static inline ALWAYS_INLINE uint8x16_t neon_pair_bits(uint8x16_t low, uint8x16_t high) {
    uint8x16_t own_bit = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    return vpaddq_u8(low & own_bit, high & own_bit);
}

static inline ALWAYS_INLINE uint64_t neon_pack_pairs(uint8x16_t low, uint8x16_t high) {
    uint8x16_t fours = vpaddq_u8(low, high);
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)), 0);
}

// A bit for each of 32 bytes that are all ones or zero.
static inline ALWAYS_INLINE uint32_t neon_pack_32(uint8x16_t low, uint8x16_t high) {
    uint8x16_t pairs = neon_pair_bits(low, high);
    return (uint32_t)neon_pack_pairs(pairs, pairs);
}

// The same for 64.
static inline ALWAYS_INLINE uint64_t neon_pack_64(const uint8x16_t *parts) {
    return neon_pack_pairs(neon_pair_bits(parts[0], parts[1]), neon_pair_bits(parts[2], parts[3]));
}
#endif

// Tests write a byte of 0 or 1 for each value, which vectorises, and this packs 64 of them.
static inline ALWAYS_INLINE uint64_t pack_flags(const uint8_t *flags) {
    uint64_t word = 0;
#if defined(__AVX2__)
    for (size_t i = 0; i < 64; i += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(flags + i));
        word |= (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_slli_epi16(bytes, 7)) << i;
    }
#elif defined(__ARM_NEON)
    uint8x16_t set[4];
    for (size_t i = 0; i < COUNT_OF(set); i++)
        set[i] = vtstq_u8(vld1q_u8(flags + 16 * i), vdupq_n_u8(1));
    word = neon_pack_64(set);
#else
    // The product collects the low bit of each byte in its top byte.
    for (size_t i = 0; i < 64; i += 8)
        word |= (load_u64(flags + i) * 0x0102040810204080ULL >> 56) << i;
#endif
    return word;
}

// Both ways to list a word write past its last position, so that no branch depends on single bits.
enum { SPARSE_BITS = 8 };

static inline ALWAYS_INLINE void list_sparse(uint64_t word, uint32_t first, uint32_t *out) {
    for (size_t i = 0; i < SPARSE_BITS; i++) {
        out[i] = first + (uint32_t)__builtin_ctzll(word | (uint64_t)1 << 63);
        word &= word - 1;
    }
}

static inline ALWAYS_INLINE void list_dense(uint64_t word, uint32_t first, uint32_t *out) {
    typedef uint32_t Four __attribute__((vector_size(16)));
    static const Four positions[16] = {{0},    {0},       {1},       {0, 1},      {2},    {0, 2},
                                       {1, 2}, {0, 1, 2}, {3},       {0, 3},      {1, 3}, {0, 1, 3},
                                       {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    static const uint8_t counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    Four base = {first, first, first, first};
    for (size_t shift = 0; shift < 64; shift += 4) {
        size_t nibble = word >> shift & 15;
        Four rows = base + positions[nibble];
        memcpy(out, &rows, sizeof rows);
        out += counts[nibble];
        base += 4;
    }
}

// Writes `first` plus the place of each set bit, and returns how many. Up to eight spare ones
// follow, but there are never more than 64 in all.
static inline ALWAYS_INLINE size_t list_word(uint64_t word, uint32_t first, uint32_t *out) {
    size_t bits = (size_t)__builtin_popcountll(word);
    if (bits <= SPARSE_BITS)
        list_sparse(word, first, out);
    else
        list_dense(word, first, out);
    return bits;
}

// The bits at up to 64 places of a bitmap.
static inline ALWAYS_INLINE uint64_t pick_bits(const uint64_t *bitmap, const uint32_t *places,
                                               size_t count) {
    uint8_t flags[64] = {0};
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        flags[i] = (bitmap[places[i] / 64] >> (places[i] % 64)) & 1;
    return pack_flags(flags);
}
