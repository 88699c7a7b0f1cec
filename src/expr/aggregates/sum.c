// sum and avg, which keep the same states.
#include <math.h>

#include "expr/aggregates/ops.h"
#include "expr/failures.h"
#include "vector/number/numeric.h"
#include "vector/time/calendar.h"
#include "vector/time/interval.h"

static bool sum_overflow(Type type, Error *err) {
    if (type_is_float(type)) return fail_float_overflow(err);
    return fail_out_of_range(type, err);
}

static bool update_exact(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                         Error *err) {
    return accumulate_kernels()->sum_integers(type_storage(call->arg_type), input->states,
                                              input->groups, args->values, input->count) ||
           sum_overflow(call->type, err);
}

static bool take_exact_runs(const AggregateCall *call, States states, const Vector *runs) {
    if (type_width(call->arg_type) > sizeof(int64_t)) return false;
    accumulate_kernels()->sum_runs(type_storage(call->arg_type), state_at(states, 0), runs->values,
                                   runs->index, runs->value_count);
    return true;
}

static bool merge_exact(const AggregateCall *call, const AggregateInput *input, States from,
                        Error *err) {
    bool overflow = false;
    for (size_t i = 0; i < input->count; i++) {
        IntegerSum *state = state_at(input->states, input->groups[i]);
        const IntegerSum *other = state_at(from, i);
        overflow |= __builtin_add_overflow(state->sum, other->sum, &state->sum);
        state->count += other->count;
    }
    return !overflow || sum_overflow(call->type, err);
}

static bool finish_exact_sum(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                             Error *err) {
    UNUSED(scratch);
    Bounds bounds = bounds_of_type(call->type);
    Storage storage = type_storage(call->type);
    for (size_t i = 0; i < out->value_count; i++) {
        const IntegerSum *state = state_at(states, i);
        if (state->sum < bounds.min || state->sum > bounds.max)
            return sum_overflow(call->type, err);
        storage_store_integer(storage, out->values, i, state->sum);
        if (state->count == 0) bitmap_clear(out->validity, i);
    }
    return true;
}

static bool finish_exact_average(const AggregateCall *call, States states, Vector *out,
                                 Arena *scratch, Error *err) {
    UNUSED(scratch);
    unsigned extra_scale = call->type.scale - call->arg_type.scale;
    Storage storage = type_storage(call->type);
    for (size_t i = 0; i < out->value_count; i++) {
        const IntegerSum *state = state_at(states, i);
        Int128 average = 0;
        if (state->count == 0)
            bitmap_clear(out->validity, i);
        else if (!numeric_divide(state->sum, state->count, extra_scale, &average))
            return sum_overflow(call->type, err);
        storage_store_integer(storage, out->values, i, average);
    }
    return true;
}

static bool update_float(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                         Error *err) {
    UNUSED(err);
    accumulate_kernels()->sum_floats(type_storage(call->arg_type), input->states, input->groups,
                                     args->values, input->count);
    return true;
}

static bool merge_float(const AggregateCall *call, const AggregateInput *input, States from,
                        Error *err) {
    UNUSED(call), UNUSED(err);
    for (size_t i = 0; i < input->count; i++) {
        FloatSum *state = state_at(input->states, input->groups[i]);
        const FloatSum *other = state_at(from, i);
        state->sum += other->sum;
        state->count += other->count;
        state->non_finite_count += other->non_finite_count;
    }
    return true;
}

static bool finish_float(const AggregateCall *call, States states, bool average, Vector *out,
                         Error *err) {
    for (size_t i = 0; i < out->value_count; i++) {
        const FloatSum *state = state_at(states, i);
        double result = average ? state->sum / (double)MAX(state->count, 1) : state->sum;
        if (call->type.id == TYPE_FLOAT32)
            result = ((float *)out->values)[i] = (float)result;
        else
            ((double *)out->values)[i] = result;
        if (!isfinite(result) && state->non_finite_count == 0) return sum_overflow(call->type, err);
        if (state->count == 0) bitmap_clear(out->validity, i);
    }
    return true;
}

static bool finish_float_sum(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                             Error *err) {
    UNUSED(scratch);
    return finish_float(call, states, false, out, err);
}

static bool finish_float_average(const AggregateCall *call, States states, Vector *out,
                                 Arena *scratch, Error *err) {
    UNUSED(scratch);
    return finish_float(call, states, true, out, err);
}

typedef struct IntervalSum {
    Interval sum;
    uint64_t count;
} IntervalSum;

static bool add_interval(IntervalSum *state, const Interval *value, uint64_t count, Error *err) {
    state->count += count;
    return interval_add(state->sum, *value, &state->sum, err);
}

