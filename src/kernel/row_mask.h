// Tests values 64 at a time, giving a mask with a bit for each, and lists a mask's bits. Arrays of
// values need no slack. Bits beyond `count` in a mask's last word are zero.
#pragma once

#include "kernel/kernel.h"

// The unsigned numbers from `low` to `low + extent`, wrapping at their width; or all the others.
typedef struct WrappedRange {
    uint64_t low, extent;
    bool outside;
} WrappedRange;

typedef struct RowMaskKernels {
    // Sets the bit of the last value and of each whose bytes differ from the next one's.
    void (*mark_run_ends)(const void *values, size_t width, size_t count, uint64_t *mask);
    // Clears the bits of the values, up to 8 bytes wide, that are not in the range.
    void (*keep_range)(const void *values, size_t width, size_t count, WrappedRange range,
                       uint64_t *mask);
    // Clears the bits of the rows whose codes' bits in `passing` are clear.
    void (*keep_codes)(const uint64_t *passing, size_t code_count, const uint32_t *codes,
                       size_t count, uint64_t *mask);
    size_t (*count)(const uint64_t *mask, size_t words);
    // Writes the positions of the set bits and returns their number. `out` has buffer slack.
    size_t (*list)(const uint64_t *mask, size_t words, uint32_t *out);
} RowMaskKernels;

KERNEL_TABLE(RowMaskKernels, row_mask_kernels)
