// The operators on dates, times, timestamps and intervals.
#include <stdlib.h>

#include "expr/functions/hooks.h"
#include "expr/functions/time/time_call.h"
#include "kernel/date.h"
#include "vector/time/interval.h"

// An operator moves its first argument forwards by its second, unless the variant says otherwise.
enum { BACKWARDS = 1, SWAPPED = 2 };

static size_t moved_arg(int variant) {
    return variant == SWAPPED;
}

#define MOVED(Item, call, row) CALL_ARG(Item, call, moved_arg(call_variant(call)), row)
#define AMOUNT(Item, call, row) CALL_ARG(Item, call, 1 - moved_arg(call_variant(call)), row)

static int64_t direction(const Call *call) {
    return call_variant(call) == BACKWARDS ? -1 : 1;
}

static bool overflow(const Call *call, const char *message) {
    return FAIL(call->err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "%s", message);
}

// ---- Dates

static bool add_days_row(const Call *call, size_t row) {
    int64_t date = MOVED(int32_t, call, row);
    if (date_is_finite((int32_t)date)) {
        date += direction(call) * AMOUNT(int32_t, call, row);
        if (!date_in_range(date)) return overflow(call, "date out of range");
    }
    CALL_RESULT(int32_t, call, row) = (int32_t)date;
    return true;
}

static bool add_days(const Call *call) {
    size_t date = moved_arg(call_variant(call));
    return date_kernels()->add_days(call_operand(call, date), call_operand(call, 1 - date),
                                    direction(call) < 0, call->rows, call->result->values) ||
           call_each_row(call, add_days_row);
}

// Of a date plus or minus days, and of one date minus another.
static void day_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    const Bounds *date = &args[moved_arg(call->function->variant)];
    if (date->min == DATE_MINUS_INFINITY || date->max == DATE_INFINITY) return;
    bool subtracts = call->function->variant == BACKWARDS;
    out->min = args[0].min + (subtracts ? -args[1].max : args[1].min);
    out->max = args[0].max + (subtracts ? -args[1].min : args[1].max);
}

static bool days_stay_in_range(const Expr *call, const Bounds *args) {
    Bounds moved = bounds_of_type(call->type);
    day_bounds(call, args, &moved);
    return date_in_range((int64_t)moved.min) && date_in_range((int64_t)moved.max);
}

static bool subtract_dates_row(const Call *call, size_t row) {
    int32_t later = CALL_ARG(int32_t, call, 0, row);
    int32_t earlier = CALL_ARG(int32_t, call, 1, row);
    if (!date_is_finite(later) || !date_is_finite(earlier))
        return overflow(call, "cannot subtract infinite dates");
    return !__builtin_sub_overflow(later, earlier, &CALL_RESULT(int32_t, call, row)) ||
           overflow(call, "date out of range");
}

static bool subtract_dates(const Call *call) {
    return date_kernels()->days_between(call_operand(call, 0), call_operand(call, 1), call->rows,
                                        call->result->values) ||
           call_each_row(call, subtract_dates_row);
}

// ---- Timestamps

static const TimeZone *moved_zone(const Expr *call) {
    return zone_of_arg(call, moved_arg(call->function->variant));
}

static inline ALWAYS_INLINE bool add_to_timestamp_row(const Call *call, size_t row) {
    return timestamp_add_interval(MOVED(int64_t, call, row), AMOUNT(Interval, call, row),
                                  (int)direction(call), moved_zone(call->expr),
                                  &CALL_RESULT(int64_t, call, row), call->err);
}

