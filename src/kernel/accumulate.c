#include "kernel/accumulate.h"

#include <math.h>

#include "kernel/specialize.h"

static void count_rows(States states, const uint32_t *groups, size_t count) {
    if (!groups) {
        *states.first += count;
        return;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        *(uint64_t *)state_at(states, groups[i]) += 1;
}

static void count_runs(States states, const uint32_t *groups, const uint32_t *run_ends,
                       size_t run_count) {
    uint32_t start = 0;
    for (size_t run = 0; run < run_count; run++) {
        uint32_t end = run_ends[run];
        *(uint64_t *)state_at(states, groups ? groups[run] : run) += end - start;
        start = end;
    }
}

static void count_true(States states, const uint32_t *groups, const uint8_t *values, size_t count) {
    if (groups) {
        for (size_t i = 0; i < count; i++)
            *(uint64_t *)state_at(states, groups[i]) += values[i];
        return;
    }
    uint32_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += values[i];
    *states.first += total;
}

static void merge_counts(States states, const uint32_t *groups, States from, size_t count) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        *(uint64_t *)state_at(states, groups[i]) += *(const uint64_t *)state_at(from, i);
}

// The halves of 64-bit values are summed apart, so that neither overflows and the loop vectorises.
static inline ALWAYS_INLINE Int128 sum_batch(Storage storage, const void *values, size_t count) {
    // Flipping the sign bit adds 2^63, which makes a signed value unsigned.
    uint64_t bias = storage == STORAGE_I64 ? (uint64_t)INT64_MIN : 0;
    int64_t low = 0;
    uint64_t high = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = (uint64_t)storage_load_integer(storage, values, i) ^ bias;
        bool split = storage_width(storage) == 8;
        low += (int64_t)(split ? value & UINT32_MAX : value);
        high += split ? value >> 32 : 0;
    }
    return ((Int128)high << 32) + low - (Int128)bias * (Int128)count;
}

static inline ALWAYS_INLINE bool add_to_sum(Storage storage, Int128 *sum, Int128 value) {
    // Narrower values would need 2^63 rows to overflow.
    if (storage == STORAGE_I128) return __builtin_add_overflow(*sum, value, sum);
    *sum += value;
    return false;
}

static inline ALWAYS_INLINE void sum_integers_loop(Storage storage, States states,
                                                   const uint32_t *groups, const void *values,
                                                   size_t count, bool *any_overflow) {
    bool overflow = false;
    if (groups) {
        for (size_t i = 0; i < count; i++) {
            IntegerSum *state = state_at(states, groups[i]);
            overflow |= add_to_sum(storage, &state->sum, storage_load_integer(storage, values, i));
            state->count++;
        }
    } else {
        IntegerSum total = *(IntegerSum *)states.first;
        for (size_t i = 0; storage == STORAGE_I128 && i < count; i++)
            overflow |= add_to_sum(storage, &total.sum, storage_load_integer(storage, values, i));
        if (storage != STORAGE_I128) total.sum += sum_batch(storage, values, count);
        total.count += count;
        *(IntegerSum *)states.first = total;
    }
    *any_overflow = overflow;
}

static bool sum_integers(Storage storage, States states, const uint32_t *groups, const void *values,
                         size_t count) {
    bool overflow;
    WITH_INTEGER_STORAGE(storage, sum_integers_loop, states, groups, values, count, &overflow)
    return !overflow;
}

static inline ALWAYS_INLINE void add_float(Storage storage, FloatSum *state, const void *values,
                                           size_t i) {
    double value =
        storage == STORAGE_F32 ? ((const float *)values)[i] : ((const double *)values)[i];
    state->sum += value;
    state->count++;
    if (UNLIKELY(!isfinite(value))) state->non_finite_count++;
}

// Adds in row order, as PostgreSQL does: another order would round differently.
static inline ALWAYS_INLINE void sum_floats_loop(Storage storage, States states,
                                                 const uint32_t *groups, const void *values,
                                                 size_t count) {
    if (groups) {
        for (size_t i = 0; i < count; i++)
            add_float(storage, state_at(states, groups[i]), values, i);
        return;
    }
    FloatSum total = *(FloatSum *)states.first;
    for (size_t i = 0; i < count; i++)
        add_float(storage, &total, values, i);
    *(FloatSum *)states.first = total;
}

static void sum_floats(Storage storage, States states, const uint32_t *groups, const void *values,
                       size_t count) {
    if (storage == STORAGE_F32)
        sum_floats_loop(STORAGE_F32, states, groups, values, count);
    else
        sum_floats_loop(STORAGE_F64, states, groups, values, count);
}

static inline ALWAYS_INLINE void extreme_loop(Storage storage, States states,
                                              const uint32_t *groups, const void *values,
                                              size_t count, uint64_t flip) {
    if (groups) {
        for (size_t i = 0; i < count; i++) {
            Extreme *state = state_at(states, groups[i]);
            uint64_t rank = (uint64_t)storage_load_integer(storage, values, i) ^ flip;
            *state = (Extreme){.rank = MAX(state->rank, rank), .seen = 1};
        }
        return;
    }
    Extreme *state = state_at(states, 0);
    uint64_t highest = state->rank;
    for (size_t i = 0; i < count; i++) {
        uint64_t rank = (uint64_t)storage_load_integer(storage, values, i) ^ flip;
        highest = MAX(highest, rank);
    }
    *state = (Extreme){.rank = highest, .seen = state->seen || count > 0};
}

static void extreme(Storage storage, States states, const uint32_t *groups, const void *values,
                    size_t count, uint64_t flip) {
    WITH_INTEGER_STORAGE(storage, extreme_loop, states, groups, values, count, flip)
}

const AccumulateKernels PER_CPU(accumulate_kernels) = {.count = count_rows,
                                                       .count_runs = count_runs,
                                                       .count_true = count_true,
                                                       .merge_counts = merge_counts,
                                                       .sum_integers = sum_integers,
                                                       .sum_floats = sum_floats,
                                                       .extreme = extreme};
