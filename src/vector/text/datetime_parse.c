// Reads dates, times and timestamps. All four types share one grammar: a date, a time of day, a
// zone and an era in nearly any order, of which each type keeps what it needs. The numbers of the
// date are collected first, since which is the year depends on all of them.
#include <math.h>
#include <strings.h>

#include <time.h>

#include "vector/text/datetime_text.h"
#include "vector/time/calendar.h"
#include "vector/time/calendar_names.h"
#include "vector/zone/abbreviations.h"

typedef struct Number {
    int64_t value; // Capped at NUMBER_CAP.
    size_t digits;
} Number;

// Out of range for every field, and small enough to multiply by an hour's microseconds.
#define NUMBER_CAP ((int64_t)INT32_MAX + 1)

typedef enum Meridiem { MERIDIEM_NONE, MERIDIEM_AM, MERIDIEM_PM } Meridiem;

typedef struct Reader {
    TypeId type;
    TextCursor text, cursor;
    const int64_t *now; // May be NULL.
    Error *err;

    FieldOrder order;
    Number date_numbers[3];
    size_t date_number_count;
    int32_t named_month; // 0 if none.
    const char *joined;  // What follows the last separator within the date, or NULL.
    bool has_time, has_zone, has_era, before_christ;
    Meridiem meridiem;
    int64_t hour, time; // The hour is as written, before a leap second carries into it.
    // The session's zone, unless the text names one. An offset in the text makes it UTC.
    const TimeZone *zone;
    int64_t zone_offset; // In microseconds; east of Greenwich is positive.
} Reader;

// Words that are allowed and mean nothing.
static const char *const filler_words[] = {
    "at",    "on",       "sun", "sunday", "mon",       "monday",  "tue",
    "tues",  "tuesday",  "wed", "weds",   "wednesday", "thu",     "thur",
    "thurs", "thursday", "fri", "friday", "sat",       "saturday"};

static const char *const relative_days[] = {"yesterday", "today", "tomorrow"};

static const char *short_type_name(TypeId type) {
    if (type == TYPE_TIME) return "time";
    return type == TYPE_TIMESTAMP ? "timestamp" : type_id_name(type);
}

static bool fail_syntax(const Reader *reader) {
    return fail_input_syntax(SQLSTATE_INVALID_DATETIME_FORMAT, short_type_name(reader->type),
                             reader->text, reader->err);
}

static bool fail_range(const Reader *reader, const char *what) {
    return FAIL(reader->err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "%s out of range: \"%.*s\"", what,
                QUOTED(reader->text));
}

static bool fail_field(const Reader *reader) {
    return fail_range(reader, "date/time field value");
}

// Marks a part as read, which it may be only once.
static bool claim(const Reader *reader, bool *seen) {
    if (*seen) return fail_syntax(reader);
    *seen = true;
    return true;
}

static Number take_number(Reader *reader) {
    Int128 value;
    size_t digits = cursor_take_number(&reader->cursor, &value);
    return (Number){(int64_t)MIN(value, NUMBER_CAP), digits};
}

static size_t date_part_count(const Reader *reader) {
    return reader->date_number_count + (reader->named_month != 0);
}

// A year of three digits or more is known wherever it stands beside a month's name.
static bool year_is_first(const Reader *reader) {
    const Number *numbers = reader->date_numbers;
    if (numbers[0].digits >= 3) return true;
    return reader->order == FIELDS_YMD && !(reader->named_month && numbers[1].digits >= 3);
}

// A year and a day of that year, as in 1999.008.
static bool date_is_ordinal(const Reader *reader) {
    const Number *numbers = reader->date_numbers;
    return reader->date_number_count == 2 && !reader->named_month && year_is_first(reader) &&
           numbers[1].digits == 3 && numbers[1].value >= 1 && numbers[1].value <= 366;
}

static bool date_is_complete(const Reader *reader) {
    return date_part_count(reader) == 3 || date_is_ordinal(reader);
}

