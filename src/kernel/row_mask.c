#include "kernel/row_mask.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

// Tests write a byte of 0 or 1 for each value, which vectorises, and this packs 64 of them.
static inline ALWAYS_INLINE uint64_t pack_flags(const uint8_t *flags) {
    uint64_t word = 0;
#ifdef __AVX2__
    for (size_t i = 0; i < 64; i += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(flags + i));
        word |= (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_slli_epi16(bytes, 7)) << i;
    }
#else
    // The product collects the low bit of each byte in its top byte.
    for (size_t i = 0; i < 64; i += 8)
        word |= (load_u64(flags + i) * 0x0102040810204080ULL >> 56) << i;
#endif
    return word;
}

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

static size_t count_bits(const uint64_t *mask, size_t words) {
    size_t count = 0;
    for (size_t word = 0; word < words; word++)
        count += (size_t)__builtin_popcountll(mask[word]);
    return count;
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

static size_t list(const uint64_t *mask, size_t words, uint32_t *out) {
    size_t count = 0;
    for (size_t word = 0; word < words; word++) {
        if (mask[word] == 0) continue;
        size_t bits = (size_t)__builtin_popcountll(mask[word]);
        if (bits <= SPARSE_BITS)
            list_sparse(mask[word], (uint32_t)(word * 64), out + count);
        else
            list_dense(mask[word], (uint32_t)(word * 64), out + count);
        count += bits;
    }
    return count;
}

const RowMaskKernels PER_CPU(row_mask_kernels) = {
    .mark_run_ends = mark_run_ends, .keep_range = keep_range, .count = count_bits, .list = list};
