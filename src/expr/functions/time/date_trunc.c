// date_trunc: rounds a timestamp down, or an interval towards zero, to a unit of time.
#include "expr/functions/time/field_call.h"
#include "vector/calendar.h"

// In microseconds up to a day, and in months from a month.
static const int64_t unit_sizes[FIELD_MILLENNIUM + 1] = {
    [FIELD_MICROSECOND] = 1,
    [FIELD_MILLISECOND] = 1000,
    [FIELD_SECOND] = MICROSECONDS_PER_SECOND,
    [FIELD_MINUTE] = MICROSECONDS_PER_MINUTE,
    [FIELD_HOUR] = MICROSECONDS_PER_HOUR,
    [FIELD_DAY] = MICROSECONDS_PER_DAY,
    [FIELD_MONTH] = 1,
    [FIELD_QUARTER] = 3,
    [FIELD_YEAR] = 12,
    [FIELD_DECADE] = 120,
    [FIELD_CENTURY] = 1200,
    [FIELD_MILLENNIUM] = 12000,
};

static bool has_unit(TypeId type, DateField field) {
    return field <= FIELD_MILLENNIUM && !(type == TYPE_INTERVAL && field == FIELD_WEEK);
}

// How far `value` lies above a multiple of `size`.
static inline ALWAYS_INLINE int64_t excess(int64_t value, int64_t size) {
    int64_t rest = value % size;
    return rest < 0 ? rest + size : rest;
}

// Centuries and millennia start in the year 1, and decades in the year 0.
static inline ALWAYS_INLINE int64_t first_day(int32_t days, DateField unit) {
    if (unit == FIELD_WEEK) return days - calendar_weekday(days);
    CivilDate date = calendar_from_days(days);
    if (unit == FIELD_MONTH) return days - date.day + 1;
    if (unit == FIELD_QUARTER)
        return calendar_to_days((CivilDate){date.year, date.month - (date.month - 1) % 3, 1});
    date.year -= (int32_t)excess(date.year - (unit >= FIELD_CENTURY), unit_sizes[unit] / 12);
    return calendar_to_days((CivilDate){date.year, 1, 1});
}

// Nothing fails, so that filters on the result can move freely: a unit may start before the first
// timestamp that can be written as a literal.
static inline ALWAYS_INLINE int64_t truncate_timestamp(int64_t timestamp, DateField unit) {
    int64_t start;
    bool overflows =
        unit <= FIELD_DAY
            ? __builtin_sub_overflow(timestamp, excess(timestamp, unit_sizes[unit]), &start)
            : __builtin_mul_overflow(first_day(timestamp_date(timestamp), unit),
                                     MICROSECONDS_PER_DAY, &start);
    if (overflows) return TIMESTAMP_MINUS_INFINITY;
    return timestamp_is_finite(timestamp) ? start : timestamp;
}

static inline ALWAYS_INLINE void truncate_loop(const FieldRows *rows, DateField unit) {
    const int64_t *timestamps = rows->source;
    int64_t *restrict out = rows->result;
    for (size_t i = 0; i < rows->count; i++)
        out[i] = truncate_timestamp(timestamps[i], unit);
}

// A constant unit turns the divisions into multiplications.
static void truncate_timestamps(const FieldRows *rows) {
    switch (rows->field) {
    case FIELD_SECOND: truncate_loop(rows, FIELD_SECOND); break;
    case FIELD_MINUTE: truncate_loop(rows, FIELD_MINUTE); break;
    case FIELD_HOUR: truncate_loop(rows, FIELD_HOUR); break;
    case FIELD_DAY: truncate_loop(rows, FIELD_DAY); break;
    case FIELD_MONTH: truncate_loop(rows, FIELD_MONTH); break;
    case FIELD_YEAR: truncate_loop(rows, FIELD_YEAR); break;
    default: truncate_loop(rows, rows->field); break;
    }
}

static Interval truncate_interval(Interval interval, DateField unit) {
    if (unit > FIELD_DAY)
        return (Interval){.months = interval.months - interval.months % (int32_t)unit_sizes[unit]};
    interval.microseconds -=
        unit == FIELD_DAY ? interval.microseconds : interval.microseconds % unit_sizes[unit];
    return interval;
}

static bool truncate_rows(const FieldRows *rows) {
    DateField unit = rows->field;
    if (!has_unit(rows->type, unit)) {
        bool is_known = unit == FIELD_WEEK || (unit >= FIELD_ZONE && unit != FIELD_UNKNOWN);
        return refuse_field(rows, rows->type, is_known);
    }
    if (rows->type != TYPE_INTERVAL) {
        truncate_timestamps(rows);
        return true;
    }
    for (size_t i = 0; i < rows->count; i++)
        ((Interval *)rows->result)[i] =
            truncate_interval(((const Interval *)rows->source)[i], unit);
    return true;
}

static bool date_trunc(const Call *call) {
    return call_by_field(call, truncate_rows);
}

static bool date_trunc_can_fail(const Expr *call) {
    return !has_unit(call->type.id, constant_field(call->args[0]));
}

static void date_trunc_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    if (date_trunc_can_fail(call)) return;
    DateField unit = constant_field(call->args[0]);
    out->min = truncate_timestamp((int64_t)args[1].min, unit);
    out->max = truncate_timestamp((int64_t)args[1].max, unit);
}

// clang-format off
const Function date_trunc_functions[] = {
    {.name = "date_trunc", .signature = "(unit text, t timestamp) -> timestamp",
     .kernel = date_trunc, .flags = FUNCTION_CAN_FAIL, .can_fail = date_trunc_can_fail,
     .bounds = date_trunc_bounds,
     .doc = "The start of the unit, from `microsecond` to `millennium`, in which the value lies.",
     .example = "date_trunc('hour', TIMESTAMP '2024-05-17 10:45')", .result = "2024-05-17 10:00:00"},
    {.name = "date_trunc", .signature = "(unit text, t timestamptz) -> timestamptz",
     .kernel = date_trunc, .flags = FUNCTION_CAN_FAIL, .can_fail = date_trunc_can_fail,
     .bounds = date_trunc_bounds,
     .example = "date_trunc('quarter', DATE '2024-05-17')", .result = "2024-04-01 00:00:00+00"},
    {.name = "date_trunc", .signature = "(unit text, i interval) -> interval",
     .kernel = date_trunc, .flags = FUNCTION_CAN_FAIL, .can_fail = date_trunc_can_fail,
     .example = "date_trunc('year', INTERVAL '30 months 2 days')", .result = "2 years"},
    {0},
};
// clang-format on
