// A format for dates and times, compiled from to_char's patterns or strftime's specifiers into one
// kind of list. One writer serves both. Each has its own reader, since they forgive different
// things. Ownership: the arena given to the compiler. A format borrows the text it was compiled
// from.
#pragma once

#include "base/arena.h"
#include "vector/time/calendar.h"
#include "vector/type.h"
#include "vector/zone/time_zone.h"

typedef enum TimePart {
    // Numbers.
    PART_CENTURY,
    PART_YEAR,         // Of the era; with fewer than four digits, its last ones.
    PART_ISO_YEAR,     // Likewise.
    PART_GROUPED_YEAR, // 2,024
    PART_SIGNED_YEAR,  // 1 BC is 0. With two digits, the last ones.
    PART_SIGNED_ISO_YEAR,
    PART_QUARTER,
    PART_MONTH,
    PART_WEEK_OF_YEAR, // The first starts on 1 January.
    PART_WEEK_OF_MONTH,
    PART_ISO_WEEK,
    PART_SUNDAY_WEEK, // The first starts on the year's first Sunday.
    PART_MONDAY_WEEK,
    PART_DAY,
    PART_DAY_OF_YEAR,
    PART_ISO_DAY_OF_YEAR,
    PART_WEEKDAY,           // Sunday is 1.
    PART_WEEKDAY_FROM_ZERO, // Sunday is 0.
    PART_ISO_WEEKDAY,       // Monday is 1.
    PART_JULIAN_DAY,
    PART_HOUR,
    PART_HOUR_OF_12,
    PART_MINUTE,
    PART_SECOND,
    PART_SECOND_OF_DAY,
    PART_FRACTION, // The first digits.
    PART_ZONE_MINUTE,
    PART_LAST_NUMBER = PART_ZONE_MINUTE,
    // Words and the like.
    PART_ZONE_HOUR,
    PART_ZONE_OFFSET,
    PART_ZONE_LABEL,
    PART_ZONE_NAME,
    PART_MONTH_NAME,
    PART_ROMAN_MONTH,
    PART_DAY_NAME,
    PART_MERIDIEM,
    PART_ERA,
    PART_FIXED_WIDTH, // FX
    PART_LITERAL,     // One character.
    PART_COUNT,
} TimePart;

typedef enum ItemFlags {
    ITEM_UNPADDED = 1,
    ITEM_UPPER_CASE = 2, // Of a word or an ordinal's ending.
    ITEM_LOWER_CASE = 4,
    ITEM_SHORT = 8,    // A name's first three letters.
    ITEM_DOTTED = 16,  // A.M.
    ITEM_ORDINAL = 32, // 1st
    ITEM_QUOTED = 64,  // A literal that is no separator, whatever it looks like.
    ITEM_ROUNDS = 128, // A fraction that rounds the timestamp which is read.
} ItemFlags;

typedef struct FormatItem {
    TimePart part;
    uint8_t width;    // Digits of a number, letters of a padded name, or bytes of a literal.
    uint8_t flags;    // ItemFlags.
    const char *text; // The literal, or the pattern's name for messages.
} FormatItem;

typedef struct TimeFormat {
    FormatItem *items;
    size_t count;
    size_t max_bytes; // That time_format_write can write.
} TimeFormat;

MUST_USE bool time_format_from_patterns(TextCursor text, Arena *arena, TimeFormat *out, Error *err);
MUST_USE bool time_format_from_specifiers(TextCursor text, Arena *arena, TimeFormat *out,
                                          Error *err);
bool time_format_specifiers_are_valid(TextCursor text);

// Passes one character of UTF-8, if there is one.
static inline void cursor_skip_character(TextCursor *cursor) {
    if (cursor_done(cursor)) return;
    const char *end = cursor->at + MIN(cursor_left(cursor), 4);
    cursor->at++;
    while (cursor->at < end && (*cursor->at & 0xC0) == 0x80)
        cursor->at++;
}

// The words that a part stands for, in order, as they are written without a flag for their case.
// Returns how many there are.
size_t time_format_words(const FormatItem *item, const char *const **words);

// Reads the longest of those words, in any case, and gives its position among them.
MUST_USE bool time_format_take_word(const FormatItem *item, TextCursor *cursor, int32_t *out);

// A timestamp or an interval, taken apart.
typedef struct TimeFields {
    bool is_interval, has_zone;
    CivilDate date;
    int32_t days; // Since 1970. Not for an interval.
    int64_t time; // In microseconds.
    const TimeZone *zone;
    const ZoneState *state;
} TimeFields;

// The timestamp is finite. `zone` is NULL unless it `has_zone`.
static inline TimeFields time_fields_of(int64_t timestamp, bool has_zone, const TimeZone *zone) {
    const ZoneState *state = time_zone_state(zone, timestamp);
    int64_t time = timestamp_time(timestamp) + state->offset;
    int32_t days = timestamp_date(timestamp) + timestamp_date(time);
    return (TimeFields){.has_zone = has_zone,
                        .date = calendar_from_days(days),
                        .days = days,
                        .time = timestamp_time(time),
                        .zone = zone,
                        .state = state};
}

// Returns the end of what it wrote. NULL if the format asks an interval for what only dates have.
char *time_format_write(const TimeFormat *format, const TimeFields *fields, char *out);

// What a reader found.
typedef struct ReadTime {
    int64_t days, time; // Since 1970, and microseconds into that day.
    bool has_zone;      // If so, `zone` and `offset` together say which.
    const TimeZone *zone;
    int64_t offset;
    int64_t precision; // The microseconds to which it is rounded, or 0.
} ReadTime;

// As PostgreSQL's to_timestamp, and as DuckDB's strptime.
MUST_USE bool time_read_patterns(const TimeFormat *format, TextCursor text, ReadTime *out,
                                 Error *err);
MUST_USE bool time_read_specifiers(const TimeFormat *format, TextCursor text, ReadTime *out,
                                   Error *err);
