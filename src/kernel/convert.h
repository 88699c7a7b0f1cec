// Converts arrays of numbers from one storage to another. A function that returns bool says
// whether every value converted; if not, the caller finds out which did not.
#pragma once

#include "kernel/kernel.h"
#include "kernel/storage.h"

typedef struct ConvertKernels {
    // Whether all the integers lie from `min` to `max`, which the storage can hold.
    bool (*all_between)(Storage storage, const void *values, size_t count, Int128 min, Int128 max);
    // Extends integers, or keeps their low bits.
    void (*resize)(Storage from, const void *values, size_t count, Storage to, void *out);
    // Integers of up to 64 bits, each rounded to a float and then divided.
    void (*integers_to_floats)(Storage from, const void *values, size_t count, double divisor,
                               Storage to, void *out);
    // Halves round to even. Only magnitudes below 2^51 convert.
    bool (*floats_to_integers)(Storage from, const void *values, size_t count, int64_t *out);
    void (*widen_floats)(const float *values, size_t count, double *out);
    // A value does not convert if it turns into infinity or zero.
    bool (*narrow_floats)(const double *values, size_t count, float *out);
} ConvertKernels;

KERNEL_TABLE(ConvertKernels, convert_kernels)