// Reads the fraction of a second too, if one follows.
static bool set_time(Reader *reader, int64_t hour, int64_t minute, int64_t second) {
    TRY(claim(reader, &reader->has_time));
    if (hour > 24 || minute > 59 || second > 60) return fail_field(reader);
    reader->hour = hour;
    reader->time = ((hour * 60 + minute) * 60 + second) * MICROSECONDS_PER_SECOND;
    if (cursor_accept(&reader->cursor, '.'))
        reader->time += llrint(cursor_take_fraction(&reader->cursor) * MICROSECONDS_PER_SECOND);
    return reader->time <= MICROSECONDS_PER_DAY || fail_field(reader);
}

// What follows the first colon of hh:mm, hh:mm:ss or mm:ss.fraction.
static bool read_time(Reader *reader, Number first) {
    Number second = take_number(reader);
    if (cursor_accept(&reader->cursor, ':'))
        return set_time(reader, first.value, second.value, take_number(reader).value);
    if (cursor_peek(&reader->cursor, 0) == '.')
        return set_time(reader, 0, first.value, second.value);
    return set_time(reader, first.value, second.value, 0);
}

// hhmm or hhmmss.
static bool read_packed_time(Reader *reader, Number number) {
    if (number.digits != 4 && number.digits != 6) return fail_syntax(reader);
    int64_t packed = number.digits == 4 ? number.value * 100 : number.value;
    return set_time(reader, packed / 10000, packed / 100 % 100, packed % 100);
}

static void set_date(Reader *reader, Number year, int32_t month, int32_t day) {
    // With the month set aside, a short year follows the day and a long one may too.
    reader->order = FIELDS_MDY;
    reader->date_numbers[0] = (Number){day, 2};
    reader->date_numbers[1] = year;
    reader->date_number_count = 2;
    reader->named_month = month;
}

// yymmdd or yyyymmdd.
static bool read_packed_date(Reader *reader, Number number) {
    int32_t month = (int32_t)(number.value / 100 % 100);
    if (number.value == NUMBER_CAP || month == 0) return fail_field(reader);
    set_date(reader, (Number){number.value / 10000, number.digits - 4}, month,
             (int32_t)(number.value % 100));
    return true;
}

// 0 unless another part follows the separator, which may be repeated.
static size_t date_separator_length(const Reader *reader) {
    char separator = cursor_peek(&reader->cursor, 0);
    if (separator != '-' && separator != '/' && separator != '.') return 0;
    size_t length = 1;
    while (cursor_peek(&reader->cursor, length) == separator)
        length++;
    char next = cursor_peek(&reader->cursor, length);
    return ascii_is_digit(next) || ascii_is_letter(next) ? length : 0;
}

static bool at_date_separator(const Reader *reader) {
    return date_separator_length(reader) > 0;
}

// A hyphen that is joined to a whole date would otherwise pass for the sign of a zone.
static bool skip_date_separator(Reader *reader) {
    char after = cursor_peek(&reader->cursor, 1);
    if (reader->joined && date_is_complete(reader) && (!after || ascii_is_space(after)))
        cursor_accept(&reader->cursor, '-'); // One that only trails the date means nothing.
    if (!at_date_separator(reader)) return true;
    reader->cursor.at += date_separator_length(reader);
    reader->joined = reader->cursor.at;
    return date_part_count(reader) < 3 || fail_syntax(reader);
}

static bool read_digits(Reader *reader) {
    bool is_joined = reader->cursor.at == reader->joined; // As the year in 10/Oct/2000:13:55.
    Number number = take_number(reader);
    if (!is_joined && cursor_accept(&reader->cursor, ':')) return read_time(reader, number);
    if (date_is_complete(reader)) return read_packed_time(reader, number);
    if (date_part_count(reader) == 0) {
        bool alone = !at_date_separator(reader);
        if (reader->type == TYPE_TIME && (alone || number.digits == 6))
            return read_packed_time(reader, number);
        if (alone && number.digits >= 6) return read_packed_date(reader, number);
    }
    reader->date_numbers[reader->date_number_count++] = number;
    return skip_date_separator(reader);
}

