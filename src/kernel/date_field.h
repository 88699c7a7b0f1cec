// The fields of a date or a time of day, without branches or division instructions, so that loops
// over them vectorise. Dates are days since 1970-01-01 in the Gregorian calendar, extended
// backwards.
#pragma once

#include "kernel/storage.h"

#define MICROSECONDS_PER_SECOND 1000000LL
#define MICROSECONDS_PER_MINUTE (60 * MICROSECONDS_PER_SECOND)
#define MICROSECONDS_PER_HOUR (60 * MICROSECONDS_PER_MINUTE)

// PostgreSQL's range of dates: 4714-11-24 BC, which is Julian day 0, to 5874897-12-31.
enum { DATE_FIRST = -2440588, DATE_LAST = 2145042905 };
enum { DAYS_PER_400_YEARS = 146097, DAYS_PER_4_YEARS = 1461 };

typedef enum DateField {
    // Units of time, from the smallest up.
    FIELD_MICROSECOND,
    FIELD_MILLISECOND,
    FIELD_SECOND,
    FIELD_MINUTE,
    FIELD_HOUR,
    FIELD_DAY,
    FIELD_WEEK,
    FIELD_MONTH,
    FIELD_QUARTER,
    FIELD_YEAR,
    FIELD_DECADE,
    FIELD_CENTURY,
    FIELD_MILLENNIUM,
    // The rest are not units.
    FIELD_DAY_OF_WEEK,
    FIELD_ISO_DAY_OF_WEEK,
    FIELD_DAY_OF_YEAR,
    FIELD_ISO_YEAR,
    FIELD_JULIAN,
    FIELD_EPOCH,
    FIELD_ZONE,
    FIELD_ZONE_HOUR,
    FIELD_ZONE_MINUTE,
    FIELD_UNKNOWN,
} DateField;

typedef struct CivilDate {
    int32_t year;       // Astronomical: year 0 is 1 BC.
    int32_t month, day; // Both count from 1.
} CivilDate;

// Microseconds since the last midnight.
static inline int64_t timestamp_time(int64_t timestamp) {
    int64_t time = timestamp % MICROSECONDS_PER_DAY;
    return time < 0 ? time + MICROSECONDS_PER_DAY : time;
}

static inline int32_t timestamp_date(int64_t timestamp) {
    return (int32_t)(timestamp / MICROSECONDS_PER_DAY - (timestamp % MICROSECONDS_PER_DAY < 0));
}

static inline bool calendar_is_leap_year(int32_t year) {
    return (year % 4 == 0) & ((year % 100 != 0) | (year % 400 == 0));
}

// From March on, every five months hold 153 days.
static inline uint32_t calendar_days_since_march(uint32_t months_since_march) {
    return (153 * months_since_march + 2) / 5;
}

// The date `later` days after `days`, for a few days either way. Years are counted from March,
// which puts the leap day last. Counting quarter days makes centuries, and the years within one,
// equally long.
static inline ALWAYS_INLINE CivilDate calendar_from_days_later(int32_t days, int32_t later) {
    // The lowest date, -2^31, is this many days after 1 March of this year.
    enum { FIRST_YEAR = -5878000, DAYS_INTO_CYCLE = 131235 };
    uint32_t since_lowest = (uint32_t)days + 0x80000000U;
    uint32_t cycles = since_lowest / DAYS_PER_400_YEARS;
    uint32_t rest = since_lowest % DAYS_PER_400_YEARS + (uint32_t)(DAYS_INTO_CYCLE + later);
    uint32_t quarters = rest * 4 + 3;
    uint32_t centuries = cycles * 4 + quarters / DAYS_PER_400_YEARS;
    uint32_t century_quarters = quarters % DAYS_PER_400_YEARS | 3;
    uint32_t years = centuries * 100 + century_quarters / DAYS_PER_4_YEARS;
    uint32_t in_year = century_quarters % DAYS_PER_4_YEARS / 4;
    uint32_t months = (5 * in_year + 2) / 153;
    return (CivilDate){.year = (int32_t)years + FIRST_YEAR + (months >= 10),
                       .month = (int32_t)(months >= 10 ? months - 9 : months + 3),
                       .day = (int32_t)(in_year - calendar_days_since_march(months) + 1)};
}

static inline ALWAYS_INLINE CivilDate calendar_from_days(int32_t days) {
    return calendar_from_days_later(days, 0);
}

static inline int32_t calendar_day_of_year(CivilDate date) {
    int32_t before_march = 31 + 28 + calendar_is_leap_year(date.year);
    int32_t since_march = (int32_t)calendar_days_since_march((uint32_t)date.month - 3);
    return date.day + (date.month > 2 ? before_march + since_march : 31 * (date.month - 1));
}

// Monday is 0. The lowest date is a Tuesday.
static inline int32_t calendar_weekday(int32_t days) {
    int32_t since_tuesday = (int32_t)(((uint32_t)days + 0x80000000U) % 7);
    return since_tuesday == 6 ? 0 : since_tuesday + 1;
}

// Numbers the spans of `length` years as people do: from 1 in the year 1, and from -1 backwards.
static inline int32_t calendar_count_spans(int32_t year, int32_t length) {
    return year > 0 ? (year + length - 1) / length : (year - length) / length;
}

// Any field from FIELD_DAY to FIELD_ISO_YEAR. An ISO week belongs to the year of its Thursday.
static inline ALWAYS_INLINE int32_t date_field(int32_t days, DateField field) {
    int32_t weekday = calendar_weekday(days);
    bool is_iso = field == FIELD_WEEK || field == FIELD_ISO_YEAR;
    CivilDate date = calendar_from_days_later(days, is_iso ? 3 - weekday : 0);
    switch (field) {
    case FIELD_DAY: return date.day;
    case FIELD_WEEK: return (calendar_day_of_year(date) + 6) / 7;
    case FIELD_MONTH: return date.month;
    case FIELD_QUARTER: return (date.month + 2) / 3;
    case FIELD_DECADE: return (date.year < 0 ? date.year - 9 : date.year) / 10;
    case FIELD_CENTURY: return calendar_count_spans(date.year, 100);
    case FIELD_MILLENNIUM: return calendar_count_spans(date.year, 1000);
    case FIELD_DAY_OF_WEEK: return weekday == 6 ? 0 : weekday + 1;
    case FIELD_ISO_DAY_OF_WEEK: return weekday + 1;
    case FIELD_DAY_OF_YEAR: return calendar_day_of_year(date);
    default: return calendar_count_spans(date.year, 1);
    }
}

// Any field up to FIELD_HOUR. The seconds, under all three names, come as microseconds.
static inline ALWAYS_INLINE int64_t clock_field(int64_t microseconds, DateField field) {
    if (field == FIELD_HOUR) return microseconds / MICROSECONDS_PER_HOUR;
    if (field == FIELD_MINUTE) return microseconds / MICROSECONDS_PER_MINUTE % 60;
    return microseconds % MICROSECONDS_PER_MINUTE;
}
