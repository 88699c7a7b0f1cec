// Numerics in PostgreSQL's binary format: a count of digits, the weight of the first, a sign and
// the scale to show, and then digits of base 10,000. All are 16 bits wide.
#pragma once

#include "base/buffer.h"
#include "vector/text/text_cursor.h"
#include "vector/type.h"

// `type` is an integer type or a numeric. Needs TEXT_FIXED_MAX_BYTES of room, and gives the end.
char *numeric_binary_write(char *out, Int128 value, Type type);

// A value whose bytes have been checked, and are borrowed.
typedef struct BinaryNumeric {
    const char *digits;
    int count, weight, scale;
    uint16_t sign;
} BinaryNumeric;

MUST_USE bool numeric_binary_open(TextCursor bytes, BinaryNumeric *out, Error *err);

// Decimal digits before the point; none for a value below 1.
int numeric_binary_whole_digits(const BinaryNumeric *number);

// Rounds to the scale of `type`, a numeric. Fails as numeric_parse does.
MUST_USE bool numeric_binary_read(const BinaryNumeric *number, Type type, Arena *scratch,
                                  Int128 *out, Error *err);
