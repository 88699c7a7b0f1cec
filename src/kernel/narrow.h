// Stores integers in fewer bytes than their type has, as offsets from a base, and reads them back.
// Also finds the bounds that the base comes from, and writes out an arithmetic series.
#pragma once

#include "kernel/kernel.h"
#include "kernel/storage.h"

// Item i is `base` plus an unsigned number of `width` bytes. Sums wrap, so signs need no care.
typedef struct NarrowArray {
    const void *data;
    size_t width;
    Int128 base;
} NarrowArray;

static inline NarrowArray narrow_skip(NarrowArray array, size_t count) {
    array.data = (const uint8_t *)array.data + count * array.width;
    return array;
}

// The narrow width is 1, 2 or 4, and is less than the full `width`.
typedef struct NarrowKernels {
    void (*pack)(const void *values, size_t width, size_t count, Int128 base, size_t narrow_width,
                 void *out);
    void (*unpack)(const NarrowArray *array, size_t count, size_t width, void *out);
    // Unpacks the items that `index` names.
    void (*unpack_some)(const NarrowArray *array, const uint32_t *index, size_t count, size_t width,
                        void *out);

    // Of at least one integer or float. If there is a NaN, one of the results is a NaN.
    void (*min_max)(Storage storage, const void *values, size_t count, void *min, void *max);

    // Writes `first`, `first + step` and so on, 4 or 8 bytes wide.
    void (*series)(int64_t first, int64_t step, size_t count, size_t width, void *out);
} NarrowKernels;

KERNEL_TABLE(NarrowKernels, narrow_kernels)
