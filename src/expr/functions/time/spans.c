// The span between two times, in calendar terms or as a count of units, and whether spans overlap.
#include "expr/failures.h"
#include "expr/functions/hooks.h"
#include "expr/functions/time/field_call.h"
#include "expr/session/server_control.h"
#include "vector/time/date_field_names.h"

// ---- age

// Field by field, between clock readings. Days are borrowed from the month of `earlier`.
static Interval subtract_fields(int64_t later, int64_t earlier) {
    CivilDate to = calendar_from_days(timestamp_date(later));
    CivilDate from = calendar_from_days(timestamp_date(earlier));
    Interval span = {.months = (int32_t)(calendar_months(to) - calendar_months(from)),
                     .days = to.day - from.day,
                     .microseconds = timestamp_time(later) - timestamp_time(earlier)};
    if (span.microseconds < 0) {
        span.microseconds += MICROSECONDS_PER_DAY;
        span.days--;
    }
    if (span.days < 0) {
        span.days += calendar_month_days(from.year, from.month);
        span.months--;
    }
    return span;
}

static int64_t last_midnight(const Call *call) {
    const ExprSession *session = call->expr->session;
    int64_t now =
        time_zone_to_local(call_zone(call), session ? session->transaction_start : instant_now());
    return time_zone_to_utc(zone_of_arg(call->expr, 0), now - timestamp_time(now));
}

static bool age_row(const Call *call, size_t row) {
    int64_t end = call->arg_count == 2 ? CALL_ARG(int64_t, call, 0, row) : last_midnight(call);
    int64_t start = CALL_ARG(int64_t, call, call->arg_count - 1, row);
    if (!timestamp_is_finite(start) || !timestamp_is_finite(end))
        return call_out_of_range(call, "timestamp");
    const TimeZone *zone = zone_of_arg(call->expr, 0);
    Interval span = subtract_fields(time_zone_to_local(zone, MAX(start, end)),
                                    time_zone_to_local(zone, MIN(start, end)));
    if (end < start)
        span = (Interval){
            .months = -span.months, .days = -span.days, .microseconds = -span.microseconds};
    CALL_RESULT(Interval, call, row) = span;
    return true;
}
ROW_KERNEL(age)

static bool transaction_age_row(const Call *call, size_t row) {
    enum { FIRST_ORDINARY_XID = 3 }; // Those before it are older than all others.
    const ServerControl *control;
    TRY(session_find_server(call->expr->session, &control, call->err));
    uint32_t xid = CALL_ARG(uint32_t, call, 0, row);
    CALL_RESULT(int32_t, call, row) =
        xid < FIRST_ORDINARY_XID ? INT32_MAX : (int32_t)((uint32_t)control->transaction_id - xid);
    return true;
}
ROW_KERNEL(transaction_age)

// ---- date_diff and date_sub

enum { BOUNDARIES, WHOLE_UNITS };

// DuckDB counts the days for any field that numbers them, and seconds for the epoch.
static DateField counted_unit(DateField field) {
    if (field == FIELD_EPOCH) return FIELD_SECOND;
    bool numbers_days =
        (field >= FIELD_DAY_OF_WEEK && field <= FIELD_DAY_OF_YEAR) || field == FIELD_JULIAN;
    return numbers_days ? FIELD_DAY : field;
}

static bool can_count(TypeId type, DateField unit) {
    return type == TYPE_TIME ? unit <= FIELD_HOUR
                             : unit <= FIELD_MILLENNIUM || unit == FIELD_ISO_YEAR;
}

typedef struct Moment {
    int64_t instant, local;
} Moment;

// Weeks are whole multiples of seven days, whichever day they start on.
static inline ALWAYS_INLINE Int128 count_boundaries(Moment start, Moment end, DateField unit) {
    if (unit < FIELD_DAY) {
        int64_t size = unit_size(unit);
        int64_t offset_change = (end.local - end.instant) - (start.local - start.instant);
        Int128 count = (Int128)floor_divide(end.local, size) - floor_divide(start.local, size);
        return offset_change == 0 ? count : (count * size - offset_change) / size;
    }
    int32_t from = timestamp_date(start.local);
    int32_t to = timestamp_date(end.local);
    if (unit <= FIELD_WEEK) return unit == FIELD_DAY ? to - from : (to - from) / 7;
    if (unit == FIELD_ISO_YEAR)
        return calendar_from_days_later(to, 3 - calendar_weekday(to)).year -
               calendar_from_days_later(from, 3 - calendar_weekday(from)).year;
    return floor_divide(calendar_months(calendar_from_days(to)), unit_size(unit)) -
           floor_divide(calendar_months(calendar_from_days(from)), unit_size(unit));
}

// A month is complete on the last day of a shorter one.
static int64_t count_whole_months(int64_t start, int64_t end) {
    CivilDate from = calendar_from_days(timestamp_date(start));
    CivilDate to = calendar_from_days(timestamp_date(end));
    int32_t due = MIN(from.day, calendar_month_days(to.year, to.month));
    bool is_short = to.day < due || (to.day == due && timestamp_time(end) < timestamp_time(start));
    return calendar_months(to) - calendar_months(from) - is_short;
}

