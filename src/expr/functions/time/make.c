// Makes dates, times, timestamps and intervals from their fields.
#include <inttypes.h>
#include <math.h>

#include "expr/functions/time/time_call.h"
#include "vector/text/datetime_text.h"

enum { TIMESTAMP_FIELDS = 6 };

// From the first three arguments.
static bool date_from_fields(const Call *call, size_t row, int64_t *days) {
    int64_t written_year = CALL_ARG(int64_t, call, 0, row);
    int64_t year = written_year + (written_year < 0);
    int64_t month = CALL_ARG(int64_t, call, 1, row);
    int64_t day = CALL_ARG(int64_t, call, 2, row);
    bool exists = written_year != 0 && calendar_has_day(year, month, day);
    *days = INT64_MAX;
    if (exists && year > CALENDAR_ORIGIN_YEAR && year <= INT32_MAX)
        *days = calendar_to_days((CivilDate){(int32_t)year, (int32_t)month, (int32_t)day});
    return date_in_range(*days) ||
           FAIL(call->err, SQLSTATE_DATETIME_FIELD_OVERFLOW,
                "%s out of range: %" PRId64 "-%02" PRId64 "-%02" PRId64,
                exists ? "date" : "date field value", written_year, month, day);
}

// From the three arguments that start at `arg`.
static bool time_from_fields(const Call *call, size_t arg, size_t row, int64_t *time) {
    int64_t hour = CALL_ARG(int64_t, call, arg, row);
    int64_t minute = CALL_ARG(int64_t, call, arg + 1, row);
    double second = CALL_ARG(double, call, arg + 2, row);
    double microseconds = rint(second * MICROSECONDS_PER_SECOND);
    *time = INT64_MAX;
    if (hour >= 0 && hour <= 24 && minute >= 0 && minute < 60 && microseconds >= 0 &&
        microseconds <= MICROSECONDS_PER_MINUTE)
        *time = (hour * 60 + minute) * MICROSECONDS_PER_MINUTE + (int64_t)microseconds;
    return *time <= MICROSECONDS_PER_DAY ||
           FAIL(call->err, SQLSTATE_DATETIME_FIELD_OVERFLOW,
                "time field value out of range: %" PRId64 ":%02" PRId64 ":%02g", hour, minute,
                second);
}

static bool make_date_row(const Call *call, size_t row) {
    int64_t days;
    TRY(date_from_fields(call, row, &days));
    CALL_RESULT(int32_t, call, row) = (int32_t)days;
    return true;
}
ROW_KERNEL(make_date)

static bool date_of_day_row(const Call *call, size_t row) {
    int32_t days = CALL_RESULT(int32_t, call, row) = CALL_ARG(int32_t, call, 0, row);
    return date_in_range(days) || call_out_of_range(call, "date");
}
ROW_KERNEL(date_of_day)

static void date_of_day_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    UNUSED(call);
    out->min = args[0].min;
    out->max = args[0].max;
}

static bool date_of_day_is_safe(const Expr *call, const Bounds *args) {
    UNUSED(call);
    return date_in_range(args[0].min) && date_in_range(args[0].max);
}

static bool make_time_row(const Call *call, size_t row) {
    return time_from_fields(call, 0, row, &CALL_RESULT(int64_t, call, row));
}
ROW_KERNEL(make_time)

// An offset counts eastwards here, as in a literal, and needs its sign.
static bool local_to_instant(const Call *call, size_t row, int64_t local, Int128 *instant) {
    const TimeZone *zone = call_zone(call);
    if (call->arg_count > TIMESTAMP_FIELDS) {
        TextCursor name = call_text(call, TIMESTAMP_FIELDS, row);
        char first = cursor_peek(&name, 0);
        int64_t offset;
        if (first == '+' || first == '-' || ascii_is_digit(first)) {
            TRY(zone_offset_parse(name, &offset, call->err));
            *instant = (Int128)local - offset;
            return true;
        }
        TRY(time_zone_find_any(name, &zone, call->err));
    }
    *instant = time_zone_to_utc(zone, local);
    return true;
}

