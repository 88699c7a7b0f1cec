#include "kernel/levels.h"

#include "kernel/bit_words.h"

static size_t count_equal(const uint32_t *levels, size_t count, uint32_t level) {
    uint32_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += levels[i] == level;
    return found;
}

static inline ALWAYS_INLINE uint64_t mark_word(const uint32_t *levels, size_t count, uint32_t low,
                                               uint32_t high) {
    uint8_t flags[64] = {0};
    for (size_t i = 0; i < count; i++)
        flags[i] = levels[i] - low <= high - low;
    return pack_flags(flags);
}

static void mark_between(const uint32_t *levels, size_t count, uint32_t low, uint32_t high,
                         uint64_t *out) {
    for (; count >= 64; count -= 64, levels += 64)
        *out++ = mark_word(levels, 64, low, high);
    if (count > 0) *out = mark_word(levels, count, low, high);
}

static inline uint64_t compress_word(uint64_t bits, uint64_t mask) {
#ifdef __BMI2__
    return _pext_u64(bits, mask);
#else
    if (mask == UINT64_MAX) return bits;
    uint64_t kept = 0;
    for (unsigned at = 0; mask; mask &= mask - 1, at++)
        kept |= (bits >> __builtin_ctzll(mask) & 1) << at;
    return kept;
#endif
}

static void compress_bits(const uint64_t *bits, const uint64_t *mask, size_t words, uint64_t *out) {
    uint64_t pending = 0;
    unsigned pending_bits = 0;
    for (size_t i = 0; i < words; i++) {
        uint64_t kept = compress_word(bits[i], mask[i]);
        unsigned total = pending_bits + (unsigned)__builtin_popcountll(mask[i]);
        pending |= kept << pending_bits;
        if (total >= 64) {
            *out++ = pending;
            pending = kept >> 1 >> (63 - pending_bits);
        }
        pending_bits = total % 64;
    }
    *out = pending;
}

static void rank_bits(const uint64_t *members, const uint64_t *starts, size_t words,
                      uint32_t *out) {
    uint32_t before = 0;
    for (size_t i = 0; i < words; i++) {
        for (uint64_t left = starts[i]; left; left &= left - 1)
            *out++ = before + (uint32_t)__builtin_popcountll(members[i] & ~left & (left - 1));
        before += (uint32_t)__builtin_popcountll(members[i]);
    }
    *out = before;
}

const LevelKernels PER_CPU(level_kernels) = {.count_equal = count_equal,
                                             .mark_between = mark_between,
                                             .compress_bits = compress_bits,
                                             .rank_bits = rank_bits};
