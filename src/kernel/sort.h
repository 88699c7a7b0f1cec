// Sorts entries by a 64-bit digit.
#pragma once

#include "kernel/kernel.h"

typedef struct SortEntry {
    uint64_t digit;
    const uint64_t *row;
} SortEntry;

typedef struct SortKernels {
    // Stable. `spare` has room for as many entries, and `count` is below 2^32.
    void (*sort)(SortEntry *entries, SortEntry *spare, size_t count);
    // Copies the entries' rows next to each other.
    void (*gather)(const SortEntry *entries, size_t row_words, size_t count, uint64_t *out);
} SortKernels;

KERNEL_TABLE(SortKernels, sort_kernels)
