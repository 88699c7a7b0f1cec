#include "expr/aggregates/quantile/result.h"

#include <float.h>
#include <math.h>

#include "vector/number/numeric.h"
#include "vector/packed.h"
#include "vector/time/calendar.h"
#include "vector/time/interval.h"

// ---- Interpolation

static double as_double(Type type, const Datum *value) {
    if (type.id == TYPE_FLOAT64) return value->f64;
    if (type.id == TYPE_FLOAT32) return value->f32;
    Int128 number = storage_load_integer(type_storage(type), value, 0);
    if (type.scale == 0 && number == (int64_t)number) return (double)(int64_t)number;
    return numeric_to_double(number, type.scale);
}

// The two systems' formulas differ in the last digit.
static double between_doubles(const AggregateCall *call, double from, double to, double weight) {
    if (weight == 0) return from;
    if (call->variant & QUANTILE_AS_DUCKDB)
        return from == to ? from : from * (1 - weight) + to * weight;
    return from + weight * (to - from);
}

// A numeric is cut towards zero, as in DuckDB, and a time is rounded.
static Int128 between_integers(Int128 from, Int128 to, double weight, bool rounds) {
    if (from == to) return from;
    if (numeric_magnitude(from) >> DBL_MANT_DIG == 0 &&
        numeric_magnitude(to) >> DBL_MANT_DIG == 0) {
        double between = (double)from * (1 - weight) + (double)to * weight;
        return (Int128)(rounds ? round(between) : between);
    }
    // Too large for a double, so the weight becomes a fraction of 2^64.
    Int128 low = MIN(from, to);
    UInt128 span = (UInt128)MAX(from, to) - (UInt128)low;
    UInt128 share = (uint64_t)ldexp(weight, 64);
    if (from > to) share = ((UInt128)1 << 64) - share;
    UInt128 low_product = (uint64_t)span * share;
    Int128 floor = (Int128)((UInt128)low + (span >> 64) * share + (low_product >> 64));
    uint64_t rest = (uint64_t)low_product;
    return floor + (rounds ? rest >> 63 : floor < 0 && rest > 0);
}

static bool between_intervals(const AggregateCall *call, Interval from, Interval to, double weight,
                              Interval *out, Error *err) {
    *out = from;
    if (weight == 0) return true;
    if (!(call->variant & QUANTILE_AS_DUCKDB))
        return interval_subtract(to, from, out, err) && interval_multiply(*out, weight, out, err) &&
               interval_add(*out, from, out, err);
    Int128 span = between_integers(interval_span(from), interval_span(to), weight, true);
    Int128 days = span / MICROSECONDS_PER_DAY;
    if (days != (int32_t)days)
        return FAIL(err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "interval out of range");
    *out =
        (Interval){.days = (int32_t)days, .microseconds = (int64_t)(span % MICROSECONDS_PER_DAY)};
    return true;
}

// `weight` is below 1. If it is 0, both values are the same.
static bool interpolate(const AggregateCall *call, const Datum *from, const Datum *to,
                        double weight, Datum *out, Error *err) {
    Type arg = call->arg_type;
    Type type = call->variant & QUANTILE_LIST ? type_element(call->type) : call->type;
    if (type_is_float(type)) {
        double between = between_doubles(call, as_double(arg, from), as_double(arg, to), weight);
        *out = value_float(type, between).as;
        return true;
    }
    if (type.id == TYPE_INTERVAL)
        return between_intervals(call, from->interval, to->interval, weight, &out->interval, err);
    bool is_time = type.id != TYPE_NUMERIC;
    if (is_time && !(timestamp_is_finite(from->i64) && timestamp_is_finite(to->i64))) {
        *out = timestamp_is_finite(from->i64) ? *to : *from;
        return true;
    }
    Storage storage = type_storage(type);
    Int128 between = between_integers(storage_load_integer(storage, from, 0),
                                      storage_load_integer(storage, to, 0), weight, is_time);
    storage_store_integer(storage, out, 0, between);
    return true;
}

// ---- One fraction of sorted values

typedef struct Sorted {
    const AggregateCall *call;
    const SortedValues *values;
} Sorted;

