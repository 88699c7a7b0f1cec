// Reads text by strptime's specifiers. As in DuckDB, the whole text must match, a number may be
// shorter than its width, and a space in the format matches any run of them.
#include "expr/functions/time/format/format.h"
#include "vector/number/numeric.h"

typedef struct Reader {
    TextCursor cursor;
    int32_t values[PART_COUNT];
    bool has[PART_COUNT];
    ReadTime *out;
} Reader;

static void set(Reader *reader, TimePart part, int32_t value) {
    reader->values[part] = value;
    reader->has[part] = true;
}

// Returns how many digits there were.
static unsigned take_digits(TextCursor *cursor, unsigned most, int32_t *value) {
    unsigned count = 0;
    for (*value = 0; count < most && ascii_is_digit(cursor_peek(cursor, 0)); count++)
        *value = *value * 10 + (*cursor->at++ - '0');
    return count;
}

static bool read_number(Reader *reader, const FormatItem *item) {
    static const struct {
        int32_t min, max;
    } ranges[PART_COUNT] = {[PART_SIGNED_YEAR] = {0, 9999},
                            [PART_SIGNED_ISO_YEAR] = {0, 9999},
                            [PART_MONTH] = {1, 12},
                            [PART_ISO_WEEK] = {1, 53},
                            [PART_SUNDAY_WEEK] = {0, 53},
                            [PART_MONDAY_WEEK] = {0, 53},
                            [PART_DAY] = {1, 31},
                            [PART_DAY_OF_YEAR] = {1, 366},
                            [PART_ISO_WEEKDAY] = {1, 7},
                            [PART_WEEKDAY_FROM_ZERO] = {0, 6},
                            [PART_HOUR] = {0, 23},
                            [PART_HOUR_OF_12] = {1, 12},
                            [PART_MINUTE] = {0, 59},
                            [PART_SECOND] = {0, 59},
                            [PART_FRACTION] = {0, INT32_MAX}};
    TimePart part = item->part;
    int32_t value;
    unsigned digits = take_digits(&reader->cursor, item->width, &value);
    TRY(digits > 0 && value >= ranges[part].min && value <= ranges[part].max);
    if (part == PART_SIGNED_YEAR && item->width == 2) value += value >= 69 ? 1900 : 2000;
    if (part == PART_FRACTION) value = value * (int32_t)power_of_ten(9 - digits) / 1000;
    set(reader, part == PART_HOUR_OF_12 ? PART_HOUR : part, value);
    return true;
}

// A sign and hh, then perhaps minutes and seconds, with or without colons.
static bool read_offset(Reader *reader) {
    TextCursor *cursor = &reader->cursor;
    bool negative = cursor_accept(cursor, '-');
    TRY(negative || cursor_accept(cursor, '+'));
    int64_t offset = 0;
    for (int64_t unit = MICROSECONDS_PER_HOUR; unit >= MICROSECONDS_PER_SECOND; unit /= 60) {
        bool is_hours = unit == MICROSECONDS_PER_HOUR;
        if (!is_hours && !cursor_accept(cursor, ':') && !ascii_is_digit(cursor_peek(cursor, 0)))
            break;
        int32_t value;
        TRY(take_digits(cursor, 2, &value) == 2);
        offset += value * unit;
    }
    reader->out->offset = negative ? -offset : offset;
    reader->out->has_zone = true;
    return true;
}

static bool is_in_zone_name(char character) {
    return ascii_is_letter(character) || ascii_is_digit(character) ||
           (character != '\0' && strchr("/_+-:", character));
}

static bool read_zone_name(Reader *reader) {
    Error ignored;
    cursor_skip_spaces(&reader->cursor);
    reader->out->has_zone = true;
    return time_zone_find_any(cursor_take(&reader->cursor, is_in_zone_name), &reader->out->zone,
                              &ignored);
}

static bool read_literal(Reader *reader, const FormatItem *item, bool follows_space) {
    if (ascii_is_space(item->text[0])) {
        TextCursor spaces = cursor_take(&reader->cursor, ascii_is_space);
        return follows_space || !cursor_done(&spaces);
    }
    for (size_t i = 0; i < item->width; i++)
        TRY(cursor_accept(&reader->cursor, item->text[i]));
    return true;
}

static bool read_word(Reader *reader, const FormatItem *item) {
    int32_t index = 0;
    TRY(time_format_take_word(item, &reader->cursor, &index));
    if (item->part == PART_MONTH_NAME)
        set(reader, PART_MONTH, index + 1);
    else
        set(reader, item->part, index);
    return true;
}

