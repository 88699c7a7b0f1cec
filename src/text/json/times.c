// Stricter than a cast, which would also make a date of "1-2-3" or "epoch".
#include "text/json/times.h"

enum { DATE_BYTES = 10, SECONDS_BYTES = 8 };

// Above 99 unless both bytes are digits.
static inline int32_t two_digits(const char *at) {
    bool are_digits = ascii_is_digit(at[0]) && ascii_is_digit(at[1]);
    return are_digits ? (at[0] - '0') * 10 + (at[1] - '0') : 100;
}

static bool take_date(TextCursor *text, int64_t *out) {
    const char *at = text->at;
    TRY(cursor_left(text) >= DATE_BYTES && at[4] == '-' && at[7] == '-');
    int32_t century = two_digits(at), year = two_digits(at + 2);
    CivilDate date = {century * 100 + year, two_digits(at + 5), two_digits(at + 8)};
    TRY(century < 100 && year < 100 && date.year > 0 &&
        calendar_has_day(date.year, date.month, date.day));
    *out = calendar_to_days(date) * MICROSECONDS_PER_DAY;
    text->at += DATE_BYTES;
    return true;
}

static bool take_unit(TextCursor *text, int32_t limit, int64_t unit, int64_t *sum) {
    TRY(cursor_left(text) >= 2 && two_digits(text->at) < limit);
    *sum += two_digits(text->at) * unit;
    text->at += 2;
    return true;
}

static bool take_time(TextCursor *text, int64_t *sum) {
    TRY(take_unit(text, 24, MICROSECONDS_PER_HOUR, sum) && cursor_accept(text, ':') &&
        take_unit(text, 60, MICROSECONDS_PER_MINUTE, sum));
    if (!cursor_accept(text, ':')) return true;
    TRY(take_unit(text, 60, MICROSECONDS_PER_SECOND, sum));
    if (!cursor_accept(text, '.')) return true;
    TextCursor digits = cursor_take(text, ascii_is_digit);
    int64_t fraction = 0;
    for (size_t i = 0; i < 6; i++)
        fraction = fraction * 10 + (i < cursor_left(&digits) ? digits.at[i] - '0' : 0);
    *sum += fraction;
    return !cursor_done(&digits);
}

static bool take_offset(TextCursor *text, int64_t *instant) {
    if (cursor_accept(text, 'Z')) return true;
    int64_t sign = cursor_accept(text, '-') ? 1 : -1;
    TRY(sign > 0 || cursor_accept(text, '+'));
    TRY(take_unit(text, 16, sign * MICROSECONDS_PER_HOUR, instant));
    if (cursor_done(text)) return true;
    cursor_accept(text, ':');
    return take_unit(text, 60, sign * MICROSECONDS_PER_MINUTE, instant);
}

static TypeId read_iso(TextCursor text, int64_t *out) {
    *out = 0;
    if (!take_date(&text, out)) {
        // "12:30" is as likely a score or a duration.
        bool has_seconds = cursor_left(&text) >= SECONDS_BYTES;
        return has_seconds && take_time(&text, out) && cursor_done(&text) ? TYPE_TIME : TYPE_TEXT;
    }
    if (cursor_done(&text)) return TYPE_DATE;
    if (!(cursor_accept(&text, 'T') || cursor_accept(&text, ' ')) || !take_time(&text, out))
        return TYPE_TEXT;
    if (cursor_done(&text)) return TYPE_TIMESTAMP;
    return take_offset(&text, out) && cursor_done(&text) ? TYPE_TIMESTAMPTZ : TYPE_TEXT;
}

static TypeId read_formatted(const TimeFormat *format, TypeId id, TextCursor text, int64_t *out) {
    ReadTime read;
    Error ignored;
    if (!format || !time_read_specifiers(format, text, &read, &ignored)) return TYPE_TEXT;
    Int128 local = (Int128)read.days * MICROSECONDS_PER_DAY;
    if (id == TYPE_TIMESTAMP) local += read.time - read.offset;
    if (!timestamp_in_range(local)) return TYPE_TEXT;
    *out = (int64_t)local;
    if (id == TYPE_DATE || !read.has_zone) return id;
    *out = time_zone_to_utc(read.zone, *out);
    return TYPE_TIMESTAMPTZ;
}

TypeId json_time_read(const TimeFormats *formats, TextCursor text, int64_t *out) {
    if (!formats->date && !formats->timestamp) return read_iso(text, out);
    TypeId id = read_formatted(formats->date, TYPE_DATE, text, out);
    if (id == TYPE_TEXT) id = read_formatted(formats->timestamp, TYPE_TIMESTAMP, text, out);
    return id == TYPE_TEXT ? read_iso(text, out) : id;
}