// A sign, then h, hh, hhmm, hh:mm or hh:mm:ss.
static bool read_offset(Reader *reader, int64_t *offset) {
    bool negative = cursor_take_minus(&reader->cursor);
    cursor_skip_spaces(&reader->cursor);
    Number first = take_number(reader);
    if (first.digits == 0) return fail_syntax(reader);
    int64_t hours = first.value;
    int64_t minutes = 0;
    int64_t seconds = 0;
    if (cursor_accept(&reader->cursor, ':')) {
        minutes = take_number(reader).value;
        if (cursor_accept(&reader->cursor, ':')) seconds = take_number(reader).value;
    } else if (first.digits > 2 && !at_date_separator(reader)) {
        hours = first.value / 100;
        minutes = first.value % 100;
    }
    if (hours > 15 || minutes > 59 || seconds > 59)
        return FAIL(reader->err, SQLSTATE_INVALID_TIME_ZONE_DISPLACEMENT,
                    "time zone displacement out of range: \"%.*s\"", QUOTED(reader->text));
    *offset = ((hours * 60 + minutes) * 60 + seconds) * MICROSECONDS_PER_SECOND;
    if (negative) *offset = -*offset;
    return true;
}

static bool at_sign(const Reader *reader) {
    return cursor_peek(&reader->cursor, 0) == '+' || cursor_peek(&reader->cursor, 0) == '-';
}

bool zone_offset_parse(TextCursor text, int64_t *out, Error *err) {
    Reader reader = {.type = TYPE_TIMESTAMPTZ, .text = text, .cursor = text, .err = err};
    if (at_sign(&reader) && read_offset(&reader, out) && cursor_done(&reader.cursor)) return true;
    return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid numeric time zone \"%.*s\"",
                QUOTED(text));
}

static bool read_zone_offset(Reader *reader) {
    reader->zone = NULL;
    return read_offset(reader, &reader->zone_offset) && claim(reader, &reader->has_zone);
}

static bool is_zone_name_character(char character) {
    return ascii_is_letter(character) || ascii_is_digit(character) ||
           (character != '\0' && strchr("/_+-:.", character));
}

// The name may be a POSIX specification, so an offset that is joined to it counts westwards. An
// unknown name of letters alone may have been meant as anything.
static bool read_zone_name(Reader *reader, TextCursor word) {
    TextCursor rest = cursor_take(&reader->cursor, is_zone_name_character);
    word.end = rest.end;
    // Text such as N/A is not worth a search of the database.
    bool is_expected = reader->has_time || date_part_count(reader) >= 2;
    if (!is_expected && !zone_abbreviation_find(word)) return fail_syntax(reader);
    if (time_zone_find_any(word, &reader->zone, reader->err))
        return claim(reader, &reader->has_zone);
    if (cursor_done(&rest) && error_is(reader->err, SQLSTATE_INVALID_PARAMETER_VALUE))
        return fail_syntax(reader);
    return false;
}

static bool is_among(TextCursor word, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (cursor_is_word(word, words[i])) return true;
    return false;
}

// 0 if `word` names no month.
static int32_t find_month(TextCursor word) {
    if (cursor_is_word(word, "sept")) return 9;
    size_t length = cursor_left(&word);
    for (int32_t month = 1; month <= 12; month++) {
        const char *name = month_names[month - 1];
        if ((length == 3 || length == strlen(name)) && strncasecmp(word.at, name, length) == 0)
            return month;
    }
    return 0;
}

static bool set_whole_date(Reader *reader, int64_t days) {
    if (date_part_count(reader) > 0) return fail_syntax(reader);
    if (!date_in_range(days)) return fail_field(reader);
    TRY(claim(reader, &reader->has_era));
    CivilDate date = calendar_from_days((int32_t)days);
    reader->before_christ = date.year <= 0;
    Number year = {date.year > 0 ? date.year : 1 - date.year, 4};
    set_date(reader, year, date.month, date.day);
    return true;
}

