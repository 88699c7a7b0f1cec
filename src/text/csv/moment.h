// Dates, times of day and timestamps as files spell them. Text may be read for eight bytes beyond
// its end.
#pragma once

#include "expr/functions/time/time_format.h"
#include "text/csv/number.h"

enum { ISO_DATE_BYTES = 10 };

typedef enum DateOrder { DAY_FIRST, MONTH_FIRST, DATE_ORDER_COUNT } DateOrder;

typedef struct CsvMoment {
    // 01/02/2026 is a date in either order, and 2026-02-01 is the same date in both.
    bool has_date[DATE_ORDER_COUNT];
    int64_t days[DATE_ORDER_COUNT];
    bool has_time, has_zone, has_points;
    int64_t time;
    const TimeZone *zone; // With `offset`, as in a ReadTime.
    int64_t offset;
} CsvMoment;

// The formats that options name. They are tried before the usual spellings.
typedef struct CsvTimeFormats {
    const TimeFormat *date, *timestamp;
} CsvTimeFormats;

bool csv_moment_read(TextCursor text, CsvTimeFormats formats, CsvMoment *out);

// Reads the ten bytes of 2026-02-01. It leaves 29 February to csv_moment_read.
static inline ALWAYS_INLINE bool csv_iso_date(const char *text, CivilDate *out) {
    static const uint8_t month_days[128] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    uint64_t head = load_u64(text) ^ load_u64("0000-00-");
    uint64_t tail = (load_u64(text + 2) ^ EACH_BYTE('0')) >> 48;
    if (bytes_above_nine(head) | bytes_above_nine(tail) | (head & 0xFF0000FF00000000)) return false;
    uint64_t pairs = head * 10 + (head >> 8); // Each byte joins its digit and the next.
    *out = (CivilDate){.year = (int32_t)((pairs & 0xFF) * 100 + (pairs >> 16 & 0xFF)),
                       .month = (int32_t)(pairs >> 40 & 0xFF),
                       .day = (int32_t)((tail & 0xFF) * 10 + (tail >> 8))};
    return (out->year > 0) & ((uint32_t)out->day - 1 < month_days[out->month]);
}

// As calendar_to_days, in the cheaper arithmetic that the years 1 to 9999 allow.
static inline int32_t csv_date_to_days(CivilDate date) {
    enum { DAYS_FROM_YEAR_ZERO_TO_1970 = 719468 };
    uint32_t is_early = date.month <= 2;
    uint32_t years = (uint32_t)date.year - is_early, centuries = years / 100;
    uint32_t in_year = calendar_days_since_march((uint32_t)date.month - 3 + 12 * is_early);
    uint32_t days = years * DAYS_PER_4_YEARS / 4 - centuries + centuries / 4 + in_year;
    return (int32_t)days + date.day - 1 - DAYS_FROM_YEAR_ZERO_TO_1970;
}