static bool read_items(Reader *reader, const TimeFormat *format) {
    cursor_skip_spaces(&reader->cursor);
    bool follows_space = true;
    for (const FormatItem *item = format->items; item < format->items + format->count; item++) {
        switch (item->part) {
        case PART_LITERAL: TRY(read_literal(reader, item, follows_space)); break;
        case PART_ZONE_OFFSET: TRY(read_offset(reader)); break;
        case PART_ZONE_NAME: TRY(read_zone_name(reader)); break;
        default:
            TRY(item->part <= PART_LAST_NUMBER ? read_number(reader, item)
                                               : read_word(reader, item));
        }
        follows_space = item->part == PART_LITERAL && ascii_is_space(item->text[0]);
    }
    cursor_skip_spaces(&reader->cursor);
    return cursor_done(&reader->cursor);
}

static bool resolve_time(const Reader *reader) {
    const int32_t *values = reader->values;
    int64_t hour = values[PART_HOUR];
    if (reader->has[PART_MERIDIEM]) {
        TRY(hour <= 12);
        hour = hour % 12 + 12LL * values[PART_MERIDIEM];
    }
    int64_t seconds = (hour * 60 + values[PART_MINUTE]) * 60 + values[PART_SECOND];
    reader->out->time = seconds * MICROSECONDS_PER_SECOND + values[PART_FRACTION];
    return true;
}

// Week 1 starts on the year's first Sunday or Monday.
static int64_t day_in_week(const Reader *reader, int64_t new_year) {
    bool from_monday = reader->has[PART_MONDAY_WEEK];
    int32_t first_weekday = from_monday ? 0 : 6;
    int64_t first_week =
        new_year + floor_remainder(first_weekday - calendar_weekday((int32_t)new_year), 7);
    int64_t week = reader->values[from_monday ? PART_MONDAY_WEEK : PART_SUNDAY_WEEK];
    int64_t day = reader->has[PART_WEEKDAY_FROM_ZERO]
                      ? floor_remainder(reader->values[PART_WEEKDAY_FROM_ZERO] - from_monday, 7)
                      : 0;
    return first_week + (week - 1) * 7 + day;
}

// A day of the month settles the date. Without one, there may be one other way to name the day.
static bool resolve_date(const Reader *reader) {
    const int32_t *values = reader->values;
    const bool *has = reader->has;
    CivilDate date = {values[PART_SIGNED_YEAR], values[PART_MONTH], values[PART_DAY]};
    bool is_iso = has[PART_SIGNED_ISO_YEAR] || has[PART_ISO_WEEK];
    int ways = has[PART_DAY_OF_YEAR] + has[PART_SUNDAY_WEEK] + has[PART_MONDAY_WEEK] + is_iso;
    int64_t *days = &reader->out->days;
    if (has[PART_DAY] || ways == 0) {
        *days = calendar_to_days(date);
        return calendar_has_day(date.year, date.month, date.day);
    }
    TRY(ways == 1);
    if (is_iso) {
        *days = calendar_iso_new_year(values[PART_SIGNED_ISO_YEAR]) +
                (values[PART_ISO_WEEK] - 1) * 7LL + values[PART_ISO_WEEKDAY] - 1;
        return !has[PART_SIGNED_YEAR];
    }
    int64_t new_year = calendar_to_days((CivilDate){date.year, 1, 1});
    *days = has[PART_DAY_OF_YEAR] ? new_year + values[PART_DAY_OF_YEAR] - 1
                                  : day_in_week(reader, new_year);
    return values[PART_DAY_OF_YEAR] <= 365 + calendar_is_leap_year(date.year);
}

bool time_read_specifiers(const TimeFormat *format, TextCursor text, ReadTime *out, Error *err) {
    *out = (ReadTime){0};
    Reader reader = {.cursor = text,
                     .values = {[PART_SIGNED_YEAR] = 1900,
                                [PART_SIGNED_ISO_YEAR] = 1900,
                                [PART_MONTH] = 1,
                                [PART_DAY] = 1,
                                [PART_ISO_WEEK] = 1,
                                [PART_ISO_WEEKDAY] = 1},
                     .out = out};
    if (!read_items(&reader, format))
        return FAIL(err, SQLSTATE_INVALID_DATETIME_FORMAT,
                    "text \"%.*s\" does not match the format", QUOTED(text));
    return (resolve_time(&reader) && resolve_date(&reader)) ||
           FAIL(err, SQLSTATE_DATETIME_FIELD_OVERFLOW,
                "date/time field value out of range: \"%.*s\"", QUOTED(text));
}