// Takes intervals that are a number of microseconds whatever they are added to. False, and the
// result is of no use, if one is not or any value is near the end of the range.
static bool add_fixed_spans(const Call *call) {
    enum { MAX_DAYS = 1000000 };
    const int64_t margin = MAX_DAYS * MICROSECONDS_PER_DAY;
    size_t moved = moved_arg(call_variant(call));
    const int64_t *timestamps = call->args[moved].values;
    const Interval *intervals = call->args[1 - moved].values;
    size_t timestamp_step = !call_arg_is_constant(call, moved);
    size_t interval_step = !call_arg_is_constant(call, 1 - moved);
    int32_t max_days = moved_zone(call->expr) ? 0 : MAX_DAYS;
    int64_t sign = direction(call);
    int64_t *restrict out = call->result->values;
    for (size_t row = 0; row < call->rows; row++) {
        int64_t timestamp = timestamps[row * timestamp_step];
        Interval interval = intervals[row * interval_step];
        TRY(interval.months == 0 && interval.days >= -max_days && interval.days <= max_days);
        TRY(interval.microseconds > -margin && interval.microseconds < margin);
        TRY(timestamp > DATE_FIRST * MICROSECONDS_PER_DAY + 2 * margin &&
            timestamp < TIMESTAMP_INFINITY - 2 * margin);
        out[row] =
            timestamp + sign * (interval.days * MICROSECONDS_PER_DAY + interval.microseconds);
    }
    return true;
}

static bool add_to_timestamp(const Call *call) {
    return add_fixed_spans(call) || call_each_row(call, add_to_timestamp_row);
}

static bool timestamps_stay_in_range(const Expr *call, const Bounds *args) {
    enum { LONGEST_MONTH_DAYS = 31 };
    size_t moved = moved_arg(call->function->variant);
    const Expr *amount = call->args[1 - moved];
    if (amount->kind != EXPR_CONSTANT || amount->value.is_null) return false;
    Interval interval = amount->value.as.interval;
    Int128 days = llabs(interval.months) * LONGEST_MONTH_DAYS + llabs(interval.days);
    Int128 reach = days * MICROSECONDS_PER_DAY +
                   MAX((Int128)interval.microseconds, -(Int128)interval.microseconds);
    if (moved_zone(call)) reach += 4 * TIME_ZONE_REACH; // Two trips to the zone's clock and back.
    return timestamp_in_range(args[moved].min - reach) &&
           timestamp_in_range(args[moved].max + reach);
}

// A date moves as its midnight does, and by a time as by an interval.
static bool bind_midnight(BIND_PARAMETERS) {
    for (uint32_t i = 0; i < count; i++) {
        Type type = i == moved_arg(function->variant) ? *result : type_of(TYPE_INTERVAL);
        TRY(args[i] = build_cast(builder, args[i], type, CAST_IMPLICIT));
    }
    return true;
}

static bool subtract_timestamps_row(const Call *call, size_t row) {
    int64_t later = CALL_ARG(int64_t, call, 0, row);
    int64_t earlier = CALL_ARG(int64_t, call, 1, row);
    if (!timestamp_is_finite(later) || !timestamp_is_finite(earlier))
        return overflow(call, "cannot subtract infinite timestamps");
    int64_t span;
    if (__builtin_sub_overflow(later, earlier, &span))
        return overflow(call, "interval out of range");
    CALL_RESULT(Interval, call, row) = (Interval){.days = (int32_t)(span / MICROSECONDS_PER_DAY),
                                                  .microseconds = span % MICROSECONDS_PER_DAY};
    return true;
}
ROW_KERNEL(subtract_timestamps)

static bool spans_stay_in_range(const Expr *call, const Bounds *args) {
    UNUSED(call);
    Bounds both = bounds_union(args[0], args[1]);
    return timestamp_in_range(both.min) && timestamp_in_range(both.max) &&
           both.max - both.min <= INT64_MAX;
}

// ---- Times of day

static bool add_to_time_row(const Call *call, size_t row) {
    int64_t amount = AMOUNT(Interval, call, row).microseconds % MICROSECONDS_PER_DAY;
    CALL_RESULT(int64_t, call, row) =
        timestamp_time(timestamp_time(MOVED(int64_t, call, row)) + direction(call) * amount);
    return true;
}
ROW_KERNEL(add_to_time)

// A file may hold any number as a time, so the difference wraps around in place of overflowing.
static bool subtract_times_row(const Call *call, size_t row) {
    uint64_t span = CALL_ARG(uint64_t, call, 0, row) - CALL_ARG(uint64_t, call, 1, row);
    CALL_RESULT(Interval, call, row) = (Interval){.microseconds = (int64_t)span};
    return true;
}
ROW_KERNEL(subtract_times)

