// The text forms of numbers.
#include "vector/text/number_text.h"

#include <errno.h>
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

#include "vector/bounds.h"
#include "vector/number/numeric.h"
#include "vector/text/digits.h"
#include "vector/text/float_digits.h"

// Writes magnitude / 10^scale with `scale` digits after the point.
static char *write_fixed(char *out, UInt128 magnitude, unsigned scale) {
    char *end = digits_write_128(out, magnitude, scale + 1);
    if (scale == 0) return end;
    char *point = end - scale;
    memmove(point + 1, point, scale);
    *point = '.';
    return end + 1;
}

char *numeric_write(char *out, Int128 value, unsigned scale) {
    *out = '-';
    return write_fixed(out + (value < 0), numeric_magnitude(value), scale);
}

// A number of more than `plain_digits` before the point gets an exponent.
static inline char *write_decimal(char *out, Decimal decimal, int plain_digits) {
    unsigned count = digits_count(decimal.digits);
    int leading_exponent = decimal.exponent + (int)count - 1;
    if (leading_exponent < -4 || leading_exponent >= plain_digits) {
        out = write_fixed(out, decimal.digits, count - 1);
        out = word_write(out, leading_exponent < 0 ? "e-" : "e+");
        return digits_write(out, (uint64_t)abs(leading_exponent), 2);
    }
    if (decimal.exponent < 0) return write_fixed(out, decimal.digits, (unsigned)-decimal.exponent);
    return digits_write(out, decimal.digits * (uint64_t)power_of_ten((unsigned)decimal.exponent),
                        1);
}

char *float_write(char *out, TypeId id, double value) {
    if (isnan(value)) return word_write(out, "NaN");
    if (signbit(value)) *out++ = '-';
    if (isinf(value)) return word_write(out, "Infinity");
    if (value == 0) return word_write(out, "0");
    return write_decimal(out, float_shortest(id, fabs(value)),
                         id == TYPE_FLOAT32 ? FLT_DIG : DBL_DIG);
}

char *float_write_rounded(char *out, TypeId id, double value, int dropped) {
    if (!isfinite(value) || value == 0) return float_write(out, id, value);
    if (value < 0) *out++ = '-';
    int count = MAX((id == TYPE_FLOAT32 ? FLT_DIG : DBL_DIG) - dropped, 1);
    return write_decimal(out, float_rounded(id, fabs(value), count), count);
}

static bool fail_syntax(TypeId id, TextCursor text, Error *err) {
    return fail_input_syntax(SQLSTATE_INVALID_TEXT_REPRESENTATION, type_id_name(id), text, err);
}

bool integer_parse(Type type, TextCursor text, Int128 *out, Error *err) {
    TextCursor cursor = cursor_trim(text);
    bool negative = cursor_take_minus(&cursor);
    if (cursor_take_number(&cursor, out) == 0) return fail_syntax(type.id, text, err);
    if (negative) *out = -*out;
    Bounds bounds = bounds_of_type(type);
    if (*out < bounds.min || *out > bounds.max)
        return FAIL(err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                    "value \"%.*s\" is out of range for type %s", QUOTED(text),
                    type_id_name(type.id));
    return cursor_done(&cursor) || fail_syntax(type.id, text, err);
}

// A number as written: [sign] whole [. fraction] [e exponent].
typedef struct WrittenNumber {
    bool negative;
    TextCursor whole, fraction;
    int64_t exponent;
} WrittenNumber;

static size_t written_digit_count(const WrittenNumber *number) {
    return cursor_left(&number->whole) + cursor_left(&number->fraction);
}

// Counts from the first digit written, across the point. Zeros follow the last.
static unsigned written_digit(const WrittenNumber *number, size_t index) {
    size_t whole_count = cursor_left(&number->whole);
    if (index < whole_count) return (unsigned)(number->whole.at[index] - '0');
    if (index >= written_digit_count(number)) return 0;
    return (unsigned)(number->fraction.at[index - whole_count] - '0');
}

