// Turns the layouts that files use for fixed-width values into plain arrays. Inputs and outputs
// have buffer slack, and packed bits start at the lowest bit of each byte.
#pragma once

#include "kernel/kernel.h"

typedef struct DecodeKernels {
    // The numbers from `first` on, of `bits` bits each.
    void (*unpack_u32)(const uint8_t *packed, unsigned bits, size_t first, size_t count,
                       uint32_t *out);
    void (*unpack_u64)(const uint8_t *packed, unsigned bits, size_t first, size_t count,
                       uint64_t *out);
    void (*unpack_booleans)(const uint8_t *packed, size_t first, size_t count, uint8_t *out);

    // Byte b of value i is streams[b * stride + i].
    void (*join_streams)(const uint8_t *streams, size_t stride, size_t width, size_t count,
                         uint8_t *out);

    // Moves the `present` values at the start of `values` to those of its `count` places whose
    // bits, from `first_bit` on, are set. The other places get `filler`. The width is a power of
    // two up to 16.
    void (*spread)(void *values, size_t width, size_t present, size_t count, const uint64_t *bits,
                   size_t first_bit, const void *filler);

    // Gives each place whose bit is clear the value before it, or else the first that there is.
    void (*cover_gaps)(void *values, size_t width, size_t count, const uint64_t *bits);

    bool (*all_between_i32)(const int32_t *values, size_t count, int32_t low, int32_t high);
    bool (*all_between_i64)(const int64_t *values, size_t count, int64_t low, int64_t high);

    // Truncates or sign-extends to 1, 2 or 8 bytes.
    void (*resize_i32)(const int32_t *values, size_t count, size_t width, void *out);
} DecodeKernels;

KERNEL_TABLE(DecodeKernels, decode_kernels)
