#include "kernel/accumulate.h"

#include <math.h>

#include "kernel/specialize.h"

// ---- Few groups. Rows that add to the same state wait for each other's stores, so a batch is
// first added up in several lanes for each group. One word of a lane holds both a count and a sum.

enum { LANES = 4, MAX_LANE_ROWS = 2048, MIN_LANE_ROWS = 64, MIN_ROWS_PER_GROUP = 4 };
enum { LANE_VALUE_BITS = 41, LANE_SUM_BITS = 52 };
#define LANE_BIAS ((uint64_t)1 << (LANE_VALUE_BITS - 1)) // Makes a value unsigned.
#define LANE_ROW (((uint64_t)1 << LANE_SUM_BITS) + LANE_BIAS)

typedef struct Lanes {
    uint32_t first_group, group_count;
    uint64_t words[MAX_LANE_ROWS / MIN_ROWS_PER_GROUP][LANES];
} Lanes;

// Whether the groups lie close enough together for lanes to pay.
static bool lanes_open(Lanes *lanes, const uint32_t *groups, size_t count) {
    if (!groups || count < MIN_LANE_ROWS || count > MAX_LANE_ROWS) return false;
    uint32_t lowest = UINT32_MAX;
    uint32_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        lowest = MIN(lowest, groups[i]);
        highest = MAX(highest, groups[i]);
    }
    if (highest - lowest >= count / MIN_ROWS_PER_GROUP) return false;
    lanes->first_group = lowest;
    lanes->group_count = highest - lowest + 1;
    memset(lanes->words, 0, lanes->group_count * sizeof *lanes->words);
    return true;
}

static inline ALWAYS_INLINE bool fits_lanes(Storage storage, const void *values, size_t count) {
    if (storage != STORAGE_I64) return storage_width(storage) < sizeof(int64_t);
    uint64_t all_bits = 0;
    for (size_t i = 0; i < count; i++)
        all_bits |= ((const uint64_t *)values)[i] + LANE_BIAS;
    return all_bits >> LANE_VALUE_BITS == 0;
}

// Adds `each_row` for every row, and its value if there are any.
static inline ALWAYS_INLINE void lanes_add(Lanes *restrict lanes, Storage storage,
                                           const uint32_t *groups, const void *values, size_t count,
                                           uint64_t each_row) {
    size_t first_group = lanes->first_group;
    size_t row = 0;
    for (; row + LANES <= count; row += LANES)
#pragma GCC unroll 4
        for (size_t lane = 0; lane < LANES; lane++)
            lanes->words[groups[row + lane] - first_group][lane] +=
                each_row +
                (values ? (uint64_t)storage_load_integer(storage, values, row + lane) : 0);
    for (; row < count; row++)
        lanes->words[groups[row] - first_group][0] +=
            each_row + (values ? (uint64_t)storage_load_integer(storage, values, row) : 0);
}

static inline uint64_t lanes_total(const Lanes *lanes, size_t group) {
    uint64_t total = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        total += lanes->words[group][lane];
    return total;
}

static void lanes_flush_counts(const Lanes *lanes, States states) {
    for (size_t group = 0; group < lanes->group_count; group++)
        *(uint64_t *)state_at(states, lanes->first_group + group) += lanes_total(lanes, group);
}

static void lanes_flush_sums(const Lanes *lanes, States states) {
    for (size_t group = 0; group < lanes->group_count; group++) {
        IntegerSum *state = state_at(states, lanes->first_group + group);
        uint64_t total = lanes_total(lanes, group);
        uint64_t rows = total >> LANE_SUM_BITS;
        state->sum += (int64_t)(total - rows * LANE_ROW);
        state->count += rows;
    }
}

// ---- Counts

static void count_rows(States states, const uint32_t *groups, size_t count) {
    if (!groups) {
        *states.first += count;
        return;
    }
    Lanes lanes;
    if (lanes_open(&lanes, groups, count)) {
        lanes_add(&lanes, STORAGE_U8, groups, NULL, count, 1);
        lanes_flush_counts(&lanes, states);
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
    Lanes lanes;
    if (lanes_open(&lanes, groups, count)) {
        lanes_add(&lanes, STORAGE_U8, groups, values, count, 0);
        lanes_flush_counts(&lanes, states);
        return;
    }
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

// ---- Sums

// The halves of 64-bit values are summed apart, so that neither overflows and the loop vectorises.
static inline ALWAYS_INLINE Int128 sum_batch(Storage storage, const void *values, size_t count) {
    if (storage_width(storage) <= sizeof(int16_t) && count <= INT16_MAX) {
        int32_t sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += (int32_t)storage_load_integer(storage, values, i);
        return sum;
    }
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
    Lanes lanes;
    if (lanes_open(&lanes, groups, count) && fits_lanes(storage, values, count)) {
        lanes_add(&lanes, storage, groups, values, count, LANE_ROW);
        lanes_flush_sums(&lanes, states);
    } else if (groups) {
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

static inline ALWAYS_INLINE void sum_runs_loop(Storage storage, IntegerSum *state,
                                               const void *values, const uint32_t *run_ends,
                                               size_t run_count) {
    Int128 sum = 0;
    uint32_t start = 0;
    for (size_t run = 0; run < run_count; run++) {
        sum += storage_load_integer(storage, values, run) * (int64_t)(run_ends[run] - start);
        start = run_ends[run];
    }
    state->sum += sum;
    state->count += start;
}

static void sum_runs(Storage storage, IntegerSum *state, const void *values,
                     const uint32_t *run_ends, size_t run_count) {
    WITH_INTEGER_STORAGE(storage, sum_runs_loop, state, values, run_ends, run_count)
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

// ---- Extremes

// The opening rows of a batch show whether its groups have settled. If so, a branch that is hardly
// ever taken spares the rest their stores.
enum { TRIAL_ROWS = 64, MAX_SETTLED_CHANGES = 2 };

static inline ALWAYS_INLINE void grouped_extreme_loop(Storage storage, States states,
                                                      const uint32_t *groups, const void *values,
                                                      size_t count, uint64_t flip) {
    size_t changes = 0;
    size_t i = 0;
    for (; i < count && (i < TRIAL_ROWS || changes > MAX_SETTLED_CHANGES); i++) {
        Extreme *state = state_at(states, groups[i]);
        uint64_t rank = (uint64_t)storage_load_integer(storage, values, i) ^ flip;
        changes += rank > state->rank;
        *state = (Extreme){.rank = MAX(state->rank, rank), .seen = 1};
    }
#pragma GCC unroll 4
    for (; i < count; i++) {
        Extreme *state = state_at(states, groups[i]);
        uint64_t rank = (uint64_t)storage_load_integer(storage, values, i) ^ flip;
        if (UNLIKELY(rank > state->rank || !state->seen)) *state = (Extreme){rank, .seen = 1};
    }
}

static inline ALWAYS_INLINE void extreme_loop(Storage storage, States states,
                                              const uint32_t *groups, const void *values,
                                              size_t count, uint64_t flip) {
    if (groups) {
        grouped_extreme_loop(storage, states, groups, values, count, flip);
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
                                                       .sum_runs = sum_runs,
                                                       .sum_floats = sum_floats,
                                                       .extreme = extreme};
