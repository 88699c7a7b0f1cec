// Reads text by to_timestamp's patterns. As in PostgreSQL, a separator in the format matches any or
// none, other characters are skipped unseen, and reading stops where format or text ends. A field
// that reads as zero counts as missing.
#include "expr/functions/time/format/format.h"
#include "vector/number/numeric.h"

typedef enum Convention { CONVENTION_NONE, CONVENTION_GREGORIAN, CONVENTION_ISO } Convention;

typedef struct Reader {
    TextCursor text, cursor;
    const FormatItem *item, *end;
    bool is_fixed_width;
    int64_t skipped; // Spaces and separators beyond those in the format, since the last field.
    Convention convention;
    int64_t values[PART_COUNT]; // Parts that say the same thing share the place of one.
    bool has_twelve_hours;
    unsigned year_digits;
    int zone_sign;
    ReadTime *out;
    Error *err;
} Reader;

static bool fail_value(const Reader *reader, TextCursor value) {
    return FAIL(reader->err, SQLSTATE_INVALID_DATETIME_FORMAT, "invalid value \"%.*s\" for \"%s\"",
                QUOTED(value), reader->item->text);
}

static bool fail_range(const Reader *reader) {
    return FAIL(reader->err, SQLSTATE_DATETIME_FIELD_OVERFLOW,
                "date/time field value out of range: \"%.*s\"", QUOTED(reader->text));
}

static bool set(Reader *reader, TimePart place, int64_t value) {
    if (reader->values[place] != 0 && reader->values[place] != value)
        return FAIL(reader->err, SQLSTATE_INVALID_DATETIME_FORMAT,
                    "conflicting values for \"%s\" field in formatting string", reader->item->text);
    reader->values[place] = value;
    return true;
}

// ---- Fields

static bool digits_may_follow(const Reader *reader) {
    const FormatItem *next = reader->item + 1;
    if (reader->item->flags & (ITEM_UNPADDED | ITEM_ORDINAL) || next == reader->end) return false;
    if (next->part == PART_LITERAL) return ascii_is_digit(next->text[0]);
    return next->part <= PART_LAST_NUMBER;
}

// A number has exactly its width if digits may follow it. `length` counts what was read.
static bool take_integer(Reader *reader, int64_t *value, size_t *length) {
    const char *start = reader->cursor.at;
    cursor_skip_spaces(&reader->cursor);
    size_t width = reader->item->width;
    bool is_exact = digits_may_follow(reader);
    if (is_exact && cursor_left(&reader->cursor) < width)
        return FAIL(reader->err, SQLSTATE_INVALID_DATETIME_FORMAT,
                    "source string too short for \"%s\" formatting field", reader->item->text);
    TextCursor shown = {reader->cursor.at,
                        reader->cursor.at + MIN(width, cursor_left(&reader->cursor))};
    TextCursor digits = is_exact ? shown : reader->cursor;
    bool negative = cursor_take_minus(&digits);
    Int128 number;
    if (cursor_take_number(&digits, &number) == 0 || (is_exact && !cursor_done(&digits)))
        return fail_value(reader, shown);
    if (number > INT32_MAX) return fail_range(reader);
    reader->cursor.at = digits.at;
    *value = (int64_t)(negative ? -number : number);
    *length = (size_t)(digits.at - start);
    return true;
}

// A year that is written short is the nearest to 2020 that ends so.
static int64_t complete_year(int64_t year) {
    if (year < 70) return year + 2000;
    if (year < 100) return year + 1900;
    if (year < 520) return year + 2000;
    return year < 1000 ? year + 1000 : year;
}

static bool read_grouped_year(Reader *reader) {
    TextCursor rest = reader->cursor;
    Int128 thousands;
    Int128 units;
    if (cursor_take_number(&rest, &thousands) == 0 || !cursor_accept(&rest, ','))
        return fail_value(reader, reader->cursor);
    rest.end = rest.at + MIN(cursor_left(&rest), reader->item->width);
    if (cursor_take_number(&rest, &units) == 0) return fail_value(reader, reader->cursor);
    if (thousands > INT32_MAX / 1000) return fail_range(reader);
    reader->cursor.at = rest.at;
    reader->year_digits = 4;
    return set(reader, PART_YEAR, (int64_t)(thousands * 1000 + units));
}

