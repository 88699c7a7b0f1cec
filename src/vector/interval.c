#include "vector/interval.h"

#include <math.h>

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