static bool read_clock(const Reader *reader, TextCursor word, int64_t *local) {
    if (!reader->now)
        return FAIL(reader->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "date/time input \"%.*s\" is supported only in a literal", QUOTED(word));
    *local = time_zone_to_local(reader->zone, *reader->now);
    return true;
}

static bool read_now(Reader *reader, TextCursor word) {
    int64_t local;
    TRY(read_clock(reader, word, &local));
    TRY(claim(reader, &reader->has_time) && claim(reader, &reader->has_zone));
    reader->time = timestamp_time(local);
    reader->zone = NULL;
    reader->zone_offset = local - *reader->now;
    return set_whole_date(reader, timestamp_date(local));
}

static bool read_word(Reader *reader) {
    TextCursor word = cursor_take(&reader->cursor, ascii_is_letter);
    bool before_digit = ascii_is_digit(cursor_peek(&reader->cursor, 0));
    if (before_digit && cursor_is_word(word, "t"))
        return reader->type == TYPE_TIME || date_is_complete(reader) || fail_syntax(reader);
    if (before_digit && cursor_is_word(word, "j"))
        return set_whole_date(reader, take_number(reader).value + DATE_FIRST);
    if (cursor_is_word(word, "bc") || cursor_is_word(word, "ad")) {
        reader->before_christ = cursor_is_word(word, "bc");
        return claim(reader, &reader->has_era);
    }
    if (cursor_is_word(word, "am") || cursor_is_word(word, "pm")) {
        if (reader->meridiem != MERIDIEM_NONE) return fail_syntax(reader);
        reader->meridiem = cursor_is_word(word, "am") ? MERIDIEM_AM : MERIDIEM_PM;
        return true;
    }
    if (cursor_is_word(word, "allballs")) {
        reader->zone = NULL;
        return claim(reader, &reader->has_time) && claim(reader, &reader->has_zone);
    }
    int32_t month = find_month(word);
    if (month != 0) {
        // A month's name follows two numbers only if they are a year and a day, and stand loose.
        bool has_month = reader->named_month || (reader->date_number_count == 2 &&
                                                 (reader->joined || !year_is_first(reader)));
        if (has_month || date_is_complete(reader)) return fail_syntax(reader);
        reader->named_month = month;
        return skip_date_separator(reader);
    }
    if (is_among(word, filler_words, COUNT_OF(filler_words))) return true;
    if (cursor_is_word(word, "now")) return read_now(reader, word);
    for (int32_t i = 0; i < (int32_t)COUNT_OF(relative_days); i++) {
        if (!cursor_is_word(word, relative_days[i])) continue;
        int64_t local;
        return read_clock(reader, word, &local) &&
               set_whole_date(reader, timestamp_date(local) + i - 1);
    }
    return read_zone_name(reader, word);
}

// `shape` has a 0 for each digit.
static inline ALWAYS_INLINE bool starts_with_shape(const TextCursor *cursor, const char *shape) {
    size_t length = strlen(shape);
    bool fits = cursor_left(cursor) >= length && !ascii_is_digit(cursor_peek(cursor, length));
    if (!fits) return false;
#pragma GCC unroll 10
    for (size_t i = 0; i < length; i++)
        fits &= shape[i] == '0' ? ascii_is_digit(cursor->at[i]) : cursor->at[i] == shape[i];
    return fits;
}

static int64_t digit_pair(const char *at) {
    return (at[0] - '0') * 10 + (at[1] - '0');
}

