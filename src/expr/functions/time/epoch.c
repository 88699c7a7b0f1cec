// Counts of seconds or their fractions since 1970-01-01 00:00:00 UTC, to and from timestamps. Where
// a unit is meant, it is the variant, in nanoseconds.
#include <math.h>

#include "expr/failures.h"
#include "expr/functions/hooks.h"
#include "expr/functions/time/time_call.h"

enum { NANOSECONDS = 1, MICROSECONDS = 1000, MILLISECONDS = 1000000 };

// ---- To counts

// A month has 30 days. False for an infinity.
static inline bool read_microseconds(const Call *call, size_t row, Int128 *out) {
    if (call->args[0].type.id == TYPE_INTERVAL) {
        Interval interval = CALL_ARG(Interval, call, 0, row);
        *out = ((Int128)interval.months * 30 + interval.days) * MICROSECONDS_PER_DAY +
               interval.microseconds;
        return true;
    }
    *out = CALL_ARG(int64_t, call, 0, row);
    return timestamp_is_finite((int64_t)*out);
}

// Here, a year has 365.25 days.
static bool epoch_row(const Call *call, size_t row) {
    const int64_t beyond_twelve_months = 21 * MICROSECONDS_PER_DAY / 4;
    Int128 microseconds;
    bool is_finite = read_microseconds(call, row, &microseconds);
    if (call->args[0].type.id == TYPE_INTERVAL)
        microseconds +=
            (Int128)(CALL_ARG(Interval, call, 0, row).months / 12) * beyond_twelve_months;
    double total = microseconds == (int64_t)microseconds ? (double)(int64_t)microseconds
                                                         : (double)microseconds;
    CALL_RESULT(double, call, row) = total / MICROSECONDS_PER_SECOND;
    return is_finite || call_set_null(call, row);
}
ROW_KERNEL(epoch)

// A timestamp rounds to the nearest millisecond, and a time or an interval towards zero.
static inline Int128 count_units(Int128 microseconds, int unit, TypeId type) {
    if (unit != MILLISECONDS) return unit == NANOSECONDS ? microseconds * 1000 : microseconds;
    if (type == TYPE_TIME || type == TYPE_INTERVAL) return microseconds / 1000;
    return (int64_t)microseconds / 1000 + (int64_t)microseconds % 1000 / 500;
}

static bool to_count_row(const Call *call, size_t row) {
    Int128 microseconds;
    bool is_finite = read_microseconds(call, row, &microseconds);
    Int128 count = count_units(microseconds, call_variant(call), call->args[0].type.id);
    CALL_RESULT(int64_t, call, row) = (int64_t)count;
    if (!is_finite) return call_set_null(call, row);
    return count == (int64_t)count || fail_out_of_range(type_of(TYPE_INT64), call->err);
}
ROW_KERNEL(to_count)

static bool to_count_can_fail(const Expr *call) {
    return call->function->variant == NANOSECONDS || call->args[0]->type.id == TYPE_INTERVAL;
}

static void to_count_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    if (!args[0].has_range) return;
    out->min = count_units(args[0].min, call->function->variant, call->args[0]->type.id);
    out->max = count_units(args[0].max, call->function->variant, call->args[0]->type.id);
}

static bool bind_counted(BIND_PARAMETERS) {
    return bind_time_source(builder, function, args, count, result) &&
           bind_dates_as_timestamps(builder, function, args, count, result);
}

// ---- From counts

static inline Int128 count_to_timestamp(int64_t count, int unit) {
    if (unit == NANOSECONDS) return floor_divide(count, 1000);
    return unit == MILLISECONDS ? (Int128)count * 1000 : count;
}

static bool from_count_row(const Call *call, size_t row) {
    return call_set_timestamp(
        call, row, count_to_timestamp(CALL_ARG(int64_t, call, 0, row), call_variant(call)));
}
ROW_KERNEL(from_count)

static void from_count_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    out->min = count_to_timestamp((int64_t)args[0].min, call->function->variant);
    out->max = count_to_timestamp((int64_t)args[0].max, call->function->variant);
}

static bool from_count_is_safe(const Expr *call, const Bounds *args) {
    Bounds bounds = {0};
    from_count_bounds(call, args, &bounds);
    return bounds_are_timestamps(bounds);
}

