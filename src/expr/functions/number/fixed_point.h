// Writes floats with a fixed number of decimals.
#pragma once

#include "base/base.h"

enum { FLOAT_MAX_WHOLE_DIGITS = 309 };

// What printf's "%.*f" writes, with a NUL after it, but several times faster for everyday numbers.
// Needs room for FLOAT_MAX_WHOLE_DIGITS + `decimals` + 3 bytes.
void fixed_point_write(char *out, double number, int decimals);
