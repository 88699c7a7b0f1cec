// Variances and standard deviations. Those of integers and numerics are exact up to the one
// rounding of the result.
#include "expr/aggregates/state/long_integer.h"
#include "expr/aggregates/state/spread.h"
#include "kernel/specialize.h"
#include "vector/number/numeric.h"

// The bits of a call's variant.
enum { OF_SAMPLE = 1, TAKES_ROOT = 2 };

// ---- Exact numbers

enum { NARROW_LIMBS = 3, WIDE_LIMBS = 5 };

typedef struct ExactSpread {
    uint64_t count;
    Int128 sum;
    uint64_t squares[]; // Their sum, in as many limbs as the storage needs.
} ExactSpread;

static inline size_t square_limbs(Storage storage) {
    return storage == STORAGE_I128 ? WIDE_LIMBS : NARROW_LIMBS;
}

static inline ALWAYS_INLINE void exact_loop(Storage storage, AggregateInput input,
                                            const void *values, bool *overflow) {
    for (size_t i = 0; i < input.count; i++) {
        ExactSpread *state = input_state(&input, i);
        Int128 value = storage_load_integer(storage, values, i);
        state->count++;
        if (storage == STORAGE_I128) {
            *overflow |= __builtin_add_overflow(state->sum, value, &state->sum);
            limbs_add(state->squares, long_square(numeric_magnitude(value)).limbs, WIDE_LIMBS);
            continue;
        }
        state->sum += value;
        UInt128 low;
        memcpy(&low, state->squares, sizeof low);
        state->squares[2] += __builtin_add_overflow(low, (UInt128)value * (UInt128)value, &low);
        memcpy(state->squares, &low, sizeof low);
    }
}

static bool update_exact(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                         Error *err) {
    bool overflow = false;
    WITH_INTEGER_STORAGE(type_storage(call->arg_type), exact_loop, *input, args->values, &overflow)
    return !overflow || numeric_overflow(call->type, err);
}

static bool merge_exact(const AggregateCall *call, const AggregateInput *input, States from,
                        Error *err) {
    size_t limbs = square_limbs(type_storage(call->arg_type));
    bool overflow = false;
    for (size_t i = 0; i < input->count; i++) {
        ExactSpread *state = input_state(input, i);
        const ExactSpread *other = state_at(from, i);
        state->count += other->count;
        overflow |= __builtin_add_overflow(state->sum, other->sum, &state->sum);
        limbs_add(state->squares, other->squares, limbs);
    }
    return !overflow || numeric_overflow(call->type, err);
}

// The variance is (count * squares - sum^2) / (count * degrees). Twice the result is found, rounded
// down, so that its last bit says how to round. False if it does not fit.
static bool exact_result(const AggregateCall *call, const ExactSpread *state, uint64_t degrees,
                         Int128 *out) {
    LongInteger value = {{0}};
    memcpy(value.limbs, state->squares,
           square_limbs(type_storage(call->arg_type)) * sizeof(uint64_t));
    long_multiply(&value, state->count);
    LongInteger squared_sum = long_square(numeric_magnitude(state->sum));
    long_subtract(&value, &squared_sum);

    int power = call->variant & TAKES_ROOT ? 2 : 1;
    long_multiply(&value, (uint64_t)1 << power);
    long_shift_digits(&value, power * call->type.scale - 2 * call->arg_type.scale);
    long_divide(&value, state->count);
    long_divide(&value, degrees);
    UInt128 twice;
    TRY(call->variant & TAKES_ROOT ? long_root(&value, &twice) : long_narrow(&value, &twice));
    TRY(twice / 2 + twice % 2 < (UInt128)power_of_ten(NUMERIC_MAX_DIGITS));
    *out = (Int128)(twice / 2 + twice % 2);
    return true;
}

static bool finish_exact(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                         Error *err) {
    UNUSED(scratch);
    uint64_t lost_degrees = call->variant & OF_SAMPLE;
    for (size_t i = 0; i < out->value_count; i++) {
        const ExactSpread *state = state_at(states, i);
        Int128 *result = (Int128 *)out->values + i;
        *result = 0;
        if (state->count <= lost_degrees)
            bitmap_clear(out->validity, i);
        else if (!exact_result(call, state, state->count - lost_degrees, result))
            return numeric_overflow(call->type, err);
    }
    return true;
}

