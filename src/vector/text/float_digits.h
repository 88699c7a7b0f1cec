// Finds the decimal digits of a float. `id` is a float type that holds `value`, which is finite
// and above zero. Threads: any.
#pragma once

#include "vector/type.h"

// digits * 10^exponent.
typedef struct Decimal {
    uint64_t digits;
    int exponent;
} Decimal;

// The closest of the shortest decimals that read back as `value`, with no trailing zero. As in
// PostgreSQL, one that lies exactly between two floats is never chosen.
Decimal float_shortest(TypeId id, double value);

// Rounded to the digits that the type always preserves: 6 for real, 15 for double precision.
Decimal float_significant(TypeId id, double value);

// Rounded to `count` digits, which are no more than those, and with no trailing zero.
Decimal float_rounded(TypeId id, double value, int count);
