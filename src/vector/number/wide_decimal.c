#include "vector/number/wide_decimal.h"

// Where both sides of the point want more, this leaves 20 digits before it: room for any integer.
enum { SHARED_SCALE = 18 };

Type wide_decimal_type(unsigned precision, unsigned scale) {
    unsigned whole_digits = MIN(precision - scale, NUMERIC_MAX_DIGITS - SHARED_SCALE);
    return type_numeric(NUMERIC_MAX_DIGITS, MIN(scale, NUMERIC_MAX_DIGITS - whole_digits));
}

static void negate(WideDecimal *value) {
    bool carries = true;
    for (size_t i = 0; i < COUNT_OF(value->words); i++)
        carries = __builtin_add_overflow(~value->words[i], carries, &value->words[i]);
}

// Gives the remainder.
static uint64_t divide(WideDecimal *value, uint64_t divisor) {
    uint64_t remainder = 0;
    for (size_t i = COUNT_OF(value->words); i-- > 0;) {
        UInt128 part = (UInt128)remainder << 64 | value->words[i];
        value->words[i] = (uint64_t)(part / divisor);
        remainder = (uint64_t)(part % divisor);
    }
    return remainder;
}

bool wide_decimal_narrow(WideDecimal value, unsigned dropped_digits, Int128 *out) {
    bool is_negative = (int64_t)value.words[3] < 0;
    if (is_negative) negate(&value);
    while (dropped_digits > 0) {
        unsigned digits = MIN(dropped_digits, NUMERIC_MAX_DIGITS_64);
        TRY(divide(&value, (uint64_t)power_of_ten(digits)) == 0);
        dropped_digits -= digits;
    }
    UInt128 magnitude = (UInt128)value.words[1] << 64 | value.words[0];
    TRY(value.words[3] == 0 && value.words[2] == 0);
    TRY(magnitude < (UInt128)power_of_ten(NUMERIC_MAX_DIGITS));
    *out = is_negative ? -(Int128)magnitude : (Int128)magnitude;
    return true;
}