static bool update_interval(const AggregateCall *call, const AggregateInput *input,
                            const Vector *args, Error *err) {
    UNUSED(call);
    for (size_t i = 0; i < input->count; i++) {
        IntervalSum *state = input_state(input, i);
        TRY(add_interval(state, (const Interval *)args->values + i, 1, err));
    }
    return true;
}

static bool merge_interval(const AggregateCall *call, const AggregateInput *input, States from,
                           Error *err) {
    UNUSED(call);
    for (size_t i = 0; i < input->count; i++) {
        const IntervalSum *other = state_at(from, i);
        TRY(add_interval(state_at(input->states, input->groups[i]), &other->sum, other->count,
                         err));
    }
    return true;
}

static bool finish_interval_sum(const AggregateCall *call, States states, Vector *out,
                                Arena *scratch, Error *err) {
    UNUSED(call), UNUSED(scratch), UNUSED(err);
    for (size_t i = 0; i < out->value_count; i++) {
        const IntervalSum *state = state_at(states, i);
        ((Interval *)out->values)[i] = state->sum;
        if (state->count == 0) bitmap_clear(out->validity, i);
    }
    return true;
}

static bool finish_interval_average(const AggregateCall *call, States states, Vector *out,
                                    Arena *scratch, Error *err) {
    TRY(finish_interval_sum(call, states, out, scratch, err));
    for (size_t i = 0; i < out->value_count; i++) {
        const IntervalSum *state = state_at(states, i);
        if (state->count > 1)
            TRY(interval_divide(state->sum, (double)state->count, (Interval *)out->values + i,
                                err));
    }
    return true;
}

typedef struct TimestampSum {
    Int128 sum;
    uint64_t count;
    bool has_infinity, has_minus_infinity;
} TimestampSum;

static bool update_timestamp(const AggregateCall *call, const AggregateInput *input,
                             const Vector *args, Error *err) {
    UNUSED(call), UNUSED(err);
    for (size_t i = 0; i < input->count; i++) {
        TimestampSum *state = input_state(input, i);
        int64_t value = ((const int64_t *)args->values)[i];
        state->sum += value;
        state->count++;
        if (UNLIKELY(!timestamp_is_finite(value)))
            *(value > 0 ? &state->has_infinity : &state->has_minus_infinity) = true;
    }
    return true;
}

static bool merge_timestamp(const AggregateCall *call, const AggregateInput *input, States from,
                            Error *err) {
    UNUSED(call), UNUSED(err);
    for (size_t i = 0; i < input->count; i++) {
        TimestampSum *state = input_state(input, i);
        const TimestampSum *other = state_at(from, i);
        state->sum += other->sum;
        state->count += other->count;
        state->has_infinity |= other->has_infinity;
        state->has_minus_infinity |= other->has_minus_infinity;
    }
    return true;
}

// DuckDB cuts towards 1970, and then rounds up a remainder of more than a half.
static int64_t mean_timestamp(const TimestampSum *state) {
    if (state->has_infinity) return TIMESTAMP_INFINITY;
    if (state->has_minus_infinity) return TIMESTAMP_MINUS_INFINITY;
    Int128 count = MAX(state->count, 1);
    return (int64_t)(state->sum / count + (state->sum % count * 2 > count));
}

static bool finish_timestamp_average(const AggregateCall *call, States states, Vector *out,
                                     Arena *scratch, Error *err) {
    UNUSED(call), UNUSED(scratch);
    for (size_t i = 0; i < out->value_count; i++) {
        const TimestampSum *state = state_at(states, i);
        if (state->has_infinity && state->has_minus_infinity)
            return FAIL(err, SQLSTATE_DATETIME_FIELD_OVERFLOW,
                        "cannot average infinity and -infinity");
        ((int64_t *)out->values)[i] = mean_timestamp(state);
        if (state->count == 0) bitmap_clear(out->validity, i);
    }
    return true;
}

// A sum of reals is rounded once, at the end.
static void split_float_sum(AggregateCall *partial, AggregateCall *combining) {
    UNUSED(combining);
    partial->type = type_of(TYPE_FLOAT64);
}

typedef struct SumKind {
    AggregateOps sum, average;
    uint32_t state_bytes;
    unsigned flags;
} SumKind;

