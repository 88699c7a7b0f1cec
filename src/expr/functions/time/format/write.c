// Writes a timestamp or an interval in a compiled format.
#include <stdlib.h>

#include "expr/functions/time/format/format.h"
#include "vector/number/numeric.h"
#include "vector/text/digits.h"

// ---- Numbers

// An interval's months have 30 days.
static int64_t day_of_year(const TimeFields *fields) {
    CivilDate date = fields->date;
    if (!fields->is_interval) return calendar_day_of_year(date);
    return ((int64_t)date.year * 12 + date.month) * 30 + date.day;
}

static int32_t iso_year(const TimeFields *fields) {
    return calendar_from_days_later(fields->days, 3 - calendar_weekday(fields->days)).year;
}

static int64_t year_digits(const TimeFields *fields, int64_t year, unsigned width) {
    if (!fields->is_interval && year <= 0) year = 1 - year;
    return width < 4 ? year % (int64_t)power_of_ten(width) : year;
}

static int64_t fraction_digits(int64_t time, unsigned width) {
    int64_t nanoseconds = time % MICROSECONDS_PER_SECOND * 1000;
    return nanoseconds / (int64_t)power_of_ten(9 - width);
}

static int64_t number_of(const FormatItem *item, const TimeFields *fields) {
    CivilDate date = fields->date;
    int32_t days = fields->days;
    int64_t time = fields->time;
    switch (item->part) {
    case PART_CENTURY:
        return fields->is_interval ? date.year / 100 : calendar_count_spans(date.year, 100);
    case PART_YEAR: return year_digits(fields, date.year, item->width);
    case PART_ISO_YEAR: return year_digits(fields, iso_year(fields), item->width);
    case PART_GROUPED_YEAR: return year_digits(fields, date.year, 4);
    case PART_SIGNED_YEAR: return item->width == 2 ? abs(date.year) % 100 : date.year;
    case PART_SIGNED_ISO_YEAR: return iso_year(fields);
    case PART_QUARTER: return (date.month - 1) / 3 + 1;
    case PART_MONTH: return date.month;
    case PART_WEEK_OF_YEAR: return (day_of_year(fields) - 1) / 7 + 1;
    case PART_WEEK_OF_MONTH: return ((int64_t)date.day - 1) / 7 + 1;
    case PART_ISO_WEEK: return date_field(days, FIELD_WEEK);
    case PART_SUNDAY_WEEK:
        return (day_of_year(fields) + 6 - date_field(days, FIELD_DAY_OF_WEEK)) / 7;
    case PART_MONDAY_WEEK: return (day_of_year(fields) + 6 - calendar_weekday(days)) / 7;
    case PART_DAY: return date.day;
    case PART_DAY_OF_YEAR: return day_of_year(fields);
    case PART_ISO_DAY_OF_YEAR: return days - calendar_iso_new_year(iso_year(fields)) + 1;
    case PART_WEEKDAY: return date_field(days, FIELD_DAY_OF_WEEK) + 1;
    case PART_WEEKDAY_FROM_ZERO: return date_field(days, FIELD_DAY_OF_WEEK);
    case PART_ISO_WEEKDAY: return calendar_weekday(days) + 1;
    case PART_JULIAN_DAY: return (int64_t)days - DATE_FIRST;
    case PART_HOUR: return clock_field(time, FIELD_HOUR);
    case PART_HOUR_OF_12: {
        int64_t hour = clock_field(time, FIELD_HOUR) % 12;
        return hour == 0 ? 12 : hour;
    }
    case PART_MINUTE: return clock_field(time, FIELD_MINUTE);
    case PART_SECOND: return time / MICROSECONDS_PER_SECOND % 60;
    case PART_SECOND_OF_DAY: return time / MICROSECONDS_PER_SECOND;
    case PART_FRACTION: return fraction_digits(time, item->width);
    default: return llabs(clock_field(fields->state->offset, FIELD_MINUTE));
    }
}

// How many digits a number is padded to. In a few parts, a minus sign takes the place of one.
static unsigned padded_width(const FormatItem *item, bool is_negative) {
    bool is_unpadded = item->flags & ITEM_UNPADDED;
    switch (item->part) {
    case PART_FRACTION:
    case PART_ZONE_MINUTE: return item->width - is_negative;
    case PART_SECOND_OF_DAY: return 1;
    case PART_SIGNED_YEAR:
    case PART_SIGNED_ISO_YEAR: return is_unpadded || is_negative ? 1 : item->width;
    case PART_DAY:
    case PART_DAY_OF_YEAR:
    case PART_WEEK_OF_YEAR: return is_unpadded ? 1 : item->width - is_negative;
    default: return is_unpadded ? 1 : item->width;
    }
}

static char *write_ordinal_ending(char *out, uint64_t number, bool in_upper_case) {
    static const char *const endings[2][4] = {{"th", "st", "nd", "rd"}, {"TH", "ST", "ND", "RD"}};
    uint64_t last = number / 10 % 10 == 1 ? 0 : number % 10;
    return word_write(out, endings[in_upper_case][last <= 3 ? last : 0]);
}

