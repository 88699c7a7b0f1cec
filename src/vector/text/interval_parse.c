// Reads intervals in three forms: with units ("1 year 2 mons ago"), as the SQL standard writes
// them ("1-2 3 4:05:06"), and ISO 8601 ("P1Y2M3DT4H", "P0001-02-03T04:05:06"). The first two mix.
#include <math.h>

#include "vector/text/datetime_text.h"
#include "vector/time/calendar.h"
#include "vector/time/date_field_names.h"

// Sets of units, a bit for each.
enum {
    SECONDS_UNITS = 1 << FIELD_MICROSECOND | 1 << FIELD_MILLISECOND | 1 << FIELD_SECOND,
    CLOCK_UNITS = SECONDS_UNITS | 1 << FIELD_MINUTE | 1 << FIELD_HOUR,
};

// In microseconds up to an hour, days for a day or a week, and years from a year. Zero for a field
// that is no unit of intervals.
static const int64_t unit_sizes[FIELD_UNKNOWN + 1] = {
    [FIELD_MICROSECOND] = 1,
    [FIELD_MILLISECOND] = 1000,
    [FIELD_SECOND] = MICROSECONDS_PER_SECOND,
    [FIELD_MINUTE] = MICROSECONDS_PER_MINUTE,
    [FIELD_HOUR] = MICROSECONDS_PER_HOUR,
    [FIELD_DAY] = 1,
    [FIELD_WEEK] = 7,
    [FIELD_MONTH] = 1,
    [FIELD_YEAR] = 1,
    [FIELD_DECADE] = 10,
    [FIELD_CENTURY] = 100,
    [FIELD_MILLENNIUM] = 1000,
};

// Both parts carry the sign.
typedef struct Amount {
    Int128 whole;
    double fraction;
    bool negative;
} Amount;

typedef struct Reader {
    TextCursor text, cursor;
    Error *err;
    unsigned seen_units, sign_count;
    bool starts_negative, all_negative;
    Int128 years, months, days, microseconds; // Wide, so that one check at the end is enough.
} Reader;

static bool fail_syntax(const Reader *reader) {
    return fail_input_syntax(SQLSTATE_INVALID_DATETIME_FORMAT, "interval", reader->text,
                             reader->err);
}

static bool fail_field(const Reader *reader) {
    return FAIL(reader->err, SQLSTATE_INTERVAL_FIELD_OVERFLOW,
                "interval field value out of range: \"%.*s\"", QUOTED(reader->text));
}

static bool fits_32_bits(Int128 value) {
    return value >= INT32_MIN && value <= INT32_MAX;
}

static bool fits_64_bits(Int128 value) {
    return value >= INT64_MIN && value <= INT64_MAX;
}

// PostgreSQL rounds half a microsecond towards zero.
static void add_microseconds(Reader *reader, double microseconds) {
    double whole = trunc(microseconds);
    reader->microseconds +=
        (int64_t)whole + (microseconds - whole > 0.5) - (microseconds - whole < -0.5);
}

static void add_days(Reader *reader, double days) {
    reader->days += (int64_t)days;
    add_microseconds(reader, (days - trunc(days)) * MICROSECONDS_PER_DAY);
}

// A fraction spills into smaller units, except that years stop at months.
static void add_amount(Reader *reader, Amount amount, DateField unit) {
    Int128 whole = amount.whole * unit_sizes[unit];
    double fraction = amount.fraction * (double)unit_sizes[unit];
    if (unit >= FIELD_YEAR) {
        reader->years += whole;
        reader->months += llrint(fraction * 12);
    } else if (unit == FIELD_MONTH) {
        reader->months += whole;
        add_days(reader, fraction * 30);
    } else if (unit >= FIELD_DAY) {
        reader->days += whole;
        add_days(reader, fraction);
    } else {
        reader->microseconds += whole;
        add_microseconds(reader, fraction);
    }
}

static bool take_amount(Reader *reader, bool negative, Amount *out) {
    const char *start = reader->cursor.at;
    *out = (Amount){.negative = negative};
    cursor_take_number(&reader->cursor, &out->whole);
    if (cursor_accept(&reader->cursor, '.')) out->fraction = cursor_take_fraction(&reader->cursor);
    if (reader->cursor.at == start) return fail_syntax(reader);
    if (negative) {
        out->whole = -out->whole;
        out->fraction = -out->fraction;
    }
    return fits_64_bits(out->whole) || fail_field(reader);
}