// PostgreSQL counts from the year 2000 when it rounds, which decides the last microsecond.
static bool from_seconds_row(const Call *call, size_t row) {
    enum { SECONDS_TO_2000 = 946684800 };
    double seconds = CALL_ARG(double, call, 0, row);
    if (isinf(seconds)) {
        CALL_RESULT(int64_t, call, row) =
            seconds < 0 ? TIMESTAMP_MINUS_INFINITY : TIMESTAMP_INFINITY;
        return true;
    }
    double since_2000 = rint((seconds - SECONDS_TO_2000) * MICROSECONDS_PER_SECOND);
    if (!(fabs(since_2000) < 0x1p63)) return call_out_of_range(call, "timestamp");
    return call_set_timestamp(
        call, row, (Int128)(int64_t)since_2000 + SECONDS_TO_2000 * MICROSECONDS_PER_SECOND);
}
ROW_KERNEL(from_seconds)

#define TO_COUNT(type, unit)                                                                       \
    .signature = "(t " type ") -> bigint", .kernel = to_count, .variant = (unit),                  \
    .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL, .bind = bind_counted,                       \
    .can_fail = to_count_can_fail, .bounds = to_count_bounds

#define FROM_COUNT(unit)                                                                           \
    .kernel = from_count, .variant = (unit), .flags = FUNCTION_CAN_FAIL,                           \
    .bounds = from_count_bounds, .is_safe = from_count_is_safe

// clang-format off
const Function epoch_functions[] = {
    {.name = "epoch", .signature = "(t any) -> double", .kernel = epoch,
     .flags = FUNCTION_MAY_BE_NULL, .bind = bind_counted,
     .doc = "The seconds since 1970, since midnight or in an interval.",
     .example = "epoch(DATE '1970-01-02')", .result = "86400"},
    {.name = "epoch_ms", TO_COUNT("timestamp", MILLISECONDS),
     .doc = "`epoch` in milliseconds, or the timestamp for such a count.",
     .example = "epoch_ms(TIMESTAMP '1970-01-01 00:00:01.5')", .result = "1500"},
    {.name = "epoch_ms", TO_COUNT("timestamptz", MILLISECONDS),
     .example = "epoch_ms(TIMESTAMPTZ '1970-01-01 01:00+01')", .result = "0"},
    {.name = "epoch_ms", TO_COUNT("date", MILLISECONDS),
     .example = "epoch_ms(DATE '1970-01-02')", .result = "86400000"},
    {.name = "epoch_ms", TO_COUNT("time", MILLISECONDS),
     .example = "epoch_ms(TIME '00:01')", .result = "60000"},
    {.name = "epoch_ms", TO_COUNT("interval", MILLISECONDS),
     .example = "epoch_ms(INTERVAL '2 seconds')", .result = "2000"},
    {.name = "epoch_ms", .signature = "(milliseconds bigint) -> timestamp",
     FROM_COUNT(MILLISECONDS), .example = "epoch_ms(1500)", .result = "1970-01-01 00:00:01.5"},
    {.name = "epoch_us", TO_COUNT("any", MICROSECONDS), .doc = "`epoch` in microseconds.",
     .example = "epoch_us(TIME '00:00:01.5')", .result = "1500000"},
    {.name = "epoch_ns", TO_COUNT("any", NANOSECONDS), .doc = "`epoch` in nanoseconds.",
     .example = "epoch_ns(INTERVAL '2 seconds')", .result = "2000000000"},
    {.name = "make_timestamp", .signature = "(microseconds bigint) -> timestamp",
     FROM_COUNT(MICROSECONDS), .doc = "The timestamp so many microseconds after 1970 began.",
     .example = "make_timestamp(1500000)", .result = "1970-01-01 00:00:01.5"},
    {.name = "make_timestamptz", .signature = "(microseconds bigint) -> timestamptz",
     FROM_COUNT(MICROSECONDS), .doc = "The instant so many microseconds after 1970 began in UTC.",
     .example = "make_timestamptz(1500000)", .result = "1970-01-01 00:00:01.5+00"},
    {.name = "make_timestamp_ms", .signature = "(milliseconds bigint) -> timestamp",
     FROM_COUNT(MILLISECONDS), .doc = "The timestamp so many milliseconds after 1970 began.",
     .example = "make_timestamp_ms(1500)", .result = "1970-01-01 00:00:01.5"},
    {.name = "make_timestamp_ns", .signature = "(nanoseconds bigint) -> timestamp",
     FROM_COUNT(NANOSECONDS), .doc = "The same for nanoseconds, rounded down to a microsecond.",
     .example = "make_timestamp_ns(1500)", .result = "1970-01-01 00:00:00.000001"},
    {.name = "to_timestamp", .signature = "(seconds double) -> timestamptz",
     .kernel = from_seconds, .flags = FUNCTION_CAN_FAIL,
     .doc = "The instant so many seconds after 1970 began in UTC.",
     .example = "to_timestamp(1700000000.5)", .result = "2023-11-14 22:13:20.5+00"},
    {0},
};
// clang-format on
