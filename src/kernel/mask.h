// Masks: a byte of 0 or 1 for each row, as boolean vectors hold them. An output may be an input.
#pragma once

#include "kernel/kernel.h"

typedef struct MaskKernels {
    // out = (a ^ invert) & b. Returns how many are set.
    size_t (*both)(const uint8_t *a, bool invert, const uint8_t *b, size_t count, uint8_t *out);
    // out = a ^ invert. Returns how many are set.
    size_t (*copy)(const uint8_t *a, bool invert, size_t count, uint8_t *out);
    void (*either)(const uint8_t *a, const uint8_t *b, size_t count, uint8_t *out);
    // These two write whole words, so `out` has buffer slack.
    void (*from_bits)(const uint64_t *bits, bool invert, size_t count, uint8_t *out);
    // Writes the numbers of the rows where mask ^ invert is set, and returns how many there are.
    size_t (*select)(const uint8_t *mask, bool invert, size_t count, uint32_t *out);
    void (*to_bits)(const uint8_t *mask, bool invert, size_t count, uint64_t *out);
} MaskKernels;

KERNEL_TABLE(MaskKernels, mask_kernels)
