// The Gregorian calendar, extended backwards, over days counted from 1970-01-01. Years are
// astronomical: year 0 is 1 BC.
#pragma once

#include "kernel/storage.h"

#define MICROSECONDS_PER_SECOND 1000000LL
#define MICROSECONDS_PER_MINUTE (60 * MICROSECONDS_PER_SECOND)
#define MICROSECONDS_PER_HOUR (60 * MICROSECONDS_PER_MINUTE)

#define DATE_INFINITY INT32_MAX
#define DATE_MINUS_INFINITY INT32_MIN
#define TIMESTAMP_INFINITY INT64_MAX
#define TIMESTAMP_MINUS_INFINITY INT64_MIN

// PostgreSQL's range of dates: 4714-11-24 BC, which is Julian day 0, to 5874897-12-31.
enum { DATE_FIRST = -2440588, DATE_LAST = 2145042905 };

typedef struct CivilDate {
    int32_t year, month, day; // Months and days count from 1.
} CivilDate;

// The conversions count years from March, which puts the leap day last, and from a year so far
// back that nothing is negative.
enum { DAYS_PER_400_YEARS = 146097, DAYS_PER_4_YEARS = 1461, CALENDAR_ORIGIN_YEAR = -400 * 20000 };
#define CALENDAR_ORIGIN_DAY (-719468 - 20000LL * DAYS_PER_400_YEARS)

static inline bool date_is_finite(int32_t date) {
    return date != DATE_INFINITY && date != DATE_MINUS_INFINITY;
}

static inline bool timestamp_is_finite(int64_t timestamp) {
    return timestamp != TIMESTAMP_INFINITY && timestamp != TIMESTAMP_MINUS_INFINITY;
}

static inline bool date_in_range(int64_t days) {
    return days >= DATE_FIRST && days <= DATE_LAST;
}

// The last is in the year 294247, where 64 bits run out.
static inline bool timestamp_in_range(Int128 microseconds) {
    return microseconds >= DATE_FIRST * MICROSECONDS_PER_DAY && microseconds < TIMESTAMP_INFINITY;
}

// Microseconds since the last midnight.
static inline int64_t timestamp_time(int64_t timestamp) {
    int64_t time = timestamp % MICROSECONDS_PER_DAY;
    return time < 0 ? time + MICROSECONDS_PER_DAY : time;
}

static inline int32_t timestamp_date(int64_t timestamp) {
    return (int32_t)(timestamp / MICROSECONDS_PER_DAY - (timestamp % MICROSECONDS_PER_DAY < 0));
}

static inline bool calendar_is_leap_year(int32_t year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static inline int32_t calendar_month_days(int32_t year, int32_t month) {
    static const uint8_t days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && calendar_is_leap_year(year));
}

// From March on, every five months hold 153 days.
static inline uint32_t calendar_days_since_march(uint32_t months_since_march) {
    return (153 * months_since_march + 2) / 5;
}

// The year is after CALENDAR_ORIGIN_YEAR.
static inline int64_t calendar_to_days(CivilDate date) {
    int64_t years = (int64_t)date.year - (date.month <= 2) - CALENDAR_ORIGIN_YEAR;
    int64_t leap_days = years / 4 - years / 100 + years / 400;
    uint32_t in_year = calendar_days_since_march((uint32_t)(date.month + 9) % 12);
    return CALENDAR_ORIGIN_DAY + years * 365 + leap_days + in_year + date.day - 1;
}

// Counting quarter days makes centuries, and the years within one, equally long.
static inline CivilDate calendar_from_days(int32_t days) {
    uint64_t quarters = (uint64_t)(days - CALENDAR_ORIGIN_DAY) * 4 + 3;
    uint32_t centuries = (uint32_t)(quarters / DAYS_PER_400_YEARS);
    uint32_t century_quarters = (uint32_t)(quarters % DAYS_PER_400_YEARS) | 3;
    uint32_t years = centuries * 100 + century_quarters / DAYS_PER_4_YEARS;
    uint32_t in_year = century_quarters % DAYS_PER_4_YEARS / 4;
    uint32_t months = (5 * in_year + 2) / 153;
    return (CivilDate){.year = (int32_t)years + CALENDAR_ORIGIN_YEAR + (months >= 10),
                       .month = (int32_t)((months + 2) % 12 + 1),
                       .day = (int32_t)(in_year - calendar_days_since_march(months) + 1)};
}
