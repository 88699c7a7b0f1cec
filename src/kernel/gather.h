// Moves values of 1, 2, 4, 8 or 16 bytes between arrays.
#pragma once

#include "kernel/kernel.h"

typedef struct GatherKernels {
    // out[i] = values[index[i]]
    void (*gather)(const void *values, size_t width, const uint32_t *index, size_t count,
                   void *out);
    // out[index[i]] = values[i]
    void (*scatter)(const void *values, size_t width, const uint32_t *index, size_t count,
                    void *out);
    void (*gather_bits)(const uint64_t *bits, const uint32_t *index, size_t count, uint64_t *out);
    // out[i] = mask[i] ? if_set[i] : if_clear[i], where the mask holds 0 or 1.
    void (*blend)(const uint8_t *mask, const void *if_set, const void *if_clear, size_t width,
                  size_t count, void *out);
    void (*fill)(const void *value, size_t width, size_t count, void *out);
    // Writes the number of each row's run. Runs are not empty, and `out` has buffer slack.
    void (*number_runs)(const uint32_t *run_ends, size_t run_count, uint32_t *out);
    // Likewise writes each row's value.
    void (*fill_runs)(const void *values, size_t width, const uint32_t *run_ends, size_t run_count,
                      void *out);
} GatherKernels;

KERNEL_TABLE(GatherKernels, gather_kernels)
