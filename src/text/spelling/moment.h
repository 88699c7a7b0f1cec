// Dates, times of day and timestamps as files spell them. Text may be read for eight bytes beyond
// its end.
#pragma once

#include "expr/functions/time/format/format.h"
#include "text/spelling/number.h"

enum { ISO_DATE_BYTES = 10, ISO_TIMESTAMP_BYTES = 19, MICROSECOND_DIGITS = 6 };

typedef enum DateOrder { DAY_FIRST, MONTH_FIRST, DATE_ORDER_COUNT } DateOrder;

typedef struct Moment {
    // 01/02/2026 is a date in either order, and 2026-02-01 is the same date in both.
    bool has_date[DATE_ORDER_COUNT];
    int64_t days[DATE_ORDER_COUNT];
    bool has_time, has_zone, has_points;
    int64_t time;
    const TimeZone *zone; // With `offset`, as in a ReadTime.
    int64_t offset;
} Moment;

// The formats that options name. They are tried before the usual spellings.
typedef struct TimeFormats {
    const TimeFormat *date, *timestamp;
} TimeFormats;

bool moment_read(TextCursor text, TimeFormats formats, Moment *out);

// Tries the formats only.
bool moment_read_formatted(TextCursor text, TimeFormats formats, Moment *out);

// Reads the ten bytes of 2026-02-01. It leaves 29 February to moment_read.
static inline ALWAYS_INLINE bool iso_date_read(const char *text, CivilDate *out) {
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
static inline int32_t iso_date_to_days(CivilDate date) {
    enum { DAYS_FROM_YEAR_ZERO_TO_1970 = 719468 };
    uint32_t is_early = date.month <= 2;
    uint32_t years = (uint32_t)date.year - is_early, centuries = years / 100;
    uint32_t in_year = calendar_days_since_march((uint32_t)date.month - 3 + 12 * is_early);
    uint32_t days = years * DAYS_PER_4_YEARS / 4 - centuries + centuries / 4 + in_year;
    return (int32_t)days + date.day - 1 - DAYS_FROM_YEAR_ZERO_TO_1970;
}

// Reads the eight bytes of 14:07:00 as seconds.
static inline ALWAYS_INLINE bool iso_clock_read(const char *text, int64_t *out) {
    uint64_t word = load_u64(text) ^ load_u64("00:00:00");
    uint64_t pairs = word * 10 + (word >> 8);
    int64_t hour = pairs & 0xFF, minute = pairs >> 24 & 0xFF, second = pairs >> 48 & 0xFF;
    *out = (hour * 60 + minute) * 60 + second;
    return !(bytes_above_nine(word) | (word & 0xFF0000FF0000)) & (hour < 24) & (minute < 60) &
           (second < 60);
}

// Reads 2026-02-01 14:07:00, with a T or a space and up to six decimals.
static inline ALWAYS_INLINE bool iso_timestamp_read(TextCursor text, int64_t *out) {
    CivilDate date;
    int64_t seconds;
    TRY(cursor_left(&text) >= ISO_TIMESTAMP_BYTES && iso_date_read(text.at, &date));
    TRY(text.at[ISO_DATE_BYTES] == ' ' || text.at[ISO_DATE_BYTES] == 'T');
    TRY(iso_clock_read(text.at + ISO_DATE_BYTES + 1, &seconds));
    *out = iso_date_to_days(date) * MICROSECONDS_PER_DAY + seconds * MICROSECONDS_PER_SECOND;
    text.at += ISO_TIMESTAMP_BYTES;
    if (cursor_done(&text)) return true;

    TRY(cursor_accept(&text, '.') && cursor_left(&text) - 1 < MICROSECOND_DIGITS);
    uint64_t word = (load_u64(text.at) ^ EACH_BYTE('0')) << (64 - 8 * cursor_left(&text));
    *out += (int64_t)join_digits(word >> 8 * (MICROSECOND_DIGITS - cursor_left(&text)));
    return bytes_above_nine(word) == 0;
}

// Takes off the Z, +00 or +00:00 that ends an instant in UTC.
static inline bool iso_drop_utc(TextCursor *text) {
    TRY(cursor_left(text) > ISO_TIMESTAMP_BYTES);
    size_t length = text->end[-1] == 'Z'                      ? 1
                    : memcmp(text->end - 3, "+00", 3) == 0    ? 3
                    : memcmp(text->end - 6, "+00:00", 6) == 0 ? 6
                                                              : 0;
    text->end -= length;
    return length > 0;
}