static bool get_value(const SortedValues *values, size_t index, bool descending, Datum *out,
                      Error *err) {
    return values->get(values->context, descending ? values->count - 1 - index : index, out, err);
}

static bool sorted_at(const void *context, double fraction, bool descending, Datum *out,
                      Error *err) {
    const AggregateCall *call = ((const Sorted *)context)->call;
    const SortedValues *values = ((const Sorted *)context)->values;
    double count = (double)values->count;
    if (!(call->variant & QUANTILE_CONTINUOUS)) {
        double row = call->variant & QUANTILE_AS_DUCKDB ? count - floor(count - fraction * count)
                                                        : ceil(fraction * count);
        return get_value(values, (size_t)MAX(row, 1) - 1, descending, out, err);
    }
    double place = fraction * (count - 1);
    size_t index = (size_t)place;
    double weight = place - (double)index;
    Datum from;
    TRY(get_value(values, index, descending, &from, err));
    Datum to = from;
    if (weight > 0) TRY(get_value(values, index + 1, descending, &to, err));
    return interpolate(call, &from, &to, weight, out, err);
}

// ---- All the fractions

static bool source_at(const AggregateCall *call, const QuantileSource *source, double fraction,
                      Datum *out, Error *err) {
    double lowest = call->variant & QUANTILE_AS_DUCKDB ? -1 : 0;
    if (!(fraction >= lowest && fraction <= 1))
        return FAIL(err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                    "percentile value %g is not between 0 and 1", fraction);
    bool descending = call->descending != (fraction < 0);
    return source->is_empty || source->at(source->context, fabs(fraction), descending, out, err);
}

static bool source_list(const AggregateCall *call, const QuantileSource *source,
                        const String *fractions, Arena *scratch, String *out, Error *err) {
    PackedList list = packed_list(fractions, sizeof(double));
    ListBuilder results = list_builder_new(type_element(call->type), scratch);
    for (uint32_t i = 0; i < list.count; i++) {
        Datum fraction, result;
        bool is_valid = packed_list_get(&list, i, &fraction);
        if (is_valid) TRY(source_at(call, source, fraction.f64, &result, err));
        list_builder_add(&results, is_valid ? &result : NULL);
    }
    return list_builder_finish(&results, scratch, out, err);
}

bool quantile_write(const AggregateCall *call, const void *fractions, const QuantileSource *source,
                    Vector *out, size_t row, Arena *scratch, Error *err) {
    Datum result = {.i128 = 0};
    if (fractions && !(call->variant & QUANTILE_LIST))
        TRY(source_at(call, source, *(const double *)fractions, &result, err));
    else if (fractions && !source->is_empty)
        TRY(source_list(call, source, fractions, scratch, &result.string, err));
    if (!fractions || source->is_empty) bitmap_clear(out->validity, row);
    size_t width = type_width(out->type);
    memcpy((char *)out->values + row * width, &result, width);
    return true;
}

bool quantile_result_at(const AggregateCall *call, const void *fractions,
                        const SortedValues *values, Vector *out, size_t row, Arena *scratch,
                        Error *err) {
    Sorted sorted = {call, values};
    QuantileSource source = {.is_empty = values->count == 0, .at = sorted_at, .context = &sorted};
    return quantile_write(call, fractions, &source, out, row, scratch, err);
}

bool quantile_result(const AggregateCall *call, const SortedValues *values, Vector *out, size_t row,
                     Arena *scratch, Error *err) {
    return quantile_result_at(call, quantile_fractions(call), values, out, row, scratch, err);
}

bool quantile_take_fractions(AggregateDraft *draft, Type type) {
    const ExprBuilder *builder = draft->builder;
    AggregateCall *call = draft->call;
    Type fractions = type_of(TYPE_FLOAT64);
    call->type = type;
    call->strict_count = 1;
    if (draft->args[1]->type.id == TYPE_LIST) {
        call->variant |= QUANTILE_LIST;
        TRY(type_list(fractions, builder->arena, &fractions, builder->err));
        TRY(type_list(type, builder->arena, &call->type, builder->err));
    }
    return draft_cast(draft, 1, fractions) && draft_take_parameter(draft);
}
