// Comparisons of any storage but list and struct, in the order of storage_compare. Each writes a
// mask (see kernel/mask.h) and knows nothing of NULLs.
#pragma once

#include "kernel/compare_op.h"
#include "kernel/kernel.h"
#include "kernel/operand.h"
#include "kernel/storage.h"

// A hash set with linear probing. At least one slot stays empty.
typedef struct ValueSet {
    const void *values;
    uint32_t *slots; // 0 if empty, or else a position in `values` plus one.
    unsigned slot_bits;
} ValueSet;

typedef struct CompareKernels {
    // DISTINCT counts as <>, and NOT DISTINCT as =.
    void (*compare)(Storage storage, CompareOp op, Operand left, Operand right, size_t count,
                    uint8_t *out);
    // Whether low <= value <= high, for integers of up to 64 bits. Unless the range is empty, both
    // ends fit the storage.
    void (*in_range)(Storage storage, const void *values, Int128 low, Int128 high, size_t count,
                     uint8_t *out);
    // Enters the first `count` of the set's values into its slots, which start as zeros.
    void (*fill_set)(Storage storage, const ValueSet *set, size_t count);
    void (*in_set)(Storage storage, const void *values, const ValueSet *set, size_t count,
                   uint8_t *out);
} CompareKernels;

KERNEL_TABLE(CompareKernels, compare_kernels)