static bool split_number(TextCursor cursor, WrittenNumber *number) {
    number->negative = cursor_take_minus(&cursor);
    number->whole = cursor_take(&cursor, ascii_is_digit);
    cursor_accept(&cursor, '.');
    number->fraction = cursor_take(&cursor, ascii_is_digit);
    number->exponent = 0;
    if (cursor_accept(&cursor, 'e') || cursor_accept(&cursor, 'E')) {
        bool negative = cursor_take_minus(&cursor);
        Int128 exponent;
        TRY(cursor_take_number(&cursor, &exponent) > 0);
        number->exponent = (int64_t)MIN(exponent, INT32_MAX) * (negative ? -1 : 1);
    }
    return written_digit_count(number) > 0 && cursor_done(&cursor);
}

static bool fail_not_finite(Type type, TextCursor text, Error *err) {
    TextCursor word = cursor_trim(text);
    if (cursor_is_word(word, "nan"))
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot convert NaN to numeric");
    cursor_take_minus(&word);
    if (cursor_is_word(word, "inf") || cursor_is_word(word, "infinity"))
        return numeric_overflow(type, err);
    return fail_syntax(TYPE_NUMERIC, text, err);
}

bool numeric_parse(Type type, TextCursor text, Int128 *out, Error *err) {
    WrittenNumber number;
    if (!split_number(cursor_trim(text), &number)) return fail_not_finite(type, text, err);

    *out = 0;
    size_t first = 0;
    while (first < written_digit_count(&number) && written_digit(&number, first) == 0)
        first++;
    int64_t kept = (int64_t)cursor_left(&number.whole) + number.exponent + type.scale;
    if (first == written_digit_count(&number) || kept < (int64_t)first) return true;
    if (kept - (int64_t)first > type.precision) return numeric_overflow(type, err);

    Int128 value = 0;
    for (size_t i = first; i < (size_t)kept; i++)
        value = value * 10 + written_digit(&number, i);
    value += written_digit(&number, (size_t)kept) >= 5;
    *out = number.negative ? -value : value;
    return numeric_fits(value, type.precision) || numeric_overflow(type, err);
}

// If the digits and the power of ten are both exact as floats, one operation rounds correctly.
static bool parse_short_float(TypeId id, TextCursor text, double *out) {
    WrittenNumber number;
    TRY(split_number(text, &number));
    size_t count = written_digit_count(&number);
    int64_t exponent = number.exponent - (int64_t)cursor_left(&number.fraction);
    bool single = id == TYPE_FLOAT32;
    if (count > (single ? 7U : 15U) || llabs(exponent) > (single ? 10 : 18)) return false;

    int64_t digits = 0;
    for (size_t i = 0; i < count; i++)
        digits = digits * 10 + written_digit(&number, i);
    double power = (double)(int64_t)power_of_ten((unsigned)llabs(exponent));
    double magnitude = exponent < 0 ? (double)digits / power : (double)digits * power;
    // Rounding twice is harmless when a double has over twice the bits of both operands.
    if (single) magnitude = (float)magnitude;
    *out = number.negative ? -magnitude : magnitude;
    return true;
}

bool float_parse(TypeId id, TextCursor text, Arena *scratch, double *out, Error *err) {
    TextCursor trimmed = cursor_trim(text);
    if (parse_short_float(id, trimmed, out)) return true;

    size_t length = cursor_left(&trimmed);
    const char *terminated = arena_text(scratch, trimmed.at, length, err);
    TRY(terminated);
    // A program that embeds tarn may have chosen a locale with a decimal comma.
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!c_locale) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "could not open the C locale");
    char *end;
    errno = 0;
    *out = id == TYPE_FLOAT32 ? strtof_l(terminated, &end, c_locale)
                              : strtod_l(terminated, &end, c_locale);
    bool out_of_range = errno == ERANGE && (*out == 0 || isinf(*out));
    freelocale(c_locale);

    if (out_of_range)
        return FAIL(err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                    "\"%.*s\" is out of range for type %s", QUOTED(trimmed), type_id_name(id));
    return (length > 0 && end == terminated + length) || fail_syntax(id, text, err);
}
