#include "text/spelling/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "vector/number/numeric.h"
#include "vector/text/float_digits.h"

enum { DOUBLE_SAFE_EXPONENT = 300, PHONE_MIN_DIGITS = 8 };

const uint64_t plain_powers_of_ten[PLAIN_MAX_DIGITS + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
    1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};

double plain_long_to_double(uint64_t digits, uint32_t scale) {
    if (digits == 0) return 0;
    // Shifted so that the quotient has 62 or 63 bits. Its lowest bit then stands for the remainder,
    // which is all that rounding needs to know of it.
    uint64_t divisor = plain_powers_of_ten[scale];
    int shift = 62 + (int)bit_width(divisor) - (int)bit_width(digits);
    if (shift < 0) return (double)digits;
    UInt128 dividend = (UInt128)digits << shift;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    quotient |= (uint64_t)dividend != quotient * divisor;
    uint64_t unit_bits = (uint64_t)(1023 - shift) << 52;
    double unit;
    memcpy(&unit, &unit_bits, sizeof unit);
    return (double)(int64_t)quotient * unit;
}

static bool accept_text(TextCursor *text, const char *expected) {
    size_t length = strlen(expected);
    if (length == 0 || cursor_left(text) < length || memcmp(text->at, expected, length) != 0)
        return false;
    text->at += length;
    return true;
}

static uint32_t copy_digits(TextCursor *text, SpeltNumber *out) {
    TextCursor digits = cursor_take(text, ascii_is_digit);
    memcpy(out->text + out->length, digits.at, cursor_left(&digits));
    out->length += (uint32_t)cursor_left(&digits);
    return (uint32_t)cursor_left(&digits);
}

static void take_sign(TextCursor *text, SpeltNumber *out) {
    bool is_negative = cursor_accept(text, '-') || accept_text(text, "\u2212");
    if (!is_negative && cursor_left(text) > 1) {
        bool has_brackets = *text->at == '(' && text->end[-1] == ')';
        is_negative = has_brackets || text->end[-1] == '-';
        text->at += has_brackets;
        text->end -= is_negative;
        if (is_negative) out->traits |= NUMBER_IS_DOUBTFUL;
    }
    if (!is_negative) cursor_accept(text, '+');
    if (is_negative) out->text[out->length++] = '-';
}

// The separator of thousands that `text` starts with, or NULL.
static const char *find_separator(TextCursor text, char point, const char *thousands) {
    // The last two are the no-break space and the apostrophe in Windows-1252.
    static const char *const usual[] = {",",      ".",      " ",    "'",   "\u00A0",
                                        "\u202F", "\u2019", "\xA0", "\x92"};
    if (cursor_done(&text) || *text.at == point) return NULL;
    if (thousands) return accept_text(&text, thousands) ? thousands : NULL;
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (accept_text(&text, usual[i])) return usual[i];
    return NULL;
}

// Groups have three digits. With commas, as in India, all but the last may have two.
static bool take_whole_part(TextCursor *text, char point, const char *thousands, SpeltNumber *out) {
    bool starts_with_zero = cursor_peek(text, 0) == '0';
    out->whole_digits = copy_digits(text, out);
    if (starts_with_zero && out->whole_digits > 1) out->traits |= NUMBER_IS_CODE;
    const char *separator = find_separator(*text, point, thousands);
    if (!separator) return true;
    if (starts_with_zero || out->whole_digits == 0 || out->whole_digits > 3) return false;

    bool may_have_pairs = *separator == ',' && out->whole_digits < 3;
    uint32_t group = 0;
    while (accept_text(text, separator)) {
        if (group == 3) may_have_pairs = false;
        group = copy_digits(text, out);
        if (group != 3 && !(group == 2 && may_have_pairs)) return false;
        out->whole_digits += group;
    }
    if (*separator == ',' || *separator == '.') out->traits |= NUMBER_HAS_MARKS;
    bool is_like_phone = *separator == ' ' && out->whole_digits >= 9;
    bool is_like_address = *separator == '.' && out->whole_digits >= 10;
    if (!thousands && (is_like_phone || is_like_address)) out->traits |= NUMBER_IS_DOUBTFUL;
    return group == 3;
}