static bool read_number(Reader *reader) {
    const FormatItem *item = reader->item;
    int64_t value = 0;
    size_t length = 0;
    TRY(take_integer(reader, &value, &length));
    switch (item->part) {
    case PART_YEAR:
    case PART_ISO_YEAR:
        reader->year_digits = item->width;
        return set(reader, PART_YEAR, item->width < 4 && length < 4 ? complete_year(value) : value);
    case PART_QUARTER: return true;
    case PART_ISO_WEEK: return set(reader, PART_WEEK_OF_YEAR, value);
    case PART_ISO_DAY_OF_YEAR: return set(reader, PART_DAY_OF_YEAR, value);
    case PART_ISO_WEEKDAY: return set(reader, PART_WEEKDAY, value >= 7 ? 1 : value + 1);
    case PART_HOUR_OF_12: reader->has_twelve_hours = true; return set(reader, PART_HOUR, value);
    case PART_FRACTION: {
        // Milliseconds and microseconds add up.
        bool is_milliseconds = item->width == 3 && !(item->flags & ITEM_ROUNDS);
        size_t digits = MIN(length, is_milliseconds ? 3U : 6U);
        reader->values[PART_FRACTION] += value * (int64_t)power_of_ten(6 - (unsigned)digits);
        if (item->flags & ITEM_ROUNDS)
            reader->out->precision = (int64_t)power_of_ten(6U - item->width);
        return true;
    }
    case PART_ZONE_MINUTE:
        if (reader->zone_sign == 0) reader->zone_sign = 1;
        return set(reader, item->part, value);
    default: return set(reader, item->part, value);
    }
}

// The sign may have been skipped as a separator.
static bool read_zone_hour(Reader *reader) {
    bool was_minus = reader->skipped > 0 && reader->cursor.at[-1] == '-';
    char next = cursor_peek(&reader->cursor, 0);
    bool has_sign = next == '+' || next == '-' || next == ' ';
    reader->zone_sign = (has_sign ? next == '-' : was_minus) ? -1 : 1;
    reader->cursor.at += has_sign;
    return read_number(reader);
}

static bool read_word(Reader *reader) {
    TimePart part = reader->item->part;
    int32_t index = 0;
    if (!time_format_take_word(reader->item, &reader->cursor, &index))
        return fail_value(reader, reader->cursor);
    if (part == PART_DAY_NAME) return set(reader, PART_WEEKDAY, index + 1);
    if (part == PART_MONTH_NAME || part == PART_ROMAN_MONTH)
        return set(reader, PART_MONTH, index + 1);
    reader->has_twelve_hours |= part == PART_MERIDIEM;
    return set(reader, part, index);
}

static bool note_convention(Reader *reader) {
    static const uint8_t conventions[PART_COUNT] = {[PART_YEAR] = CONVENTION_GREGORIAN,
                                                    [PART_GROUPED_YEAR] = CONVENTION_GREGORIAN,
                                                    [PART_MONTH] = CONVENTION_GREGORIAN,
                                                    [PART_MONTH_NAME] = CONVENTION_GREGORIAN,
                                                    [PART_ROMAN_MONTH] = CONVENTION_GREGORIAN,
                                                    [PART_WEEK_OF_YEAR] = CONVENTION_GREGORIAN,
                                                    [PART_WEEK_OF_MONTH] = CONVENTION_GREGORIAN,
                                                    [PART_DAY] = CONVENTION_GREGORIAN,
                                                    [PART_DAY_OF_YEAR] = CONVENTION_GREGORIAN,
                                                    [PART_WEEKDAY] = CONVENTION_GREGORIAN,
                                                    [PART_ISO_YEAR] = CONVENTION_ISO,
                                                    [PART_ISO_WEEK] = CONVENTION_ISO,
                                                    [PART_ISO_DAY_OF_YEAR] = CONVENTION_ISO,
                                                    [PART_ISO_WEEKDAY] = CONVENTION_ISO};
    Convention convention = conventions[reader->item->part];
    if (reader->convention == CONVENTION_NONE) reader->convention = convention;
    if (convention == CONVENTION_NONE || convention == reader->convention) return true;
    error_set(reader->err, 0, SQLSTATE_INVALID_DATETIME_FORMAT,
              "invalid combination of date conventions");
    error_hint(reader->err, "Use either the ISO week patterns or the Gregorian ones.");
    return false;
}