// ---- Intervals

static bool add_intervals_row(const Call *call, size_t row) {
    return interval_add(CALL_ARG(Interval, call, 0, row), CALL_ARG(Interval, call, 1, row),
                        &CALL_RESULT(Interval, call, row), call->err);
}
ROW_KERNEL(add_intervals)

static bool subtract_intervals_row(const Call *call, size_t row) {
    return interval_subtract(CALL_ARG(Interval, call, 0, row), CALL_ARG(Interval, call, 1, row),
                             &CALL_RESULT(Interval, call, row), call->err);
}
ROW_KERNEL(subtract_intervals)

static bool negate_interval_row(const Call *call, size_t row) {
    return interval_subtract((Interval){0}, CALL_ARG(Interval, call, 0, row),
                             &CALL_RESULT(Interval, call, row), call->err);
}
ROW_KERNEL(negate_interval)

static bool multiply_interval_row(const Call *call, size_t row) {
    return interval_multiply(MOVED(Interval, call, row), AMOUNT(double, call, row),
                             &CALL_RESULT(Interval, call, row), call->err);
}
ROW_KERNEL(multiply_interval)

static bool divide_interval_row(const Call *call, size_t row) {
    return interval_divide(CALL_ARG(Interval, call, 0, row), CALL_ARG(double, call, 1, row),
                           &CALL_RESULT(Interval, call, row), call->err);
}
ROW_KERNEL(divide_interval)

