// Turns Parquet's repetition and definition levels into bitmaps and offsets. Levels have buffer
// slack, and the bits of a bitmap's last word that lie beyond its count are clear.
#pragma once

#include "kernel/kernel.h"

typedef struct LevelKernels {
    size_t (*count_equal)(const uint32_t *levels, size_t count, uint32_t level);

    // Sets the bit of each level from `low` to `high`.
    void (*mark_between)(const uint32_t *levels, size_t count, uint32_t low, uint32_t high,
                         uint64_t *out);

    // Keeps only the bits that `mask` has, and closes the gaps. `out` has a word to spare.
    void (*compress_bits)(const uint64_t *bits, const uint64_t *mask, size_t words, uint64_t *out);

    // For each bit of `starts`, and then for the end, counts the bits of `members` before it.
    void (*rank_bits)(const uint64_t *members, const uint64_t *starts, size_t words, uint32_t *out);
} LevelKernels;

KERNEL_TABLE(LevelKernels, level_kernels)
