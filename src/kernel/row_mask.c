#include "kernel/row_mask.h"

#include "kernel/bit_words.h"

static inline ALWAYS_INLINE bool differs_from_next(size_t width, const void *values, size_t at) {
    const uint64_t *words = values;
    switch (width) {
    case 1: return ((const uint8_t *)values)[at] != ((const uint8_t *)values)[at + 1];
    case 2: return ((const uint16_t *)values)[at] != ((const uint16_t *)values)[at + 1];
    case 4: return ((const uint32_t *)values)[at] != ((const uint32_t *)values)[at + 1];
    case 8: return words[at] != words[at + 1];
    default: return (words[2 * at] ^ words[2 * at + 2]) | (words[2 * at + 1] ^ words[2 * at + 3]);
    }
}

static inline ALWAYS_INLINE uint64_t test_changes(size_t width, const void *values, size_t first,
                                                  size_t count) {
    uint8_t flags[64] = {0};
    for (size_t i = 0; i < count; i++)
        flags[i] = differs_from_next(width, values, first + i);
    return pack_flags(flags);
}

static inline ALWAYS_INLINE void run_ends_loop(size_t width, const void *values, size_t count,
                                               uint64_t *mask) {
    size_t last = count - 1;
    for (size_t word = 0; word < last / 64; word++)
        mask[word] = test_changes(width, values, word * 64, 64);
    mask[last / 64] = test_changes(width, values, last / 64 * 64, last % 64);
    mask[last / 64] |= (uint64_t)1 << (last % 64);
}

static void mark_run_ends(const void *values, size_t width, size_t count, uint64_t *mask) {
    switch (width) {
    case 1: run_ends_loop(1, values, count, mask); break;
    case 2: run_ends_loop(2, values, count, mask); break;
    case 4: run_ends_loop(4, values, count, mask); break;
    case 8: run_ends_loop(8, values, count, mask); break;
    default: run_ends_loop(16, values, count, mask); break;
    }
}

static inline ALWAYS_INLINE bool is_within(size_t width, const void *values, size_t at,
                                           WrappedRange range) {
    switch (width) {
    case 1:
        return (uint8_t)(((const uint8_t *)values)[at] - (uint8_t)range.low) <=
               (uint8_t)range.extent;
    case 2:
        return (uint16_t)(((const uint16_t *)values)[at] - (uint16_t)range.low) <=
               (uint16_t)range.extent;
    case 4: return ((const uint32_t *)values)[at] - (uint32_t)range.low <= (uint32_t)range.extent;
    default: return ((const uint64_t *)values)[at] - range.low <= range.extent;
    }
}

static inline ALWAYS_INLINE uint64_t test_range(size_t width, const void *values, size_t first,
                                                size_t count, WrappedRange range) {
    uint8_t flags[64] = {0};
    for (size_t i = 0; i < count; i++)
        flags[i] = is_within(width, values, first + i, range);
    return pack_flags(flags) ^ -(uint64_t)range.outside;
}

static inline ALWAYS_INLINE void keep_range_loop(size_t width, const void *values, size_t count,
                                                 WrappedRange range, uint64_t *restrict mask) {
    for (size_t word = 0; word < count / 64; word++)
        mask[word] &= test_range(width, values, word * 64, 64, range);
    if (count % 64)
        mask[count / 64] &= test_range(width, values, count / 64 * 64, count % 64, range);
}

static void keep_range(const void *values, size_t width, size_t count, WrappedRange range,
                       uint64_t *mask) {
    switch (width) {
    case 1: keep_range_loop(1, values, count, range, mask); break;
    case 2: keep_range_loop(2, values, count, range, mask); break;
    case 4: keep_range_loop(4, values, count, range, mask); break;
    default: keep_range_loop(8, values, count, range, mask); break;
    }
}

// A small dictionary's bits are held in registers, where a shuffle finds each code's word.
#if defined(__AVX512F__)
enum { MAX_HELD_CODES = 4096 };

static inline uint64_t test_held_codes(const uint32_t *passing, const uint32_t *codes) {
    const __m512i *held = (const __m512i *)passing;
    uint64_t word = 0;
    for (size_t i = 0; i < 64; i += 16) {
        __m512i lanes = _mm512_loadu_si512(codes + i), places = _mm512_srli_epi32(lanes, 5);
        __m512i quarters[4];
        for (size_t j = 0; j < 4; j++)
            quarters[j] = _mm512_permutex2var_epi32(held[2 * j], places, held[2 * j + 1]);
        __mmask16 is_odd = _mm512_test_epi32_mask(lanes, _mm512_set1_epi32(MAX_HELD_CODES / 4));
        __mmask16 is_high = _mm512_test_epi32_mask(lanes, _mm512_set1_epi32(MAX_HELD_CODES / 2));
        __m512i words = _mm512_mask_blend_epi32(
            is_high, _mm512_mask_blend_epi32(is_odd, quarters[0], quarters[1]),
            _mm512_mask_blend_epi32(is_odd, quarters[2], quarters[3]));
        __m512i bits = _mm512_rolv_epi32(_mm512_set1_epi32(1), lanes);
        word |= (uint64_t)_mm512_test_epi32_mask(words, bits) << i;
    }
    return word;
}
#elif defined(__AVX2__)
enum { MAX_HELD_CODES = 256 };

static inline uint64_t test_held_codes(const uint32_t *passing, const uint32_t *codes) {
    __m256i held = _mm256_load_si256((const __m256i *)passing);
    uint64_t word = 0;
    for (size_t i = 0; i < 64; i += 8) {
        __m256i lanes = _mm256_loadu_si256((const __m256i *)(codes + i));
        __m256i words = _mm256_permutevar8x32_epi32(held, _mm256_srli_epi32(lanes, 5));
        __m256i signs = _mm256_sllv_epi32(words, _mm256_andnot_si256(lanes, _mm256_set1_epi32(31)));
        word |= (uint64_t)_mm256_movemask_ps(_mm256_castsi256_ps(signs)) << i;
    }
    return word;
}
#endif

static void keep_codes(const uint64_t *passing, size_t code_count, const uint32_t *codes,
                       size_t count, uint64_t *mask) {
    size_t word = 0;
#ifdef __AVX2__
    if (code_count <= MAX_HELD_CODES) {
        _Alignas(CACHE_LINE_BYTES) uint32_t held[MAX_HELD_CODES / 32] = {0};
        memcpy(held, passing, divide_up(code_count, 8));
        for (; word < count / 64; word++)
            mask[word] &= test_held_codes(held, codes + word * 64);
    }
#else
    UNUSED(code_count);
#endif
    for (; word < count / 64; word++)
        if (mask[word]) mask[word] &= pick_bits(passing, codes + word * 64, 64);
    if (count % 64) mask[word] &= pick_bits(passing, codes + word * 64, count % 64);
}

static size_t count_bits(const uint64_t *mask, size_t words) {
    size_t count = 0;
    for (size_t word = 0; word < words; word++)
        count += (size_t)__builtin_popcountll(mask[word]);
    return count;
}

static size_t list(const uint64_t *mask, size_t words, uint32_t *out) {
    size_t count = 0;
    for (size_t word = 0; word < words; word++)
        if (mask[word] != 0) count += list_word(mask[word], (uint32_t)(word * 64), out + count);
    return count;
}

const RowMaskKernels PER_CPU(row_mask_kernels) = {.mark_run_ends = mark_run_ends,
                                                  .keep_range = keep_range,
                                                  .keep_codes = keep_codes,
                                                  .count = count_bits,
                                                  .list = list};