static bool make_timestamp_row(const Call *call, size_t row) {
    int64_t days;
    int64_t time;
    TRY(date_from_fields(call, row, &days) && time_from_fields(call, 3, row, &time));
    Int128 timestamp = (Int128)days * MICROSECONDS_PER_DAY + time;
    if (call->result->type.id == TYPE_TIMESTAMPTZ && timestamp_in_range(timestamp))
        TRY(local_to_instant(call, row, (int64_t)timestamp, &timestamp));
    return call_set_timestamp(call, row, timestamp);
}
ROW_KERNEL(make_timestamp)

// ---- Intervals

static bool set_interval(const Call *call, size_t row, Int128 months, Int128 days, Int128 time) {
    CALL_RESULT(Interval, call, row) =
        (Interval){.months = (int32_t)months, .days = (int32_t)days, .microseconds = (int64_t)time};
    return (months == (int32_t)months && days == (int32_t)days && time == (int64_t)time) ||
           call_out_of_range(call, "interval");
}

// What is not a number, or too large for an interval, becomes a number that is too large.
static Int128 whole_microseconds(double amount, DateField unit) {
    double microseconds = rint(amount * (double)unit_size(unit));
    return fabs(microseconds) < 0x1p63 ? (int64_t)microseconds : (Int128)1 << 100;
}

static bool make_interval_row(const Call *call, size_t row) {
    enum { YEARS, MONTHS, WEEKS, DAYS, HOURS, MINUTES, SECONDS };
    Int128 fields[SECONDS];
    for (size_t arg = 0; arg < SECONDS; arg++)
        fields[arg] = CALL_ARG(int64_t, call, arg, row);
    Int128 time = (fields[HOURS] * 60 + fields[MINUTES]) * MICROSECONDS_PER_MINUTE +
                  whole_microseconds(CALL_ARG(double, call, SECONDS, row), FIELD_SECOND);
    return set_interval(call, row, fields[YEARS] * 12 + fields[MONTHS],
                        fields[WEEKS] * 7 + fields[DAYS], time);
}
ROW_KERNEL(make_interval)

// The variant is the unit.
static bool to_interval_row(const Call *call, size_t row) {
    DateField unit = (DateField)call_variant(call);
    if (call->args[0].type.id == TYPE_FLOAT64)
        return set_interval(call, row, 0, 0,
                            whole_microseconds(CALL_ARG(double, call, 0, row), unit));
    Int128 count = CALL_ARG(int64_t, call, 0, row);
    if (unit >= FIELD_MONTH) return set_interval(call, row, count * unit_size(unit), 0, 0);
    if (unit >= FIELD_DAY)
        return set_interval(call, row, 0, unit == FIELD_WEEK ? count * 7 : count, 0);
    return set_interval(call, row, 0, 0, count * unit_size(unit));
}
ROW_KERNEL(to_interval)

#define TO_INTERVAL(type, unit)                                                                    \
    .signature = "(n " type ") -> interval", .kernel = to_interval, .flags = FUNCTION_CAN_FAIL,    \
    .variant = (unit)

#define TIMESTAMP_PARAMETERS                                                                       \
    "year bigint, month bigint, mday bigint, hour bigint, min bigint, sec double"