static char *write_number(char *out, const FormatItem *item, const TimeFields *fields) {
    if (item->part == PART_QUARTER && fields->date.month == 0) return out;
    int64_t number = number_of(item, fields);
    uint64_t magnitude = (uint64_t)llabs(number);
    if (number < 0) *out++ = '-';
    unsigned width = padded_width(item, number < 0);
    if (item->part == PART_GROUPED_YEAR)
        out = digits_write(word_write(digits_write(out, magnitude / 1000, 1), ","),
                           magnitude % 1000, 3);
    else if (width == 2 && magnitude < 100)
        out = digits_write_pair(out, magnitude);
    else
        out = digits_write(out, magnitude, width);
    if (item->flags & ITEM_ORDINAL)
        out = write_ordinal_ending(out, magnitude, item->flags & ITEM_UPPER_CASE);
    return out;
}

// ---- Words and zones

static char *write_text(char *out, const FormatItem *item, const char *text) {
    size_t length = item->flags & ITEM_SHORT ? 3 : strlen(text);
    for (size_t i = 0; i < length; i++) {
        out[i] = item->flags & ITEM_LOWER_CASE ? ascii_lower(text[i]) : text[i];
        if (item->flags & ITEM_UPPER_CASE) out[i] &= ~' ';
    }
    while (length < item->width && !(item->flags & ITEM_UNPADDED))
        out[length++] = ' ';
    return out + length;
}

// An interval's months count back from December if they are negative, and a whole year has twelve.
static int64_t roman_month(CivilDate date) {
    if (date.month == 0) return date.year > 0 ? 11 : 0;
    return date.month > 0 ? date.month - 1 : 12 + date.month;
}

static char *write_word(char *out, const FormatItem *item, const TimeFields *fields) {
    CivilDate date = fields->date;
    const char *const *words;
    time_format_words(item, &words);
    switch (item->part) {
    case PART_MONTH_NAME: return write_text(out, item, words[date.month - 1]);
    case PART_ROMAN_MONTH:
        return date.month == 0 && date.year == 0 ? out
                                                 : write_text(out, item, words[roman_month(date)]);
    case PART_DAY_NAME:
        return write_text(out, item, words[date_field(fields->days, FIELD_DAY_OF_WEEK)]);
    case PART_MERIDIEM:
        return write_text(out, item, words[clock_field(fields->time, FIELD_HOUR) % 24 >= 12]);
    default: return write_text(out, item, words[date.year <= 0]);
    }
}

static char *write_offset(char *out, const FormatItem *item, int64_t offset) {
    bool is_whole = item->part == PART_ZONE_OFFSET;
    uint64_t minutes = (uint64_t)llabs(offset) / MICROSECONDS_PER_MINUTE;
    *out++ = offset < 0 ? '-' : '+';
    out = digits_write(out, minutes / 60, is_whole && item->flags & ITEM_UNPADDED ? 1 : 2);
    if (!is_whole || offset % MICROSECONDS_PER_HOUR == 0) return out;
    *out++ = ':';
    return digits_write_pair(out, minutes % 60);
}

static bool needs_date(TimePart part) {
    static const bool needs[PART_COUNT] = {
        [PART_ISO_YEAR] = true,   [PART_ISO_WEEK] = true,    [PART_ISO_DAY_OF_YEAR] = true,
        [PART_WEEKDAY] = true,    [PART_ISO_WEEKDAY] = true, [PART_JULIAN_DAY] = true,
        [PART_ZONE_HOUR] = true,  [PART_ZONE_MINUTE] = true, [PART_ZONE_OFFSET] = true,
        [PART_ZONE_LABEL] = true, [PART_MONTH_NAME] = true,  [PART_DAY_NAME] = true,
        [PART_ERA] = true};
    return needs[part];
}

static char *write_other(char *out, const FormatItem *item, const TimeFields *fields) {
    switch (item->part) {
    case PART_FIXED_WIDTH: return out;
    case PART_ZONE_HOUR:
    case PART_ZONE_OFFSET: return write_offset(out, item, fields->state->offset);
    case PART_ZONE_LABEL:
        return fields->has_zone ? write_text(out, item, fields->state->label) : out;
    case PART_ZONE_NAME:
        return fields->has_zone ? word_write(out, time_zone_name(fields->zone)) : out;
    default: return write_word(out, item, fields);
    }
}

char *time_format_write(const TimeFormat *format, const TimeFields *fields, char *out) {
    for (const FormatItem *item = format->items; item < format->items + format->count; item++) {
        if (item->part == PART_LITERAL) {
            *out++ = item->text[0];
            for (size_t i = 1; i < item->width; i++)
                *out++ = item->text[i];
        } else if (fields->is_interval && needs_date(item->part)) {
            return NULL;
        } else {
            out = item->part <= PART_LAST_NUMBER ? write_number(out, item, fields)
                                                 : write_other(out, item, fields);
        }
    }
    return out;
}
