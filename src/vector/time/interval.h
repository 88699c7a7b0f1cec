// Arithmetic with single intervals. What does not fit fails with SQLSTATE 22008.
#pragma once

#include "vector/type.h"
#include "vector/zone/time_zone.h"

MUST_USE bool interval_add(Interval a, Interval b, Interval *out, Error *err);
MUST_USE bool interval_subtract(Interval a, Interval b, Interval *out, Error *err);

// A fraction of a month goes to days, at 30 to the month, and a fraction of a day to the time.
MUST_USE bool interval_multiply(Interval interval, double factor, Interval *out, Error *err);
MUST_USE bool interval_divide(Interval interval, double divisor, Interval *out, Error *err);

// Moves a timestamp forwards if `sign` is 1 and backwards if it is -1: by the months, then the
// days, then the time. Months and days are those of the clocks in `zone`, which is NULL for a
// timestamp without one. A day that the new month lacks becomes its last, and infinities stay.
MUST_USE bool timestamp_add_interval(int64_t timestamp, Interval interval, int sign,
                                     const TimeZone *zone, int64_t *out, Error *err);
