#include "kernel/mask.h"

#include "kernel/bit_words.h"

#define EACH_BYTE 0x0101010101010101ULL

enum { BLOCK_ROWS = 64 };

// The count is 16 bits wide so that the loops stay in narrow lanes. A batch fits.
static size_t both(const uint8_t *a, bool invert, const uint8_t *b, size_t count, uint8_t *out) {
    assert(count <= UINT16_MAX);
    uint8_t flip = invert;
    uint16_t set = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t value = (a[i] ^ flip) & b[i];
        out[i] = value;
        set += value;
    }
    return set;
}

static size_t copy(const uint8_t *a, bool invert, size_t count, uint8_t *out) {
    assert(count <= UINT16_MAX);
    uint8_t flip = invert;
    uint16_t set = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t value = a[i] ^ flip;
        out[i] = value;
        set += value;
    }
    return set;
}

static void either(const uint8_t *a, const uint8_t *b, size_t count, uint8_t *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = a[i] | b[i];
}

static void from_bits(const uint64_t *bits, bool invert, size_t count, uint8_t *out) {
    const uint8_t *bytes = (const uint8_t *)bits;
    uint64_t flip = invert ? EACH_BYTE : 0;
    for (size_t i = 0; i < divide_up(count, 8); i++) {
        // Byte n keeps bit n, and the addition carries that bit to the top of the byte.
        uint64_t spread = (bytes[i] * EACH_BYTE) & 0x8040201008040201ULL;
        uint64_t word = (((spread + 0x7F * EACH_BYTE) >> 7) & EACH_BYTE) ^ flip;
        memcpy(out + i * 8, &word, sizeof word);
    }
}

static void to_bits(const uint8_t *mask, bool invert, size_t count, uint64_t *out) {
    uint64_t flip = -(uint64_t)invert;
    for (; count >= BLOCK_ROWS; count -= BLOCK_ROWS, mask += BLOCK_ROWS)
        *out++ = pack_flags(mask) ^ flip;
    if (count == 0) return;
    uint8_t last[BLOCK_ROWS] = {0};
    memcpy(last, mask, count);
    *out = (pack_flags(last) ^ flip) & (UINT64_MAX >> (BLOCK_ROWS - count));
}

// Every row is written and only those that pass advance the output, so there is no branch to miss.
static inline ALWAYS_INLINE uint32_t *select_range(const uint8_t *mask, bool invert, size_t row,
                                                   size_t end, uint32_t *out) {
#ifdef __AVX2__
    uint64_t flip = invert ? EACH_BYTE : 0;
    __m256i first = _mm256_set1_epi32((int32_t)row);
    for (size_t words = (end - row) / 8; words > 0; words--, row += 8) {
        uint64_t word = load_u64(mask + row) ^ flip;
        uint64_t offsets = _pext_u64(0x0706050403020100ULL, word * 0xFF);
        __m256i rows = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)offsets));
        _mm256_storeu_si256((__m256i *)out, _mm256_add_epi32(rows, first));
        first = _mm256_add_epi32(first, _mm256_set1_epi32(8));
        out += __builtin_popcountll(word);
    }
#endif
    for (; row < end; row++) {
        *out = (uint32_t)row;
        out += mask[row] ^ invert;
    }
    return out;
}

static inline ALWAYS_INLINE uint32_t *select_block(const uint8_t *mask, bool invert, size_t row,
                                                   uint32_t *out) {
    uint64_t bits = pack_flags(mask + row) ^ -(uint64_t)invert;
    if (LIKELY(bits == 0)) return out;
    if ((bits & (bits - 1)) == 0) {
        *out = (uint32_t)row + (uint32_t)__builtin_ctzll(bits);
        return out + 1;
    }
#ifdef __AVX2__
    return select_range(mask, invert, row, row + BLOCK_ROWS, out);
#else
    return out + list_word(bits, (uint32_t)row, out);
#endif
}

// A selective filter leaves most blocks empty, and they are skipped.
static size_t select_rows(const uint8_t *mask, bool invert, size_t count, uint32_t *out) {
    uint32_t *next = out;
    size_t row = 0;
    for (; row + BLOCK_ROWS <= count; row += BLOCK_ROWS)
        next = select_block(mask, invert, row, next);
    return (size_t)(select_range(mask, invert, row, count, next) - out);
}

const MaskKernels PER_CPU(mask_kernels) = {.both = both,
                                           .copy = copy,
                                           .either = either,
                                           .from_bits = from_bits,
                                           .select = select_rows,
                                           .to_bits = to_bits};