static inline ALWAYS_INLINE Int128 count_whole_units(Moment start, Moment end, DateField unit) {
    if (unit < FIELD_DAY) return ((Int128)end.instant - start.instant) / unit_size(unit);
    if (unit <= FIELD_WEEK) return ((Int128)end.local - start.local) / unit_size(unit);
    int64_t months = start.local <= end.local ? count_whole_months(start.local, end.local)
                                              : -count_whole_months(end.local, start.local);
    return months / unit_size(unit == FIELD_ISO_YEAR ? FIELD_YEAR : unit);
}

static inline Moment moment_at(const TimeZone *zone, int64_t instant) {
    return (Moment){instant, zone ? time_zone_to_local(zone, instant) : instant};
}

static inline ALWAYS_INLINE bool count_rows(const Call *call, size_t first, size_t end,
                                            DateField unit) {
    const TimeZone *zone = zone_of_arg(call->expr, 1);
    bool counts_boundaries = call_variant(call) == BOUNDARIES;
    for (size_t row = first; row < end; row++) {
        Moment from = moment_at(zone, CALL_ARG(int64_t, call, 1, row));
        Moment to = moment_at(zone, CALL_ARG(int64_t, call, 2, row));
        Int128 count = 0;
        if (!timestamp_is_finite(from.local) || !timestamp_is_finite(to.local))
            TRY(call_set_null(call, row));
        else
            count = counts_boundaries ? count_boundaries(from, to, unit)
                                      : count_whole_units(from, to, unit);
        CALL_RESULT(int64_t, call, row) = (int64_t)count;
        if (count != (int64_t)count && !call_is_null(call, row))
            return fail_out_of_range(type_of(TYPE_INT64), call->err);
    }
    return true;
}

// A constant unit turns the divisions into multiplications.
static bool count_in_unit(const Call *call, size_t first, size_t end, DateField unit) {
    switch (unit) {
    case FIELD_SECOND: return count_rows(call, first, end, FIELD_SECOND);
    case FIELD_MINUTE: return count_rows(call, first, end, FIELD_MINUTE);
    case FIELD_HOUR: return count_rows(call, first, end, FIELD_HOUR);
    case FIELD_DAY: return count_rows(call, first, end, FIELD_DAY);
    case FIELD_MONTH: return count_rows(call, first, end, FIELD_MONTH);
    default: return count_rows(call, first, end, unit);
    }
}

static bool count_units(const Call *call) {
    size_t step = call_arg_is_constant(call, 0) ? call->rows : 1;
    memset(call->result->values, 0, call->rows * sizeof(int64_t));
    for (size_t first = 0; first < call->rows; first += step) {
        if (call_first_value(call, first, first + step) == first + step) continue;
        DateField unit = counted_unit(date_field_named(call_text(call, 0, first)));
        TypeId type = call->args[1].type.id;
        if (!can_count(type, unit))
            return refuse_field(&(FieldRows){.call = call, .first = first}, type,
                                unit != FIELD_UNKNOWN);
        TRY(count_in_unit(call, first, first + step, unit));
    }
    return true;
}

static bool count_can_fail(const Expr *call) {
    DateField unit = counted_unit(constant_field(call->args[0]));
    return unit == FIELD_MICROSECOND || !can_count(call->args[1]->type.id, unit);
}

// Either count is within one of the span divided by the unit's least length.
static void count_bounds(const Expr *call, const Bounds *args, Bounds *out) {
    enum { SHORTEST_MONTH_DAYS = 28 };
    DateField unit = counted_unit(constant_field(call->args[0]));
    if (unit > FIELD_MILLENNIUM) return;
    int64_t size =
        unit_size(unit) * (unit >= FIELD_MONTH ? SHORTEST_MONTH_DAYS * MICROSECONDS_PER_DAY : 1);
    Bounds start = bounds_to_local(zone_of_arg(call, 1), args[1]);
    Bounds end = bounds_to_local(zone_of_arg(call, 2), args[2]);
    out->min = MIN(end.min - start.max, 0) / size - 1;
    out->max = MAX(end.max - start.min, 0) / size + 1;
}

// Settles the type of the last two arguments, which is that of a timestamp or a time.
static bool bind_ends(BIND_PARAMETERS) {
    bool is_untyped = args[1]->type.id == TYPE_UNKNOWN && args[2]->type.id == TYPE_UNKNOWN;
    if (is_untyped) TRY(bind_dated_source(builder, function, args, count, result));
    TRY(bind_dates_as_timestamps(builder, function, args, count, result));
    TRY(build_common_type(builder, args + 1, 2, function->name));
    return args[2]->type.id == TYPE_TIME ||
           bind_dated_source(builder, function, args, count, result);
}

// ---- OVERLAPS

typedef struct Period {
    int64_t start, end;
    bool has_start, has_end; // One end alone counts as the start.
} Period;

