// The Gregorian calendar, extended backwards, over days counted from 1970-01-01. Years are
// astronomical: year 0 is 1 BC.
#pragma once

#include "kernel/date_field.h"

#define DATE_INFINITY INT32_MAX
#define DATE_MINUS_INFINITY INT32_MIN
#define TIMESTAMP_INFINITY INT64_MAX
#define TIMESTAMP_MINUS_INFINITY INT64_MIN

enum { EPOCH_YEAR = 1970, MICROSECONDS_PER_MILLISECOND = 1000, NANOSECONDS_PER_MICROSECOND = 1000 };

// calendar_to_days counts years from March, which puts the leap day last, and from a year so far
// back that nothing is negative.
enum { CALENDAR_ORIGIN_YEAR = -400 * 20000 };
#define CALENDAR_ORIGIN_DAY (-719468 - 20000LL * DAYS_PER_400_YEARS)

static inline bool date_is_finite(int32_t date) {
    return date != DATE_INFINITY && date != DATE_MINUS_INFINITY;
}

static inline bool timestamp_is_finite(int64_t timestamp) {
    return timestamp != TIMESTAMP_INFINITY && timestamp != TIMESTAMP_MINUS_INFINITY;
}

static inline int32_t timestamp_date_or_infinity(int64_t timestamp) {
    if (timestamp_is_finite(timestamp)) return timestamp_date(timestamp);
    return timestamp < 0 ? DATE_MINUS_INFINITY : DATE_INFINITY;
}

static inline bool date_in_range(int64_t days) {
    return days >= DATE_FIRST && days <= DATE_LAST;
}

// The last is in the year 294247, where 64 bits run out.
static inline bool timestamp_in_range(Int128 microseconds) {
    return microseconds >= DATE_FIRST * MICROSECONDS_PER_DAY && microseconds < TIMESTAMP_INFINITY;
}

// How far `value` lies above a multiple of `size`.
static inline ALWAYS_INLINE int64_t floor_remainder(int64_t value, int64_t size) {
    int64_t rest = value % size;
    return rest < 0 ? rest + size : rest;
}

static inline ALWAYS_INLINE int64_t floor_divide(int64_t value, int64_t size) {
    return value / size - (value % size < 0);
}

// Of a unit of time: in microseconds up to a week, and in months from a month.
static inline ALWAYS_INLINE int64_t unit_size(DateField unit) {
    static const int64_t sizes[FIELD_MILLENNIUM + 1] = {
        [FIELD_MICROSECOND] = 1,
        [FIELD_MILLISECOND] = 1000,
        [FIELD_SECOND] = MICROSECONDS_PER_SECOND,
        [FIELD_MINUTE] = MICROSECONDS_PER_MINUTE,
        [FIELD_HOUR] = MICROSECONDS_PER_HOUR,
        [FIELD_DAY] = MICROSECONDS_PER_DAY,
        [FIELD_WEEK] = 7 * MICROSECONDS_PER_DAY,
        [FIELD_MONTH] = 1,
        [FIELD_QUARTER] = 3,
        [FIELD_YEAR] = 12,
        [FIELD_DECADE] = 120,
        [FIELD_CENTURY] = 1200,
        [FIELD_MILLENNIUM] = 12000,
    };
    return sizes[unit];
}

// Since January of the year 0.
static inline int64_t calendar_months(CivilDate date) {
    return (int64_t)date.year * 12 + date.month - 1;
}

static inline int32_t calendar_month_days(int32_t year, int32_t month) {
    static const uint8_t days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && calendar_is_leap_year(year));
}

// The year is after CALENDAR_ORIGIN_YEAR.
static inline int64_t calendar_to_days(CivilDate date) {
    int64_t years = (int64_t)date.year - (date.month <= 2) - CALENDAR_ORIGIN_YEAR;
    int64_t leap_days = years / 4 - years / 100 + years / 400;
    uint32_t in_year = calendar_days_since_march((uint32_t)(date.month + 9) % 12);
    return CALENDAR_ORIGIN_DAY + years * 365 + leap_days + in_year + date.day - 1;
}

// Whether the month has such a day. The year may be any.
static inline bool calendar_has_day(int64_t year, int64_t month, int64_t day) {
    return month >= 1 && month <= 12 && day >= 1 &&
           day <= calendar_month_days((int32_t)(year % 400), (int32_t)month);
}

// The Monday of the first ISO week, which is the week of 4 January.
static inline int64_t calendar_iso_new_year(int32_t year) {
    int64_t fourth = calendar_to_days((CivilDate){year, 1, 4});
    return fourth - calendar_weekday((int32_t)fourth);
}