// A short cut for the commonest beginning: 2024-03-05, perhaps with 14:07:09 after it.
static bool read_iso_start(Reader *reader) {
    TextCursor *cursor = &reader->cursor;
    const char *at = cursor->at;
    char after = cursor_peek(cursor, 10);
    if ((after && after != ' ' && after != 'T') || !starts_with_shape(cursor, "0000-00-00"))
        return true;
    reader->date_numbers[0] = (Number){digit_pair(at) * 100 + digit_pair(at + 2), 4};
    reader->date_numbers[1] = (Number){digit_pair(at + 5), 2};
    reader->date_numbers[2] = (Number){digit_pair(at + 8), 2};
    reader->date_number_count = 3;
    cursor->at += 10;
    if (!after || !starts_with_shape(&(TextCursor){at + 11, cursor->end}, "00:00:00")) return true;
    cursor->at += 9;
    return set_time(reader, digit_pair(at + 11), digit_pair(at + 14), digit_pair(at + 17));
}

static bool read_parts(Reader *reader) {
    TRY(read_iso_start(reader));
    while (!cursor_done(&reader->cursor)) {
        char next = *reader->cursor.at;
        if (ascii_is_digit(next))
            TRY(read_digits(reader));
        else if (ascii_is_letter(next))
            TRY(read_word(reader));
        else if (at_sign(reader))
            TRY(read_zone_offset(reader));
        else if (ascii_is_space(next) || (next > ' ' && next <= '~' && next != '.'))
            reader->cursor.at++;
        else
            return fail_syntax(reader);
    }
    return true;
}

static bool apply_meridiem(Reader *reader) {
    if (reader->meridiem == MERIDIEM_NONE) return true;
    if (reader->hour > 12) return fail_field(reader);
    int64_t hour = reader->hour % 12 + (reader->meridiem == MERIDIEM_PM ? 12 : 0);
    reader->time += (hour - reader->hour) * MICROSECONDS_PER_HOUR;
    return reader->time <= MICROSECONDS_PER_DAY || fail_field(reader);
}

static bool resolve_year(const Reader *reader, Number written, int32_t *year) {
    if (written.digits <= 2 && !reader->before_christ) {
        *year = (int32_t)written.value + (written.value < 70 ? 2000 : 1900);
        return true;
    }
    if (written.value == 0 || written.value == NUMBER_CAP) return fail_field(reader);
    // Years that far back are out of range anyway, and the calendar ends there.
    int64_t astronomical = reader->before_christ ? 1 - written.value : written.value;
    *year = (int32_t)MAX(astronomical, CALENDAR_ORIGIN_YEAR + 1);
    return true;
}

// Loose numbers count as a month and a day, even where the rest of the date is missing.
static bool fail_incomplete_date(const Reader *reader) {
    static const int64_t limits[][2] = {
        [FIELDS_MDY] = {12, 31}, [FIELDS_DMY] = {31, 12}, [FIELDS_YMD] = {0, 12}};
    const Number *numbers = reader->date_numbers;
    if (reader->joined || reader->named_month || numbers[0].digits >= 3) return fail_syntax(reader);
    for (size_t i = year_is_first(reader); i < reader->date_number_count; i++)
        if (numbers[i].value < 1 || numbers[i].value > limits[reader->order][i])
            return fail_field(reader);
    return fail_syntax(reader);
}

static bool resolve_date(const Reader *reader, int64_t *days) {
    if (!date_is_complete(reader)) return fail_incomplete_date(reader);
    const Number *numbers = reader->date_numbers;
    bool year_first = year_is_first(reader);
    int32_t year = 0;
    TRY(resolve_year(reader, numbers[year_first ? 0 : reader->date_number_count - 1], &year));
    const Number *rest = numbers + year_first;
    if (date_is_ordinal(reader)) {
        *days = calendar_to_days((CivilDate){year, 1, 1}) + rest[0].value - 1;
        return true;
    }
    bool day_first = reader->named_month || (reader->order == FIELDS_DMY && !year_first);
    int64_t month = reader->named_month ? reader->named_month : rest[day_first].value;
    int64_t day = rest[!day_first].value;
    if (month < 1 || month > 12 || day < 1 || day > calendar_month_days(year, (int32_t)month))
        return fail_field(reader);
    *days = calendar_to_days((CivilDate){year, (int32_t)month, (int32_t)day});
    return true;
}