static bool read_field(Reader *reader) {
    TRY(note_convention(reader));
    switch (reader->item->part) {
    case PART_FIXED_WIDTH: reader->is_fixed_width = true; return true;
    case PART_GROUPED_YEAR: return read_grouped_year(reader);
    case PART_ZONE_HOUR: return read_zone_hour(reader);
    case PART_ZONE_OFFSET:
    case PART_ZONE_LABEL:
        return FAIL(reader->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "formatting field \"%s\" is only supported in to_char", reader->item->text);
    default:
        return reader->item->part <= PART_LAST_NUMBER ? read_number(reader) : read_word(reader);
    }
}

// ---- What lies between fields

static bool is_separator(char character) {
    return ascii_is_space(character) || (character > ' ' && character <= '~' &&
                                         !ascii_is_letter(character) && !ascii_is_digit(character));
}

static void skip_spaces(Reader *reader) {
    if (reader->is_fixed_width) return;
    TextCursor spaces = cursor_take(&reader->cursor, ascii_is_space);
    reader->skipped += (int64_t)cursor_left(&spaces);
}

static void skip_literal(Reader *reader) {
    const FormatItem *item = reader->item;
    bool is_loose = !(item->flags & ITEM_QUOTED) && is_separator(item->text[0]);
    bool skips = is_loose ? is_separator(cursor_peek(&reader->cursor, 0)) : reader->skipped <= 0;
    if (skips || reader->is_fixed_width)
        cursor_skip_character(&reader->cursor);
    else
        reader->skipped--;
}

static bool read_items(Reader *reader) {
    if (reader->item < reader->end && reader->item->part != PART_FIXED_WIDTH) skip_spaces(reader);
    for (; reader->item < reader->end && !cursor_done(&reader->cursor); reader->item++) {
        if (reader->item->part == PART_LITERAL) {
            skip_literal(reader);
            continue;
        }
        if (reader->item->part != PART_FIXED_WIDTH) skip_spaces(reader);
        TRY(read_field(reader));
        for (size_t i = 0; i < strlen("th") && reader->item->flags & ITEM_ORDINAL; i++)
            cursor_skip_character(&reader->cursor);
        reader->skipped = 0;
        skip_spaces(reader);
    }
    return true;
}

// ---- From fields to a time

static int64_t value_or(const Reader *reader, TimePart part, int64_t fallback) {
    return reader->values[part] != 0 ? reader->values[part] : fallback;
}

static bool resolve_time(const Reader *reader) {
    const int64_t *values = reader->values;
    int64_t seconds = values[PART_SECOND_OF_DAY];
    int64_t hour = value_or(reader, PART_HOUR, seconds / 3600);
    int64_t minute = value_or(reader, PART_MINUTE, seconds / 60 % 60);
    int64_t second = value_or(reader, PART_SECOND, seconds % 60);
    int64_t fraction = values[PART_FRACTION];
    if (reader->has_twelve_hours) {
        if (hour < 1 || hour > 12)
            return FAIL(reader->err, SQLSTATE_INVALID_DATETIME_FORMAT,
                        "hour \"%d\" is invalid for the 12-hour clock", (int)hour);
        hour = hour % 12 + 12 * values[PART_MERIDIEM];
    }
    if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 59 ||
        fraction < 0 || fraction >= MICROSECONDS_PER_SECOND)
        return fail_range(reader);
    reader->out->time = ((hour * 60 + minute) * 60 + second) * MICROSECONDS_PER_SECOND + fraction;
    return true;
}

static bool resolve_zone(const Reader *reader) {
    int64_t hours = reader->values[PART_ZONE_HOUR];
    int64_t minutes = reader->values[PART_ZONE_MINUTE];
    if (hours < 0 || hours > 15 || minutes < 0 || minutes > 59)
        return FAIL(reader->err, SQLSTATE_INVALID_TIME_ZONE_DISPLACEMENT,
                    "time zone displacement out of range: \"%.*s\"", QUOTED(reader->text));
    reader->out->has_zone = reader->zone_sign != 0;
    reader->out->offset = reader->zone_sign * (hours * 60 + minutes) * MICROSECONDS_PER_MINUTE;
    return true;
}