static Period read_period(const Call *call, size_t arg, size_t row) {
    int64_t a = CALL_ARG(int64_t, call, arg, row);
    int64_t b = CALL_ARG(int64_t, call, arg + 1, row);
    bool has_a = !call_arg_is_null(call, arg, row);
    bool has_b = !call_arg_is_null(call, arg + 1, row);
    if (has_a && has_b) return (Period){MIN(a, b), MAX(a, b), true, true};
    return (Period){.start = has_a ? a : b, .has_start = has_a || has_b};
}

static bool overlaps_row(const Call *call, size_t row) {
    Period a = read_period(call, 0, row);
    Period b = read_period(call, 2, row);
    const Period *first = a.start <= b.start ? &a : &b;
    const Period *second = a.start <= b.start ? &b : &a;
    bool starts_within = a.start != b.start && first->has_end && second->start < first->end;
    CALL_RESULT(uint8_t, call, row) = starts_within || a.start == b.start;
    bool is_known = a.has_start && b.has_start && (starts_within || (a.has_end && b.has_end));
    return is_known || call_set_null(call, row);
}
ROW_KERNEL(overlaps)

static bool bind_overlaps(BIND_PARAMETERS) {
    for (uint32_t i = 0; i < count; i += 2) {
        if (args[i + 1]->type.id != TYPE_INTERVAL) continue;
        if (args[i]->type.id == TYPE_UNKNOWN)
            TRY(args[i] = build_cast(builder, args[i], type_of(TYPE_TIMESTAMPTZ), CAST_IMPLICIT));
        TRY(args[i + 1] = build_call(builder, "+", args + i, 2));
    }
    TRY(bind_dates_as_timestamps(builder, function, args, count, result));
    bool is_untyped = true;
    for (uint32_t i = 0; i < count; i++)
        is_untyped &= args[i]->type.id == TYPE_UNKNOWN;
    if (is_untyped)
        TRY(args[0] = build_cast(builder, args[0], type_of(TYPE_TIMESTAMPTZ), CAST_IMPLICIT));
    TRY(build_common_type(builder, args, count, "OVERLAPS"));
    return args[0]->type.id == TYPE_TIME ||
           bind_dated_source(builder, function, args, count, result);
}

#define COUNT_UNITS(kind)                                                                          \
    .signature = "(unit text, start any, end any) -> bigint", .kernel = count_units,               \
    .variant = (kind), .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL, .bind = bind_ends,       \
    .can_fail = count_can_fail, .bounds = count_bounds

// clang-format off
const Function span_functions[] = {
    {.name = "age", .signature = "(end timestamp, start timestamp) -> interval", .kernel = age,
     .flags = FUNCTION_CAN_FAIL,
     .doc = "The span in years, months and days. Without `end`, it runs to the start of today.",
     .example = "age(TIMESTAMP '2024-04-10', '1957-06-13')", .result = "66 years 9 mons 27 days"},
    {.name = "age", .signature = "(end timestamptz, start timestamptz) -> interval", .kernel = age,
     .flags = FUNCTION_CAN_FAIL,
     .example = "age(DATE '2024-03-01', DATE '2024-01-31')", .result = "1 mon 1 day"},
    {.name = "age", .signature = "(start timestamp) -> interval", .kernel = age,
     .flags = FUNCTION_CAN_FAIL,
     .example = "age(current_date - INTERVAL '1 hour')", .result = "01:00:00"},
    {.name = "age", .signature = "(start timestamptz) -> interval", .kernel = age,
     .flags = FUNCTION_CAN_FAIL, .example = "age(current_date - 1)", .result = "1 day"},
    {.name = "age", .signature = "(transaction xid) -> integer", .kernel = transaction_age,
     .doc = "How many transactions have started since. The catalogs' `xmin` is as old as can be.",
     .example = "age('2'::xid)", .result = "2147483647"},
    {.name = "date_diff", COUNT_UNITS(BOUNDARIES),
     .doc = "How many times a unit starts between two dates, times or timestamps.",
     .example = "date_diff('month', DATE '2024-01-31', DATE '2024-02-01')", .result = "1"},
    {.name = "datediff", .alias_of = "date_diff"},
    {.name = "date_sub", COUNT_UNITS(WHOLE_UNITS),
     .doc = "How many whole units lie between two dates, times or timestamps.",
     .example = "date_sub('month', DATE '2024-01-31', DATE '2024-02-01')", .result = "0"},
    {.name = "datesub", .alias_of = "date_sub"},
    {.name = "overlaps", .signature = "(start1 any, end1 any, start2 any, end2 any) -> boolean",
     .kernel = overlaps, .flags = FUNCTION_HANDLES_NULLS, .bind = bind_overlaps,
     .doc = "Whether two periods share a moment. Each leaves out its end, which may be an interval.",
     .example = "(TIME '09:00', TIME '10:00') OVERLAPS (TIME '10:00', INTERVAL '1 hour')",
     .result = "f"},
    {0},
};
// clang-format on
