// Files may declare decimals of up to 76 digits, as BigQuery's do, though their values seldom need
// more than a numeric's 38. Such a column is read as a numeric, and each value is checked.
// Threads: any.
#pragma once

#include "vector/type.h"

enum { WIDE_DECIMAL_MAX_DIGITS = 76 };

// 256 bits of two's complement, the lowest word first.
typedef struct WideDecimal {
    uint64_t words[4];
} WideDecimal;

// The numeric that stands for a decimal of over 38 digits. Its scale may be smaller.
Type wide_decimal_type(unsigned precision, unsigned scale);

// Takes `dropped_digits` zeros off the end. Returns false if they are not all zeros, or if more
// than 38 digits remain.
MUST_USE bool wide_decimal_narrow(WideDecimal value, unsigned dropped_digits, Int128 *out);
