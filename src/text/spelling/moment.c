#include "text/spelling/moment.h"

#include "vector/time/calendar_names.h"

// One of the three parts of a date.
typedef struct DatePart {
    int32_t number;
    uint32_t digits; // None for a month's name.
} DatePart;

static DatePart take_number(TextCursor *text) {
    uint64_t number = 0;
    uint32_t digits = plain_take_digits(text, &number);
    return (DatePart){digits <= 4 ? (int32_t)number : -1, digits};
}

// Which of the names the next word is, in full or cut to three letters or more. From 1; 0 if none.
static int32_t take_name(TextCursor *text, const char *const *names, int32_t count) {
    TextCursor rest = *text;
    TextCursor word = cursor_take(&rest, ascii_is_letter);
    size_t length = cursor_left(&word);
    for (int32_t i = 0; i < count && length >= 3; i++) {
        if (length > strlen(names[i]) || strncasecmp(names[i], word.at, length) != 0) continue;
        *text = rest;
        return i + 1;
    }
    return 0;
}

static bool accept_word(TextCursor *text, const char *word) {
    TextCursor rest = *text;
    TRY(cursor_is_word(cursor_take(&rest, ascii_is_letter), word));
    *text = rest;
    return true;
}

static bool take_date_part(TextCursor *text, DatePart *out) {
    *out = take_number(text);
    if (out->digits == 0) return (out->number = take_name(text, month_names, 12)) > 0;
    if (out->digits <= 2 && ascii_is_letter(cursor_peek(text, 0)))
        (void)(accept_word(text, "st") || accept_word(text, "nd") || accept_word(text, "rd") ||
               accept_word(text, "th"));
    return out->digits <= 2 || out->digits == 4;
}

static bool is_date_separator(char character) {
    return character == '/' || character == '-' || character == '.' || character == ' ' ||
           character == ',';
}

// Two digits mean a year from 1969 to 2068, as in POSIX.
static void set_date(DatePart year, DatePart month, DatePart day, DateOrder order, Moment *out) {
    if (year.digits == 2) year.number += year.number < 69 ? 2000 : 1900;
    out->has_date[order] = year.digits >= 2 && year.number > 0 && day.digits > 0 &&
                           day.digits <= 2 && month.digits <= 2 &&
                           calendar_has_day(year.number, month.number, day.number);
    if (out->has_date[order])
        out->days[order] = iso_date_to_days((CivilDate){year.number, month.number, day.number});
}

static bool set_only_date(DatePart year, DatePart month, DatePart day, Moment *out) {
    set_date(year, month, day, DAY_FIRST, out);
    out->days[MONTH_FIRST] = out->days[DAY_FIRST];
    return out->has_date[MONTH_FIRST] = out->has_date[DAY_FIRST];
}

static bool take_date(TextCursor *text, Moment *out) {
    if (take_name(text, weekday_names, 7)) cursor_take(text, is_date_separator);
    DatePart first, second, third;
    TRY(take_date_part(text, &first));
    TextCursor gap = cursor_take(text, is_date_separator);
    TRY(take_date_part(text, &second));
    TextCursor next_gap = cursor_take(text, is_date_separator);
    TRY(take_date_part(text, &third) && third.digits > 0);
    TRY(cursor_left(&gap) <= 2 && cursor_left(&next_gap) <= 2);
    if (first.digits == 0) return set_only_date(third, first, second, out);
    if (second.digits == 0 && first.digits <= 2) return set_only_date(third, second, first, out);

    char separator = cursor_peek(&gap, 0);
    bool is_even = cursor_left(&gap) == cursor_left(&next_gap) && separator == *next_gap.at;
    TRY(second.digits == 0 || (is_even && separator != ' ' && separator != ','));
    if (first.digits == 4) return set_only_date(first, second, third, out);
    // 1.2.10 is rather a version, and 12-10-05 a code.
    bool is_padded = first.digits == 2 && second.digits == 2;
    TRY(third.digits == 4 || separator == '/' || (separator == '.' && is_padded));
    out->has_points = separator == '.';
    set_date(third, second, first, DAY_FIRST, out);
    set_date(third, first, second, MONTH_FIRST, out);
    return out->has_date[DAY_FIRST] || out->has_date[MONTH_FIRST];
}

static bool take_sixtieths(TextCursor *text, int64_t *out) {
    DatePart part = take_number(text);
    *out = part.number;
    return part.digits == 2 && part.number < 60;
}

