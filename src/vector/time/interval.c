#include "vector/time/interval.h"

#include <math.h>

#include "vector/time/calendar.h"

static bool out_of_range(Error *err) {
    return FAIL(err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "interval out of range");
}

bool interval_add(Interval a, Interval b, Interval *out, Error *err) {
    if (__builtin_add_overflow(a.microseconds, b.microseconds, &out->microseconds) ||
        __builtin_add_overflow(a.days, b.days, &out->days) ||
        __builtin_add_overflow(a.months, b.months, &out->months))
        return out_of_range(err);
    return true;
}

bool interval_subtract(Interval a, Interval b, Interval *out, Error *err) {
    if (__builtin_sub_overflow(a.microseconds, b.microseconds, &out->microseconds) ||
        __builtin_sub_overflow(a.days, b.days, &out->days) ||
        __builtin_sub_overflow(a.months, b.months, &out->months))
        return out_of_range(err);
    return true;
}

static double round_to_millionths(double value) {
    return rint(value * 1e6) / 1e6;
}

// False for NaN.
static bool fits_32_bits(double value) {
    return value >= INT32_MIN && value <= INT32_MAX;
}

// PostgreSQL rounds the fractions to six places on their way down.
static bool from_fractions(double months, double days, double microseconds, Interval *out,
                           Error *err) {
    const double seconds_per_day = 86400;
    if (!fits_32_bits(months) || !fits_32_bits(days)) return out_of_range(err);
    double month_days = round_to_millionths((months - trunc(months)) * 30);
    double seconds = round_to_millionths((days - trunc(days) + month_days - trunc(month_days)) *
                                         seconds_per_day);
    double carried_days = trunc(seconds / seconds_per_day);
    seconds -= carried_days * seconds_per_day;
    days = trunc(days) + trunc(month_days) + carried_days;
    microseconds = rint(microseconds + seconds * 1e6);
    bool time_fits = microseconds >= -0x1p63 && microseconds < 0x1p63;
    if (!time_fits || !fits_32_bits(days)) return out_of_range(err);
    *out = (Interval){
        .months = (int32_t)months, .days = (int32_t)days, .microseconds = (int64_t)microseconds};
    return true;
}

bool interval_multiply(Interval interval, double factor, Interval *out, Error *err) {
    return from_fractions(interval.months * factor, interval.days * factor,
                          (double)interval.microseconds * factor, out, err);
}

bool interval_divide(Interval interval, double divisor, Interval *out, Error *err) {
    if (divisor == 0) return FAIL(err, SQLSTATE_DIVISION_BY_ZERO, "division by zero");
    return from_fractions(interval.months / divisor, interval.days / divisor,
                          (double)interval.microseconds / divisor, out, err);
}

// ---- Moving timestamps. These are false if the result is out of range.

static bool add_microseconds(int64_t *timestamp, Int128 microseconds) {
    Int128 moved = *timestamp + microseconds;
    *timestamp = (int64_t)moved;
    return timestamp_in_range(moved);
}

static bool add_days(int64_t *timestamp, int64_t days) {
    return add_microseconds(timestamp, (Int128)days * MICROSECONDS_PER_DAY);
}

static bool add_months(int64_t *timestamp, int64_t months) {
    int32_t today = timestamp_date(*timestamp);
    CivilDate date = calendar_from_days(today);
    months += ((int64_t)date.year - CALENDAR_ORIGIN_YEAR) * 12 + date.month - 1;
    TRY(months >= 12);
    date.year = (int32_t)(months / 12 + CALENDAR_ORIGIN_YEAR);
    date.month = (int32_t)(months % 12 + 1);
    date.day = MIN(date.day, calendar_month_days(date.year, date.month));
    return add_days(timestamp, calendar_to_days(date) - today);
}

static inline bool add_on_clock(int64_t *timestamp, bool (*add)(int64_t *, int64_t), int64_t amount,
                                const TimeZone *zone) {
    if (amount == 0) return true;
    if (!zone) return add(timestamp, amount);
    int64_t local = time_zone_to_local(zone, *timestamp);
    TRY(timestamp_is_finite(local) && add(&local, amount));
    *timestamp = time_zone_to_utc(zone, local);
    return timestamp_in_range(*timestamp);
}

bool timestamp_add_interval(int64_t timestamp, Interval interval, int sign, const TimeZone *zone,
                            int64_t *out, Error *err) {
    *out = timestamp;
    if (!timestamp_is_finite(timestamp)) return true;
    if (add_on_clock(out, add_months, (int64_t)sign * interval.months, zone) &&
        add_on_clock(out, add_days, (int64_t)sign * interval.days, zone) &&
        add_microseconds(out, (Int128)sign * interval.microseconds))
        return true;
    return FAIL(err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "timestamp out of range");
}