static bool claim_units(Reader *reader, unsigned unit_set) {
    if (reader->seen_units & unit_set) return fail_syntax(reader);
    reader->seen_units |= unit_set;
    return true;
}

static DateField find_unit(TextCursor word) {
    DateField field = date_field_named(word);
    return unit_sizes[field] != 0 ? field : FIELD_UNKNOWN;
}

// What follows the first colon of h:mm, h:mm:ss or mm:ss.fraction.
static bool read_clock(Reader *reader, Amount first) {
    Int128 fields[3] = {first.negative ? -first.whole : first.whole};
    cursor_take_number(&reader->cursor, &fields[1]);
    if (cursor_accept(&reader->cursor, ':')) {
        cursor_take_number(&reader->cursor, &fields[2]);
    } else if (cursor_peek(&reader->cursor, 0) == '.') {
        fields[2] = fields[1];
        fields[1] = fields[0];
        fields[0] = 0;
    }
    if (fields[1] > 59 || fields[2] > 60) return fail_field(reader);
    Int128 time = ((fields[0] * 60 + fields[1]) * 60 + fields[2]) * MICROSECONDS_PER_SECOND;
    if (cursor_accept(&reader->cursor, '.'))
        time += llrint(cursor_take_fraction(&reader->cursor) * MICROSECONDS_PER_SECOND);
    reader->microseconds += first.negative ? -time : time;
    return claim_units(reader, CLOCK_UNITS);
}

// What follows the hyphen of years-months.
static bool read_months(Reader *reader, Amount years) {
    Int128 months;
    cursor_take_number(&reader->cursor, &months);
    if (cursor_peek(&reader->cursor, 0) == '-') return fail_syntax(reader);
    if (months > 11) return fail_field(reader);
    reader->months += years.whole * 12 + (years.negative ? -months : months);
    return claim_units(reader, 1 << FIELD_MONTH);
}

static bool is_number_character(char character) {
    return ascii_is_digit(character) || character == '.';
}

// Punctuation that cannot belong to a number or a date counts as a space.
static bool is_separator(char character) {
    return ascii_is_space(character) ||
           (character != '\0' && strchr("!\"#$%&'()*,;<=>?@[\\]^_`{|}~", character));
}

// A number without a unit counts days when hours follow, and seconds when it comes last.
static DateField implied_unit(TextCursor rest) {
    if (cursor_done(&rest)) return FIELD_SECOND;
    cursor_take_minus(&rest);
    cursor_take(&rest, is_number_character);
    if (cursor_accept(&rest, ':')) return FIELD_DAY;
    cursor_skip_spaces(&rest);
    return find_unit(cursor_take(&rest, ascii_is_letter)) == FIELD_HOUR ? FIELD_DAY : FIELD_UNKNOWN;
}

// PostgreSQL lets a number follow only these without a space, as in 1h30m.
static bool may_touch_number(TextCursor word) {
    static const char *const units[] = {"y", "mon", "d", "h", "m", "s", "dec"};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (cursor_is_word(word, units[i])) return true;
    return cursor_done(&word);
}

static bool read_quantity(Reader *reader) {
    TextCursor *cursor = &reader->cursor;
    const char *start = cursor->at;
    bool negative = cursor_take_minus(cursor) || reader->all_negative;
    reader->sign_count += cursor->at != start;
    reader->starts_negative |= negative && reader->seen_units == 0;
    cursor_skip_spaces(cursor);
    Amount amount;
    TRY(take_amount(reader, negative, &amount));
    if (amount.fraction == 0 && cursor_accept(cursor, ':')) return read_clock(reader, amount);
    if (amount.fraction == 0 && cursor_accept(cursor, '-')) return read_months(reader, amount);

    cursor_take(cursor, is_separator);
    TextCursor word = cursor_take(cursor, ascii_is_letter);
    DateField unit = cursor_done(&word) ? implied_unit(*cursor) : find_unit(word);
    if (unit == FIELD_UNKNOWN) return fail_syntax(reader);
    if (ascii_is_digit(cursor_peek(cursor, 0)) && !may_touch_number(word))
        return fail_syntax(reader);
    add_amount(reader, amount, unit);
    bool fractional_seconds = unit == FIELD_SECOND && amount.fraction != 0;
    return claim_units(reader, fractional_seconds ? SECONDS_UNITS : 1U << unit);
}