// In microseconds, rounded down as in the binary formats.
static bool take_fraction(TextCursor *text, int64_t *out) {
    uint64_t number = 0;
    uint32_t digits = plain_take_digits(text, &number);
    TRY(digits > 0 && digits < PLAIN_MAX_DIGITS);
    if (digits <= MICROSECOND_DIGITS)
        *out = (int64_t)(number * plain_powers_of_ten[MICROSECOND_DIGITS - digits]);
    else
        *out = (int64_t)(number / plain_powers_of_ten[digits - MICROSECOND_DIGITS]);
    return true;
}

static bool take_time(TextCursor *text, bool follows_date, Moment *out) {
    DatePart part = take_number(text);
    int64_t hour = part.number, minute, second = 0, fraction = 0;
    bool is_padded = part.digits == 2;
    TRY((is_padded || part.digits == 1) && cursor_accept(text, ':'));
    TRY(take_sixtieths(text, &minute));
    bool has_seconds = cursor_accept(text, ':');
    if (has_seconds) TRY(take_sixtieths(text, &second));
    if (has_seconds && (cursor_accept(text, '.') || cursor_accept(text, ',')))
        TRY(take_fraction(text, &fraction));

    cursor_skip_spaces(text);
    char letter = ascii_lower(cursor_peek(text, 0));
    if ((letter == 'a' || letter == 'p') && accept_word(text, letter == 'a' ? "am" : "pm")) {
        TRY(hour >= 1 && hour <= 12);
        hour = hour % 12 + (letter == 'p' ? 12 : 0);
        cursor_skip_spaces(text);
    } else {
        TRY(follows_date || has_seconds || is_padded); // 3:45 may be a score or minutes.
    }
    out->has_time = true;
    out->time = ((hour * 60 + minute) * 60 + second) * MICROSECONDS_PER_SECOND + fraction;
    return hour < 24;
}

static bool take_zone(TextCursor *text, Moment *out) {
    out->has_zone = true;
    if (cursor_accept(text, 'Z')) return true;
    bool is_named = accept_word(text, "utc") || accept_word(text, "gmt");
    bool is_west = cursor_accept(text, '-');
    if (!is_west && !cursor_accept(text, '+')) return is_named;
    DatePart part = take_number(text);
    int64_t hours = part.number, minutes = 0, seconds = 0;
    if (part.digits == 4) {
        hours = part.number / 100;
        minutes = part.number % 100;
    } else {
        TRY(part.digits == 1 || part.digits == 2);
        if (cursor_accept(text, ':')) TRY(take_sixtieths(text, &minutes));
        if (cursor_accept(text, ':')) TRY(take_sixtieths(text, &seconds));
    }
    out->offset = ((hours * 60 + minutes) * 60 + seconds) * MICROSECONDS_PER_SECOND;
    if (is_west) out->offset = -out->offset;
    return hours < 16 && minutes < 60;
}

static bool read_format(TextCursor text, const TimeFormat *format, bool has_time, Moment *out) {
    ReadTime read;
    Error ignored;
    TRY(time_read_specifiers(format, text, &read, &ignored));
    TRY(timestamp_in_range((Int128)read.days * MICROSECONDS_PER_DAY + TIME_ZONE_REACH));
    *out = (Moment){.has_date = {true, true},
                    .days = {read.days, read.days},
                    .has_time = has_time || read.time != 0 || read.has_zone,
                    .has_zone = read.has_zone,
                    .time = read.time,
                    .zone = read.zone,
                    .offset = read.offset};
    return true;
}

bool moment_read_formatted(TextCursor text, TimeFormats formats, Moment *out) {
    return (formats.date && read_format(text, formats.date, false, out)) ||
           (formats.timestamp && read_format(text, formats.timestamp, true, out));
}

bool moment_read(TextCursor text, TimeFormats formats, Moment *out) {
    text = cursor_trim(text);
    if (moment_read_formatted(text, formats, out)) return true;

    *out = (Moment){0};
    CivilDate date;
    if (cursor_left(&text) >= ISO_DATE_BYTES && iso_date_read(text.at, &date)) {
        out->has_date[DAY_FIRST] = out->has_date[MONTH_FIRST] = true;
        out->days[DAY_FIRST] = out->days[MONTH_FIRST] = iso_date_to_days(date);
        text.at += ISO_DATE_BYTES;
    } else if (cursor_peek(&text, 1) == ':' || cursor_peek(&text, 2) == ':') {
        return take_time(&text, false, out) && cursor_done(&text);
    } else {
        TRY(take_date(&text, out));
    }
    if (cursor_done(&text)) return true;

    if (!cursor_accept(&text, 'T')) {
        cursor_accept(&text, ',');
        TRY(cursor_accept(&text, ' '));
        cursor_skip_spaces(&text);
    }
    TRY(take_time(&text, true, out));
    return cursor_done(&text) || (take_zone(&text, out) && cursor_done(&text));
}