// clang-format off
const Function datetime_arithmetic_functions[] = {
    {.name = "+", .signature = "(d date, days integer) -> date", .kernel = add_days,
     .flags = FUNCTION_CAN_FAIL, .bounds = day_bounds, .is_safe = days_stay_in_range,
     .doc = "Moves a date or a time forwards. A day that the new month lacks becomes its last.",
     .example = "DATE '2024-02-28' + 2", .result = "2024-03-01"},
    {.name = "+", .signature = "(days integer, d date) -> date", .kernel = add_days,
     .flags = FUNCTION_CAN_FAIL, .variant = SWAPPED, .bounds = day_bounds,
     .is_safe = days_stay_in_range,
     .example = "1 + DATE '2024-02-28'", .result = "2024-02-29"},
    {.name = "+", .signature = "(d date, i interval) -> timestamp", .kernel = add_to_timestamp,
     .flags = FUNCTION_CAN_FAIL, .bind = bind_midnight, .is_safe = timestamps_stay_in_range,
     .example = "DATE '2024-01-31' + INTERVAL '1 month'", .result = "2024-02-29 00:00:00"},
    {.name = "+", .signature = "(i interval, d date) -> timestamp", .kernel = add_to_timestamp,
     .flags = FUNCTION_CAN_FAIL, .variant = SWAPPED, .bind = bind_midnight,
     .is_safe = timestamps_stay_in_range,
     .example = "INTERVAL '1 hour' + DATE '2024-01-31'", .result = "2024-01-31 01:00:00"},
    {.name = "+", .signature = "(d date, t time) -> timestamp", .kernel = add_to_timestamp,
     .flags = FUNCTION_CAN_FAIL, .bind = bind_midnight, .is_safe = timestamps_stay_in_range,
     .example = "DATE '2024-01-31' + TIME '12:30'", .result = "2024-01-31 12:30:00"},
    {.name = "+", .signature = "(t time, d date) -> timestamp", .kernel = add_to_timestamp,
     .flags = FUNCTION_CAN_FAIL, .variant = SWAPPED, .bind = bind_midnight,
     .is_safe = timestamps_stay_in_range,
     .example = "TIME '24:00' + DATE '2024-01-31'", .result = "2024-02-01 00:00:00"},
    {.name = "+", .signature = "(t timestamp, i interval) -> timestamp",
     .kernel = add_to_timestamp, .flags = FUNCTION_CAN_FAIL, .is_safe = timestamps_stay_in_range,
     .example = "TIMESTAMP '2024-01-31' + INTERVAL '1 day'", .result = "2024-02-01 00:00:00"},
    {.name = "+", .signature = "(i interval, t timestamp) -> timestamp",
     .kernel = add_to_timestamp, .flags = FUNCTION_CAN_FAIL, .variant = SWAPPED,
     .is_safe = timestamps_stay_in_range,
     .example = "INTERVAL '1 year' + TIMESTAMP '2024-02-29'", .result = "2025-02-28 00:00:00"},
    {.name = "+", .signature = "(t timestamptz, i interval) -> timestamptz",
     .kernel = add_to_timestamp, .flags = FUNCTION_CAN_FAIL, .is_safe = timestamps_stay_in_range,
     .example = "TIMESTAMPTZ '2024-01-31' + INTERVAL '1 day'", .result = "2024-02-01 00:00:00+00"},
    {.name = "+", .signature = "(i interval, t timestamptz) -> timestamptz",
     .kernel = add_to_timestamp, .flags = FUNCTION_CAN_FAIL, .variant = SWAPPED,
     .is_safe = timestamps_stay_in_range,
     .example = "INTERVAL '1 year' + TIMESTAMPTZ '2024-02-29'", .result = "2025-02-28 00:00:00+00"},
    {.name = "+", .signature = "(t time, i interval) -> time", .kernel = add_to_time,
     .example = "TIME '23:00' + INTERVAL '2 hours'", .result = "01:00:00"},
    {.name = "+", .signature = "(i interval, t time) -> time", .kernel = add_to_time,
     .variant = SWAPPED, .example = "INTERVAL '1 day' + TIME '23:00'", .result = "23:00:00"},
    {.name = "+", .signature = "(a interval, b interval) -> interval", .kernel = add_intervals,
     .flags = FUNCTION_CAN_FAIL,
     .example = "INTERVAL '1 day' + INTERVAL '1 hour'", .result = "1 day 01:00:00"},
    {.name = "-", .signature = "(d date, days integer) -> date", .kernel = add_days,
     .flags = FUNCTION_CAN_FAIL, .variant = BACKWARDS, .bounds = day_bounds,
     .is_safe = days_stay_in_range,
     .doc = "Moves a date or a time backwards, or gives the span between two.",
     .example = "DATE '2024-03-01' - 1", .result = "2024-02-29"},
    {.name = "-", .signature = "(a date, b date) -> integer", .kernel = subtract_dates,
     .flags = FUNCTION_CAN_FAIL, .variant = BACKWARDS, .bounds = day_bounds,
     .example = "DATE '2024-03-01' - DATE '2024-02-01'", .result = "29"},
    {.name = "-", .signature = "(d date, i interval) -> timestamp", .kernel = add_to_timestamp,
     .flags = FUNCTION_CAN_FAIL, .variant = BACKWARDS, .bind = bind_midnight,
     .is_safe = timestamps_stay_in_range,
     .example = "DATE '2024-03-31' - INTERVAL '1 month'", .result = "2024-02-29 00:00:00"},
    {.name = "-", .signature = "(t timestamp, i interval) -> timestamp",
     .kernel = add_to_timestamp, .flags = FUNCTION_CAN_FAIL, .variant = BACKWARDS,
     .is_safe = timestamps_stay_in_range,
     .example = "TIMESTAMP '2024-01-31' - INTERVAL '1 hour'", .result = "2024-01-30 23:00:00"},
    {.name = "-", .signature = "(a timestamp, b timestamp) -> interval",
     .kernel = subtract_timestamps, .flags = FUNCTION_CAN_FAIL, .is_safe = spans_stay_in_range,
     .example = "TIMESTAMP '2024-03-01 06:00' - '2024-02-01'", .result = "29 days 06:00:00"},
    {.name = "-", .signature = "(t timestamptz, i interval) -> timestamptz",
     .kernel = add_to_timestamp, .flags = FUNCTION_CAN_FAIL, .variant = BACKWARDS,
     .is_safe = timestamps_stay_in_range,
     .example = "TIMESTAMPTZ '2024-01-31' - INTERVAL '1 hour'", .result = "2024-01-30 23:00:00+00"},
    {.name = "-", .signature = "(a timestamptz, b timestamptz) -> interval",
     .kernel = subtract_timestamps, .flags = FUNCTION_CAN_FAIL, .is_safe = spans_stay_in_range,
     .example = "TIMESTAMPTZ '2024-03-01 06:00' - '2024-02-01'", .result = "29 days 06:00:00"},
    {.name = "-", .signature = "(t time, i interval) -> time", .kernel = add_to_time,
     .variant = BACKWARDS, .example = "TIME '01:00' - INTERVAL '2 hours'", .result = "23:00:00"},
    {.name = "-", .signature = "(a time, b time) -> interval", .kernel = subtract_times,
     .example = "TIME '01:00' - TIME '02:30'", .result = "-01:30:00"},
    {.name = "-", .signature = "(a interval, b interval) -> interval",
     .kernel = subtract_intervals, .flags = FUNCTION_CAN_FAIL,
     .example = "INTERVAL '1 day' - INTERVAL '1 hour'", .result = "1 day -01:00:00"},
    {.name = "-", .signature = "(i interval) -> interval", .kernel = negate_interval,
     .flags = FUNCTION_CAN_FAIL, .example = "-INTERVAL '2 days'", .result = "-2 days"},
    {.name = "*", .signature = "(i interval, factor double) -> interval",
     .kernel = multiply_interval, .flags = FUNCTION_CAN_FAIL,
     .doc = "Scales an interval. Fractions go to the next field, at 30 days to the month.",
     .example = "INTERVAL '1 month' * 1.5", .result = "1 mon 15 days"},
    {.name = "*", .signature = "(factor double, i interval) -> interval",
     .kernel = multiply_interval, .flags = FUNCTION_CAN_FAIL, .variant = SWAPPED,
     .example = "3 * INTERVAL '20 minutes'", .result = "01:00:00"},
    {.name = "/", .signature = "(i interval, divisor double) -> interval",
     .kernel = divide_interval, .flags = FUNCTION_CAN_FAIL,
     .doc = "Divides an interval. Fractions go to the next field, at 30 days to the month.",
     .example = "INTERVAL '1 day' / 4", .result = "06:00:00"},
    {.name = "date_add", .signature = "(d date, days integer) -> date", .kernel = add_days,
     .flags = FUNCTION_CAN_FAIL, .bounds = day_bounds, .is_safe = days_stay_in_range,
     .doc = "The same as `+`.",
     .example = "date_add(DATE '2024-02-28', 2)", .result = "2024-03-01"},
    {.name = "date_add", .signature = "(d date, i interval) -> timestamp",
     .kernel = add_to_timestamp, .flags = FUNCTION_CAN_FAIL, .bind = bind_midnight,
     .is_safe = timestamps_stay_in_range,
     .example = "date_add(DATE '2024-01-31', INTERVAL '1 month')", .result = "2024-02-29 00:00:00"},
    {.name = "date_add", .signature = "(t timestamp, i interval) -> timestamp",
     .kernel = add_to_timestamp, .flags = FUNCTION_CAN_FAIL, .is_safe = timestamps_stay_in_range,
     .example = "date_add(TIMESTAMP '2024-01-31', '1 hour')", .result = "2024-01-31 01:00:00"},
    {.name = "date_add", .signature = "(t timestamptz, i interval) -> timestamptz",
     .kernel = add_to_timestamp, .flags = FUNCTION_CAN_FAIL, .is_safe = timestamps_stay_in_range,
     .example = "date_add(TIMESTAMPTZ '2024-01-31', '1 day')", .result = "2024-02-01 00:00:00+00"},
    {.name = "date_add", .signature = "(t time, i interval) -> time", .kernel = add_to_time,
     .example = "date_add(TIME '23:00', '2 hours')", .result = "01:00:00"},
    {0},
};
// clang-format on