static bool read_special_value(TypeId id, TextCursor word, int64_t *out) {
    if (cursor_is_word(word, "epoch"))
        *out = 0;
    else if (cursor_is_word(word, "infinity"))
        *out = id == TYPE_DATE ? DATE_INFINITY : TIMESTAMP_INFINITY;
    else if (cursor_is_word(word, "-infinity"))
        *out = id == TYPE_DATE ? DATE_MINUS_INFINITY : TIMESTAMP_MINUS_INFINITY;
    else
        return false;
    return true;
}

bool datetime_parse(TypeId id, TextCursor text, const TextStyle *style, int64_t *out, Error *err) {
    return datetime_parse_at(id, text, style, NULL, out, err);
}

bool datetime_parse_at(TypeId id, TextCursor text, const TextStyle *style, const int64_t *now,
                       int64_t *out, Error *err) {
    style = text_style_or_default(style);
    Reader reader = {.type = id,
                     .text = text,
                     .cursor = cursor_trim(text),
                     .now = now,
                     .order = style->order,
                     .zone = style->zone,
                     .err = err};
    bool is_word = !ascii_is_digit(cursor_peek(&reader.cursor, 0));
    if (is_word && id != TYPE_TIME && read_special_value(id, reader.cursor, out)) return true;
    TRY(read_parts(&reader));
    TRY(apply_meridiem(&reader));
    if (id == TYPE_TIME && !reader.has_time) return fail_syntax(&reader);
    int64_t days = 0;
    if (id != TYPE_TIME || date_part_count(&reader) > 0) TRY(resolve_date(&reader, &days));

    if (id == TYPE_TIME) {
        *out = reader.time;
        return true;
    }
    if (id == TYPE_DATE) {
        *out = days;
        return date_in_range(days) || fail_range(&reader, "date");
    }
    Int128 timestamp = (Int128)days * MICROSECONDS_PER_DAY + reader.time;
    if (id == TYPE_TIMESTAMPTZ) timestamp -= reader.zone_offset;
    if (id == TYPE_TIMESTAMPTZ && timestamp == (int64_t)timestamp)
        timestamp = time_zone_to_utc(reader.zone, (int64_t)timestamp);
    *out = (int64_t)timestamp;
    return timestamp_in_range(timestamp) || fail_range(&reader, "timestamp");
}

static int64_t offset_at(const TimeZone *zone, int64_t days, int64_t time_of_day) {
    int64_t local = days * MICROSECONDS_PER_DAY + time_of_day;
    return local - time_zone_to_utc(zone, local);
}

int64_t time_zone_offset_today(const TimeZone *zone, int64_t time_of_day) {
    int64_t now = time(NULL) * MICROSECONDS_PER_SECOND;
    return offset_at(zone, timestamp_date(now + time_zone_state(zone, now)->offset), time_of_day);
}

bool time_with_offset_parse(TextCursor text, const TimeZone *zone, int64_t *time, int64_t *offset,
                            Error *err) {
    Reader reader = {
        .type = TYPE_TIME, .text = text, .cursor = cursor_trim(text), .zone = zone, .err = err};
    TRY(read_parts(&reader) && apply_meridiem(&reader));
    if (!reader.has_time) return fail_syntax(&reader);
    *time = reader.time;
    *offset = reader.zone_offset;
    if (date_part_count(&reader) == 0) {
        *offset += time_zone_offset_today(reader.zone, *time);
        return true;
    }
    int64_t days = 0;
    TRY(resolve_date(&reader, &days));
    Int128 local = (Int128)days * MICROSECONDS_PER_DAY + *time;
    if (local != (int64_t)local || !timestamp_in_range(local)) return fail_range(&reader, "date");
    *offset += offset_at(reader.zone, days, *time);
    return true;
}