// ---- Floats

typedef struct FloatSpread {
    double count;
    Spread spread;
} FloatSpread;

static inline bool add_one(FloatSpread *state, Spread one, Error *err) {
    double count = ++state->count;
    double distance = spread_distance(&state->spread, one.sum, count);
    double added = count > 1 ? distance * distance / (count * (count - 1)) : 0;
    return spread_add(&state->spread, one, added, err);
}

static bool update_float(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                         Error *err) {
    UNUSED(call);
    const double *values = args->values;
    for (size_t i = 0; i < input->count; i++)
        TRY(add_one(input_state(input, i), spread_of(values[i]), err));
    return true;
}

static bool merge_float(const AggregateCall *call, const AggregateInput *input, States from,
                        Error *err) {
    UNUSED(call);
    for (size_t i = 0; i < input->count; i++) {
        FloatSpread *state = input_state(input, i);
        const FloatSpread *other = state_at(from, i);
        if (other->count == 1) {
            TRY(add_one(state, other->spread, err));
            continue;
        }
        double pairs = state->count * other->count;
        double gap = state->spread.sum / state->count - other->spread.sum / other->count;
        state->count += other->count;
        double between = pairs > 0 ? pairs * gap * gap / state->count : 0;
        TRY(spread_add(&state->spread, other->spread, between, err));
    }
    return true;
}

static bool finish_float(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                         Error *err) {
    UNUSED(scratch), UNUSED(err);
    for (size_t i = 0; i < out->value_count; i++) {
        const FloatSpread *state = state_at(states, i);
        double degrees = state->count - (call->variant & OF_SAMPLE);
        double variance = state->spread.squares / MAX(degrees, 1);
        ((double *)out->values)[i] = call->variant & TAKES_ROOT ? sqrt(variance) : variance;
        if (degrees < 1) bitmap_clear(out->validity, i);
    }
    return true;
}

static bool resolve(AggregateDraft *draft) {
    static const AggregateOps exact = {
        .update = update_exact, .merge = merge_exact, .finish = finish_exact};
    static const AggregateOps inexact = {
        .update = update_float, .merge = merge_float, .finish = finish_float};
    Type arg = draft->args[0]->type;
    if (!type_is_exact(arg)) return draft_take_doubles(draft, &inexact, sizeof(FloatSpread));
    AggregateCall *call = draft->call;
    call->ops = &exact;
    call->type = type_numeric(NUMERIC_MAX_DIGITS, MAX(arg.scale, MIN_AVERAGE_SCALE));
    call->state_bytes = sizeof(ExactSpread) + square_limbs(type_storage(arg)) * sizeof(uint64_t);
    return true;
}

const AggregateFunction variance_aggregates[] = {
    {.name = "var_samp",
     .aliases = "variance",
     .signature = "(x number)",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve,
     .variant = OF_SAMPLE,
     .doc = "The variance of a sample, or NULL for one value. These four give the types that `avg` "
            "does.",
     .example = "SELECT var_samp(x) FROM generate_series(1, 5) x",
     .result = "2.5000000000000000"},
    {.name = "var_pop",
     .signature = "(x number)",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve,
     .range = RANGE_OF_TYPE,
     .doc = "The variance of a population.",
     .example = "SELECT var_pop(x::float8) FROM generate_series(1, 5) x",
     .result = "2"},
    {.name = "stddev_samp",
     .aliases = "stddev",
     .signature = "(x number)",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve,
     .variant = OF_SAMPLE | TAKES_ROOT,
     .doc = "The standard deviation of a sample, or NULL for one value.",
     .example = "SELECT stddev_samp(x) FROM generate_series(1, 5) x",
     .result = "1.5811388300841897"},
    {.name = "stddev_pop",
     .signature = "(x number)",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve,
     .variant = TAKES_ROOT,
     .range = RANGE_OF_TYPE,
     .doc = "The standard deviation of a population.",
     .example = "SELECT stddev_pop(x::float8) FROM (VALUES (1), (5)) t(x)",
     .result = "2"},
    {0},
};
