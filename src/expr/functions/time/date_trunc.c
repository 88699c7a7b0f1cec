// date_trunc: rounds a timestamp down, or an interval towards zero, to a unit of time.
#include "expr/functions/time/field_call.h"

static bool has_unit(TypeId type, DateField field) {
    return field <= FIELD_MILLENNIUM && !(type == TYPE_INTERVAL && field == FIELD_WEEK);
}

// Centuries and millennia start in the year 1, and decades in the year 0.
static inline ALWAYS_INLINE int64_t first_day(int32_t days, DateField unit) {
    if (unit == FIELD_WEEK) return days - calendar_weekday(days);
    CivilDate date = calendar_from_days(days);
    if (unit == FIELD_MONTH) return days - date.day + 1;
    if (unit == FIELD_QUARTER)
        return calendar_to_days((CivilDate){date.year, date.month - (date.month - 1) % 3, 1});
    date.year -=
        (int32_t)floor_remainder(date.year - (unit >= FIELD_CENTURY), unit_size(unit) / 12);
    return calendar_to_days((CivilDate){date.year, 1, 1});
}

// Nothing fails, so that filters on the result can move freely: a unit may start before the first
// timestamp that can be written as a literal.
static inline ALWAYS_INLINE int64_t truncate_timestamp(int64_t timestamp, DateField unit) {
    int64_t start;
    bool overflows =
        unit <= FIELD_DAY
            ? __builtin_sub_overflow(timestamp, floor_remainder(timestamp, unit_size(unit)), &start)
            : __builtin_mul_overflow(first_day(timestamp_date(timestamp), unit),
                                     MICROSECONDS_PER_DAY, &start);
    if (overflows) return TIMESTAMP_MINUS_INFINITY;
    return timestamp_is_finite(timestamp) ? start : timestamp;
}

static inline ALWAYS_INLINE void truncate_loop(const FieldRows *rows, DateField unit) {
    const int64_t *timestamps = rows->local;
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

// Within a day, the start keeps the offset of the instant, which tells apart hours that clocks show
// twice.
static void return_to_utc(const FieldRows *rows) {
    const int64_t *instants = rows->source;
    const int64_t *locals = rows->local;
    int64_t *starts = rows->result;
    if (rows->field >= FIELD_DAY) {
        time_zone_to_utc_all(rows->zone, starts, rows->count, starts);
        return;
    }
    for (size_t i = 0; i < rows->count; i++)
        if (timestamp_is_finite(starts[i]) &&
            __builtin_sub_overflow(instants[i], locals[i] - starts[i], &starts[i]))
            starts[i] = TIMESTAMP_MINUS_INFINITY;
}

static Interval truncate_interval(Interval interval, DateField unit) {
    if (unit > FIELD_DAY)
        return (Interval){.months = interval.months - interval.months % (int32_t)unit_size(unit)};
    interval.microseconds -=
        unit == FIELD_DAY ? interval.microseconds : interval.microseconds % unit_size(unit);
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
        if (rows->zone) return_to_utc(rows);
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

// False if the call names a zone that is not constant or does not exist.
static bool find_known_zone(const Expr *call, const TimeZone **zone) {
    *zone = zone_of_arg(call, 1);
    return call->arg_count == 2 || constant_zone(call->args[2], zone);
}

static bool date_trunc_can_fail(const Expr *call) {
    const TimeZone *zone;
    return !has_unit(call->type.id, constant_field(call->args[0])) || !find_known_zone(call, &zone);
}

static void date_trunc_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    DateField unit = constant_field(call->args[0]);
    const TimeZone *zone;
    if (!has_unit(call->type.id, unit) || !find_known_zone(call, &zone)) return;
    Bounds local = bounds_to_local(zone, args[1]);
    local.min = truncate_timestamp((int64_t)local.min, unit);
    local.max = truncate_timestamp((int64_t)local.max, unit);
    *out = bounds_to_utc(zone, local);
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
    {.name = "date_trunc", .signature = "(unit text, t timestamptz, zone text) -> timestamptz",
     .kernel = date_trunc, .flags = FUNCTION_CAN_FAIL, .can_fail = date_trunc_can_fail,
     .bounds = date_trunc_bounds,
     .example = "date_trunc('day', TIMESTAMPTZ '2024-05-17 10:45Z', 'Asia/Tokyo')",
     .result = "2024-05-16 15:00:00+00"},
    {.name = "date_trunc", .signature = "(unit text, i interval) -> interval",
     .kernel = date_trunc, .flags = FUNCTION_CAN_FAIL, .can_fail = date_trunc_can_fail,
     .example = "date_trunc('year', INTERVAL '30 months 2 days')", .result = "2 years"},
    {.name = "datetrunc", .signature = "(unit text, d date) -> timestamp",
     .kernel = date_trunc, .flags = FUNCTION_CAN_FAIL, .can_fail = date_trunc_can_fail,
     .bind = bind_dates_as_timestamps, .bounds = date_trunc_bounds,
     .doc = "`date_trunc`, except that a date gives a timestamp without a zone.",
     .example = "datetrunc('month', DATE '2024-05-17')", .result = "2024-05-01 00:00:00"},
    {.name = "datetrunc", .signature = "(unit text, t timestamp) -> timestamp",
     .kernel = date_trunc, .flags = FUNCTION_CAN_FAIL, .can_fail = date_trunc_can_fail,
     .bounds = date_trunc_bounds,
     .example = "datetrunc('day', TIMESTAMP '2024-05-17 10:45')", .result = "2024-05-17 00:00:00"},
    {.name = "datetrunc", .signature = "(unit text, t timestamptz) -> timestamptz",
     .kernel = date_trunc, .flags = FUNCTION_CAN_FAIL, .can_fail = date_trunc_can_fail,
     .bounds = date_trunc_bounds,
     .example = "datetrunc('year', TIMESTAMPTZ '2024-05-17')", .result = "2024-01-01 00:00:00+00"},
    {0},
};
// clang-format on
