// One value in the binary form that manifests use for bounds: the specification's Appendix D.
#pragma once

#include "vector/value.h"

enum { SINGLE_VALUE_FIXED_BYTES = 16 };

// `value` is not NULL, nested or an interval. The result borrows from it or from `room`.
String single_value_write(const Value *value, char room[SINGLE_VALUE_FIXED_BYTES]);

// False if the bytes are no value of the type. Those of a type that was promoted to it will do.
// Long text is borrowed.
MUST_USE bool single_value_read(Type type, const char *bytes, size_t length, Value *out);

// False if the number does not fit the type, which is stored as an integer.
MUST_USE bool single_value_from_integer(Type type, Int128 number, Value *out);

// The number's last `bytes` bytes, highest first.
void big_endian_write(Int128 number, size_t bytes, char *out);
