// Arithmetic on single intervals. What does not fit fails with SQLSTATE 22008.
#pragma once

#include "vector/type.h"

MUST_USE bool interval_add(Interval a, Interval b, Interval *out, Error *err);
MUST_USE bool interval_subtract(Interval a, Interval b, Interval *out, Error *err);

// A fraction of a month goes to days, at 30 to the month, and a fraction of a day to the time.
MUST_USE bool interval_multiply(Interval interval, double factor, Interval *out, Error *err);
MUST_USE bool interval_divide(Interval interval, double divisor, Interval *out, Error *err);