static const SumKind *sum_kind(Type arg) {
    static const SumKind exact = {{.update = update_exact,
                                   .merge = merge_exact,
                                   .finish = finish_exact_sum,
                                   .take_runs = take_exact_runs,
                                   .split = split_as_itself},
                                  {.update = update_exact,
                                   .merge = merge_exact,
                                   .finish = finish_exact_average,
                                   .take_runs = take_exact_runs},
                                  sizeof(IntegerSum),
                                  0};
    static const SumKind inexact = {
        {.update = update_float,
         .merge = merge_float,
         .finish = finish_float_sum,
         .split = split_float_sum},
        {.update = update_float, .merge = merge_float, .finish = finish_float_average},
        sizeof(FloatSum),
        AGGREGATE_ROUNDS};
    static const SumKind interval = {
        {.update = update_interval,
         .merge = merge_interval,
         .finish = finish_interval_sum,
         .split = split_as_itself},
        {.update = update_interval, .merge = merge_interval, .finish = finish_interval_average},
        sizeof(IntervalSum),
        0};
    if (type_is_float(arg)) return &inexact;
    if (type_is_number(arg)) return &exact;
    return arg.id == TYPE_INTERVAL ? &interval : NULL;
}

// As in PostgreSQL, times of day add up as intervals.
static bool cast_times(AggregateDraft *draft) {
    return draft->args[0]->type.id != TYPE_TIME || draft_cast(draft, 0, type_of(TYPE_INTERVAL));
}

static bool resolve_sum(AggregateDraft *draft) {
    AggregateCall *call = draft->call;
    TRY(cast_times(draft));
    if (draft->args[0]->type.id == TYPE_BOOL)
        TRY(draft->args[0] =
                build_cast(draft->builder, draft->args[0], type_of(TYPE_INT32), CAST_EXPLICIT));
    Type arg = draft->args[0]->type;
    const SumKind *kind = sum_kind(arg);
    if (!kind) return draft_refuse(draft);
    call->ops = &kind->sum;
    call->flags = kind->flags;
    call->state_bytes = kind->state_bytes;
    if (type_is_integer(arg) && type_width(arg) <= sizeof(int32_t))
        call->type = type_of(TYPE_INT64);
    else if (type_is_integer(arg) || arg.id == TYPE_NUMERIC)
        call->type = type_numeric(NUMERIC_MAX_DIGITS, arg.scale);
    else
        call->type = arg;
    return true;
}

static bool resolve_timestamp_average(AggregateDraft *draft) {
    static const AggregateOps ops = {
        .update = update_timestamp, .merge = merge_timestamp, .finish = finish_timestamp_average};
    AggregateCall *call = draft->call;
    TypeId id = draft->args[0]->type.id;
    call->ops = &ops;
    call->state_bytes = sizeof(TimestampSum);
    call->type = type_of(id == TYPE_DATE ? TYPE_TIMESTAMP : id);
    return id != TYPE_DATE || draft_cast(draft, 0, call->type);
}

static bool resolve_average(AggregateDraft *draft) {
    AggregateCall *call = draft->call;
    TRY(cast_times(draft));
    Type arg = draft->args[0]->type;
    if (arg.id == TYPE_DATE || type_is_timestamp(arg)) return resolve_timestamp_average(draft);
    const SumKind *kind = sum_kind(arg);
    if (!kind) return draft_refuse(draft);
    call->ops = &kind->average;
    call->flags = kind->flags;
    call->state_bytes = kind->state_bytes;
    call->type = type_is_float(arg) ? type_of(TYPE_FLOAT64) : arg;
    if (type_is_integer(arg) || arg.id == TYPE_NUMERIC) {
        unsigned whole_digits = numeric_digits(bounds_of_type(arg).max) - arg.scale;
        unsigned scale = MAX(arg.scale, MIN_AVERAGE_SCALE);
        call->type = type_numeric(MIN(whole_digits + scale, NUMERIC_MAX_DIGITS), scale);
    }
    return true;
}

const AggregateFunction sum_aggregates[] = {
    {.name = "sum",
     .signature = "(x number or interval)",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve_sum,
     .range = RANGE_OF_TYPE,
     .doc = "The sum: a `bigint` for integers of up to 32 bits, and a `numeric` for larger ones. "
            "Of booleans, it is how many are true.",
     .example = "SELECT sum(x) FROM generate_series(1, 4) x",
     .result = "10"},
    {.name = "avg",
     .aliases = "mean",
     .signature = "(x number, interval, date or timestamp)",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve_average,
     .range = RANGE_OF_TYPE,
     .doc = "The mean: a `numeric` for exact numbers, a `double precision` for floats, and a "
            "`timestamp` for dates.",
     .example = "SELECT avg(x) FROM generate_series(1, 4) x",
     .result = "2.5000000000000000"},
    {0},
};
