#include "expr/build/decimal_literal.h"

#include "vector/number/numeric.h"

// Exponents beyond this are far outside every numeric.
enum { MAX_EXPONENT = 1000 };

static bool read_exponent(const char *at, const char *end, int64_t *out) {
    bool is_negative = at < end && *at == '-';
    if (at < end && (*at == '-' || *at == '+')) at++;
    if (at == end) return false;
    int64_t exponent = 0;
    for (; at < end; at++) {
        if (!ascii_is_digit(*at) || exponent > MAX_EXPONENT) return false;
        exponent = exponent * 10 + (*at - '0');
    }
    *out = is_negative ? -exponent : exponent;
    return true;
}

static bool append_digit(Int128 *number, int digit) {
    if (*number >= power_of_ten(NUMERIC_MAX_DIGITS - 1)) return false;
    *number = *number * 10 + digit;
    return true;
}

bool decimal_literal_read(TextCursor text, Value *out) {
    const char *at = text.at;
    const char *end = text.end;
    bool is_negative = at < end && *at == '-';
    if (at < end && (*at == '-' || *at == '+')) at++;
    Int128 number = 0;
    int64_t scale = 0;
    bool has_point = false;
    bool has_digit = false;
    for (; at < end && *at != 'e' && *at != 'E'; at++) {
        if (*at == '.' && !has_point) {
            has_point = true;
            continue;
        }
        if (!ascii_is_digit(*at) || !append_digit(&number, *at - '0')) return false;
        has_digit = true;
        scale += has_point;
    }
    int64_t exponent = 0;
    if (!has_digit || (at < end && !read_exponent(at + 1, end, &exponent))) return false;
    for (scale -= exponent; scale < 0; scale++)
        TRY(append_digit(&number, 0));
    if (scale > NUMERIC_MAX_DIGITS) return false;
    Type type = type_numeric(MAX(numeric_digits(number), (unsigned)scale), (unsigned)scale);
    *out = value_integer(type, is_negative ? -number : number);
    return true;
}