static bool read_quantities(Reader *reader) {
    bool ago = false;
    TextCursor *cursor = &reader->cursor;
    for (cursor_take(cursor, is_separator); !cursor_done(cursor);
         cursor_take(cursor, is_separator)) {
        TextCursor word = cursor_take(cursor, ascii_is_letter);
        if (cursor_done(&word))
            TRY(read_quantity(reader));
        else if (cursor_is_word(word, "ago"))
            ago = true;
        else if (find_unit(word) == FIELD_UNKNOWN) // A unit that follows no number is ignored.
            return fail_syntax(reader);
    }
    if (ago) {
        reader->years = -reader->years;
        reader->months = -reader->months;
        reader->days = -reader->days;
        reader->microseconds = -reader->microseconds;
    }
    return reader->seen_units != 0 || fail_syntax(reader);
}

// The half of an ISO 8601 duration before the T, or the half after it.
typedef struct IsoHalf {
    const char *letters;
    DateField units[4];
    char separator;
    ptrdiff_t packed_digits;
} IsoHalf;

static const IsoHalf iso_date = {"YMDW", {FIELD_YEAR, FIELD_MONTH, FIELD_DAY, FIELD_WEEK}, '-', 8};
static const IsoHalf iso_time = {"HMS", {FIELD_HOUR, FIELD_MINUTE, FIELD_SECOND}, ':', 6};

static bool take_iso_amount(Reader *reader, Amount *out) {
    return take_amount(reader, cursor_accept(&reader->cursor, '-'), out);
}

static bool at_half_end(const Reader *reader) {
    return cursor_done(&reader->cursor) || *reader->cursor.at == 'T';
}

// Numbers that have their unit by position: separated, or packed two digits to a unit.
static bool read_iso_positions(Reader *reader, const IsoHalf *half) {
    TextCursor ahead = reader->cursor;
    TextCursor digits = cursor_take(&ahead, ascii_is_digit);
    Amount amount;
    TRY(take_iso_amount(reader, &amount));
    if (digits.end - digits.at == half->packed_digits && at_half_end(reader)) {
        add_amount(reader, (Amount){amount.whole / 10000}, half->units[0]);
        add_amount(reader, (Amount){amount.whole / 100 % 100}, half->units[1]);
        add_amount(reader, (Amount){amount.whole % 100, amount.fraction}, half->units[2]);
        return true;
    }
    add_amount(reader, amount, half->units[0]);
    for (size_t i = 1; i < 3 && cursor_accept(&reader->cursor, half->separator); i++) {
        TRY(take_iso_amount(reader, &amount));
        add_amount(reader, amount, half->units[i]);
    }
    return at_half_end(reader) || fail_syntax(reader);
}

static bool read_iso_half(Reader *reader, const IsoHalf *half) {
    const char *start = reader->cursor.at;
    for (bool first = true; !at_half_end(reader); first = false) {
        Amount amount;
        TRY(take_iso_amount(reader, &amount));
        const char *letter =
            memchr(half->letters, cursor_peek(&reader->cursor, 0), strlen(half->letters));
        if (!letter) {
            reader->cursor.at = start;
            return first ? read_iso_positions(reader, half) : fail_syntax(reader);
        }
        reader->cursor.at++;
        add_amount(reader, amount, half->units[letter - half->letters]);
    }
    return true;
}

static bool read_iso(Reader *reader) {
    if (cursor_done(&reader->cursor)) return fail_syntax(reader);
    TRY(read_iso_half(reader, &iso_date));
    if (cursor_accept(&reader->cursor, 'T')) TRY(read_iso_half(reader, &iso_time));
    return cursor_done(&reader->cursor) || fail_syntax(reader);
}

bool interval_parse(TextCursor text, IntervalStyle style, Interval *out, Error *err) {
    Reader reader = {.text = text, .cursor = text, .err = err};
    TRY(cursor_accept(&reader.cursor, 'P') ? read_iso(&reader) : read_quantities(&reader));
    if (style == INTERVALS_SQL_STANDARD && reader.starts_negative && reader.sign_count == 1) {
        reader = (Reader){.text = text, .cursor = text, .err = err, .all_negative = true};
        TRY(read_quantities(&reader));
    }
    if (!fits_32_bits(reader.years) || !fits_32_bits(reader.months) || !fits_32_bits(reader.days) ||
        !fits_64_bits(reader.microseconds))
        return fail_field(&reader);
    Int128 months = reader.years * 12 + reader.months;
    if (!fits_32_bits(months))
        return FAIL(err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "interval out of range");
    *out = (Interval){.microseconds = (int64_t)reader.microseconds,
                      .days = (int32_t)reader.days,
                      .months = (int32_t)months};
    return true;
}