// A century counts only with a year of two digits or none. Without either, the year is 1 BC.
static int64_t resolve_year(const Reader *reader) {
    int64_t sign = reader->values[PART_ERA] ? -1 : 1;
    int64_t year = reader->values[PART_YEAR];
    int64_t century = sign * reader->values[PART_CENTURY];
    if (century == 0 || (year != 0 && reader->year_digits > 2))
        return sign * year + (sign * year < 0);
    if (year == 0) return (century > 0 ? century - 1 : century) * 100 + 1;
    int64_t within = year % 100 == 0 ? 100 : year % 100;
    return century > 0 ? (century - 1) * 100 + within : (century + 1) * 100 - within + 1;
}

static bool date_of_day(const Reader *reader, int64_t days, CivilDate *date) {
    if (!date_in_range(days)) return fail_range(reader);
    *date = calendar_from_days((int32_t)days);
    return true;
}

// It fills in only the month and the day that nothing else has given.
static bool apply_day_of_year(const Reader *reader, int64_t day, CivilDate *date) {
    if (day == 0 || (date->month > 1 && date->day > 1)) return true;
    if (date->year == 0 && !reader->values[PART_ERA])
        return FAIL(reader->err, SQLSTATE_INVALID_DATETIME_FORMAT,
                    "cannot calculate day of year without year information");
    if (reader->convention == CONVENTION_ISO)
        return date_of_day(reader, calendar_iso_new_year(date->year) + day - 1, date);
    CivilDate found = {0};
    TRY(date_of_day(reader, calendar_to_days((CivilDate){date->year, 1, 1}) + day - 1, &found));
    if (found.year != date->year) return fail_range(reader);
    if (date->month <= 1) date->month = found.month;
    if (date->day <= 1) date->day = found.day;
    return true;
}

static bool resolve_date(const Reader *reader) {
    const int64_t *values = reader->values;
    int64_t year = resolve_year(reader);
    if (year <= CALENDAR_ORIGIN_YEAR || year >= -CALENDAR_ORIGIN_YEAR) return fail_range(reader);
    CivilDate date = {(int32_t)year, 1, 1};
    if (values[PART_JULIAN_DAY])
        TRY(date_of_day(reader, values[PART_JULIAN_DAY] + DATE_FIRST, &date));
    int64_t week = values[PART_WEEK_OF_YEAR];
    int64_t day_of_year = values[PART_DAY_OF_YEAR];
    if (week != 0 && reader->convention == CONVENTION_ISO) {
        int64_t weekday = value_or(reader, PART_WEEKDAY, 2);
        int64_t since_monday = weekday > 1 ? weekday - 2 : 6;
        TRY(date_of_day(reader, calendar_iso_new_year(date.year) + (week - 1) * 7 + since_monday,
                        &date));
    } else if (week != 0) {
        day_of_year = (week - 1) * 7 + 1;
    }
    int64_t day = values[PART_WEEK_OF_MONTH] ? (values[PART_WEEK_OF_MONTH] - 1) * 7 + 1
                                             : value_or(reader, PART_DAY, date.day);
    if (day != (int32_t)day) return fail_range(reader);
    date.day = (int32_t)day;
    date.month = (int32_t)value_or(reader, PART_MONTH, date.month);
    TRY(apply_day_of_year(reader, day_of_year, &date));
    if (!calendar_has_day(date.year, date.month, date.day)) return fail_range(reader);
    reader->out->days = calendar_to_days(date);
    return true;
}

bool time_read_patterns(const TimeFormat *format, TextCursor text, ReadTime *out, Error *err) {
    *out = (ReadTime){0};
    Reader reader = {.text = text,
                     .cursor = text,
                     .item = format->items,
                     .end = format->items + format->count,
                     .out = out,
                     .err = err};
    return read_items(&reader) && resolve_time(&reader) && resolve_date(&reader) &&
           resolve_zone(&reader);
}