// clang-format off
const Function make_functions[] = {
    {.name = "make_date", .signature = "(year bigint, month bigint, day bigint) -> date",
     .kernel = make_date, .flags = FUNCTION_CAN_FAIL,
     .doc = "The date with these fields. A negative year is BC.",
     .example = "make_date(2024, 2, 29)", .result = "2024-02-29"},
    {.name = "make_date", .signature = "(days integer) -> date", .kernel = date_of_day,
     .flags = FUNCTION_CAN_FAIL, .bounds = date_of_day_bounds, .is_safe = date_of_day_is_safe,
     .doc = "The date so many days after 1970-01-01.",
     .example = "make_date(19782)", .result = "2024-02-29"},
    {.name = "make_time", .signature = "(hour bigint, min bigint, sec double) -> time",
     .kernel = make_time, .flags = FUNCTION_CAN_FAIL, .doc = "The time with these fields.",
     .example = "make_time(8, 15, 23.5)", .result = "08:15:23.5"},
    {.name = "make_timestamp",
     .signature = "(" TIMESTAMP_PARAMETERS ") -> timestamp",
     .kernel = make_timestamp, .flags = FUNCTION_CAN_FAIL,
     .doc = "The timestamp with these fields.",
     .example = "make_timestamp(2024, 2, 29, 8, 15, 0)", .result = "2024-02-29 08:15:00"},
    {.name = "make_timestamptz",
     .signature = "(" TIMESTAMP_PARAMETERS ") -> timestamptz",
     .kernel = make_timestamp, .flags = FUNCTION_CAN_FAIL,
     .doc = "The instant with these fields, in the given zone or the session's.",
     .example = "make_timestamptz(2024, 2, 29, 8, 15, 0)", .result = "2024-02-29 08:15:00+00"},
    {.name = "make_timestamptz",
     .signature = "(" TIMESTAMP_PARAMETERS ", timezone text) -> timestamptz",
     .kernel = make_timestamp, .flags = FUNCTION_CAN_FAIL,
     .example = "make_timestamptz(2024, 2, 29, 8, 15, 0, 'Europe/Oslo')",
     .result = "2024-02-29 07:15:00+00"},
    {.name = "make_interval",
     .signature = "(years bigint = 0, months bigint = 0, weeks bigint = 0, days bigint = 0, "
                  "hours bigint = 0, mins bigint = 0, secs double = 0) -> interval",
     .kernel = make_interval, .flags = FUNCTION_CAN_FAIL, .doc = "The interval with these fields.",
     .example = "make_interval(days => 10, mins => 5)", .result = "10 days 00:05:00"},
    {.name = "to_millennia", TO_INTERVAL("bigint", FIELD_MILLENNIUM),
     .doc = "An interval of `n` millennia.",
     .example = "to_millennia(2)", .result = "2000 years"},
    {.name = "to_centuries", TO_INTERVAL("bigint", FIELD_CENTURY),
     .doc = "An interval of `n` centuries.",
     .example = "to_centuries(2)", .result = "200 years"},
    {.name = "to_decades", TO_INTERVAL("bigint", FIELD_DECADE),
     .doc = "An interval of `n` decades.",
     .example = "to_decades(2)", .result = "20 years"},
    {.name = "to_years", TO_INTERVAL("bigint", FIELD_YEAR),
     .doc = "An interval of `n` years.",
     .example = "to_years(2)", .result = "2 years"},
    {.name = "to_quarters", TO_INTERVAL("bigint", FIELD_QUARTER),
     .doc = "An interval of `n` quarters.",
     .example = "to_quarters(2)", .result = "6 mons"},
    {.name = "to_months", TO_INTERVAL("bigint", FIELD_MONTH),
     .doc = "An interval of `n` months.",
     .example = "to_months(14)", .result = "1 year 2 mons"},
    {.name = "to_weeks", TO_INTERVAL("bigint", FIELD_WEEK),
     .doc = "An interval of `n` weeks.",
     .example = "to_weeks(2)", .result = "14 days"},
    {.name = "to_days", TO_INTERVAL("bigint", FIELD_DAY),
     .doc = "An interval of `n` days.",
     .example = "to_days(40)", .result = "40 days"},
    {.name = "to_hours", TO_INTERVAL("bigint", FIELD_HOUR),
     .doc = "An interval of `n` hours.",
     .example = "to_hours(30)", .result = "30:00:00"},
    {.name = "to_minutes", TO_INTERVAL("bigint", FIELD_MINUTE),
     .doc = "An interval of `n` minutes.",
     .example = "to_minutes(90)", .result = "01:30:00"},
    {.name = "to_seconds", TO_INTERVAL("double", FIELD_SECOND),
     .doc = "An interval of `n` seconds.",
     .example = "to_seconds(1.5)", .result = "00:00:01.5"},
    {.name = "to_milliseconds", TO_INTERVAL("double", FIELD_MILLISECOND),
     .doc = "An interval of `n` milliseconds.",
     .example = "to_milliseconds(250)", .result = "00:00:00.25"},
    {.name = "to_microseconds", TO_INTERVAL("bigint", FIELD_MICROSECOND),
     .doc = "An interval of `n` microseconds.",
     .example = "to_microseconds(5)", .result = "00:00:00.000005"},
    {0},
};
// clang-format on