// One that takes the number out of a double's range is rather part of a code, as in 12E456.
static bool take_exponent(TextCursor *text, SpeltNumber *out) {
    if (ascii_lower(cursor_peek(text, 0)) != 'e') return true;
    out->text[out->length++] = *text->at++;
    // Programs write one digit before the exponent, or a sign in it. 1234e56 is part of a hash.
    if (out->whole_digits > 1 && out->scale == 0 && ascii_is_digit(cursor_peek(text, 0)))
        out->traits |= NUMBER_IS_CODE;
    bool is_negative = cursor_take_minus(text);
    if (is_negative) out->text[out->length++] = '-';
    TextCursor digits = *text;
    Int128 exponent;
    if (cursor_take_number(&digits, &exponent) == 0) return false;
    copy_digits(text, out);
    out->traits |= NUMBER_IS_FLOAT;
    if (exponent + out->whole_digits + out->scale < DOUBLE_SAFE_EXPONENT) return true;
    // Without a point, the number reads the same in any locale.
    char plain[sizeof out->text + 16];
    size_t length = 0;
    for (const char *at = out->text; ascii_lower(*at) != 'e'; at++)
        if (*at != '.') plain[length++] = *at;
    int power = (int)MIN(exponent, 9999) * (is_negative ? -1 : 1) - (int)out->scale;
    (void)snprintf(plain + length, sizeof plain - length, "e%d", power);
    double value = strtod(plain, NULL);
    return value != 0 && !isinf(value);
}

// Programs print doubles with up to 17 digits, so a fraction of that length is taken for one. Large
// amounts and ids are checked.
static unsigned size_traits(const SpeltNumber *number) {
    TextCursor text = {number->text, number->text + number->length};
    bool is_negative = cursor_accept(&text, '-');
    Int128 digits;
    TextCursor whole = text;
    cursor_take_number(&whole, &digits);
    unsigned traits = digits > (Int128)INT64_MAX + is_negative ? NUMBER_EXCEEDS_BIGINT : 0;

    int exponent = -(int)number->scale;
    for (; !cursor_done(&text) && (text.end[-1] == '0' || text.end[-1] == '.'); text.end--)
        exponent += text.end[-1] == '0';
    unsigned count = 0;
    for (digits = 0; !cursor_done(&text); text.at++) {
        if (*text.at == '.' || (count == 0 && *text.at == '0')) continue;
        if (++count > DOUBLE_MAX_DIGITS) return traits | NUMBER_EXCEEDS_DOUBLE;
        digits = digits * 10 + (*text.at - '0');
    }
    if (count <= DOUBLE_SAFE_DIGITS || number->whole_digits < LARGE_WHOLE_DIGITS) return traits;
    if (number->whole_digits > NUMERIC_MAX_DIGITS) return traits | NUMBER_EXCEEDS_DOUBLE;
    double value = numeric_to_double(digits * power_of_ten((unsigned)MAX(exponent, 0)),
                                     (unsigned)MAX(-exponent, 0));
    Decimal shortest = float_shortest(TYPE_FLOAT64, value);
    return shortest.digits == digits ? traits : traits | NUMBER_EXCEEDS_DOUBLE;
}

bool spelt_number_read(TextCursor text, char point, const char *thousands, SpeltNumber *out) {
    *out = (SpeltNumber){0};
    text = cursor_trim(text);
    if (cursor_left(&text) > NUMBER_MAX_BYTES) return false;
    bool has_plus = cursor_peek(&text, 0) == '+';
    take_sign(&text, out);
    if (cursor_is_word(text, "nan") || cursor_is_word(text, "inf") ||
        cursor_is_word(text, "infinity")) {
        memcpy(out->text + out->length, text.at, cursor_left(&text));
        out->length += (uint32_t)cursor_left(&text);
        out->traits |= NUMBER_IS_FLOAT;
        return true;
    }

    TRY(take_whole_part(&text, point, thousands, out));
    if (cursor_accept(&text, point)) {
        out->text[out->length++] = '.';
        out->scale = copy_digits(&text, out);
        out->traits |= NUMBER_HAS_FRACTION | NUMBER_HAS_MARKS;
    } else if (has_plus && out->whole_digits >= PHONE_MIN_DIGITS) {
        out->traits |= NUMBER_IS_CODE;
    }
    TRY(out->whole_digits + out->scale > 0 && take_exponent(&text, out) && cursor_done(&text));
    if (!(out->traits & NUMBER_IS_FLOAT)) out->traits |= size_traits(out);
    return true;
}
