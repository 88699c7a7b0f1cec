// Adds values to aggregate states. Value i goes to the state of groups[i], or to the first state if
// there are no `groups`. No value is NULL, and a state of zeros has seen nothing.
#pragma once

#include "kernel/kernel.h"
#include "kernel/storage.h"

typedef struct States {
    uint64_t *first;
    size_t stride; // In words.
} States;

static inline void *state_at(States states, size_t group) {
    return states.first + group * states.stride;
}

typedef struct IntegerSum {
    Int128 sum;
    uint64_t count;
} IntegerSum;

typedef struct FloatSum {
    double sum;
    uint64_t count;
    uint64_t non_finite_count; // Without any, an infinite sum is an overflow.
} FloatSum;

// The highest rank seen. A value's rank is its bits, made to order as unsigned, xor a flip that
// turns a maximum into a minimum.
typedef struct Extreme {
    uint64_t rank;
    uint64_t seen;
} Extreme;

typedef struct AccumulateKernels {
    void (*count)(States states, const uint32_t *groups, size_t count);
    // Adds run i's length to groups[i], or to state i if there are no `groups`.
    void (*count_runs)(States states, const uint32_t *groups, const uint32_t *run_ends,
                       size_t run_count);
    void (*count_true)(States states, const uint32_t *groups, const uint8_t *values, size_t count);
    void (*merge_counts)(States states, const uint32_t *groups, States from, size_t count);
    // False if a sum overflows.
    bool (*sum_integers)(Storage storage, States states, const uint32_t *groups, const void *values,
                         size_t count);
    // Adds value i once for each row of run i. For integers of up to 64 bits.
    void (*sum_runs)(Storage storage, IntegerSum *state, const void *values,
                     const uint32_t *run_ends, size_t run_count);
    void (*sum_floats)(Storage storage, States states, const uint32_t *groups, const void *values,
                       size_t count);
    // For integers of up to 64 bits.
    void (*extreme)(Storage storage, States states, const uint32_t *groups, const void *values,
                    size_t count, uint64_t flip);
} AccumulateKernels;

KERNEL_TABLE(AccumulateKernels, accumulate_kernels)
