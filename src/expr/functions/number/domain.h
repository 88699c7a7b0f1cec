// The checks that logarithms, roots and powers make of their arguments, of whatever type.
#pragma once

#include <math.h>

#include "base/error.h"

MUST_USE static inline bool check_root(double x, Error *err) {
    return !(x < 0) || FAIL(err, SQLSTATE_INVALID_ARGUMENT_FOR_POWER,
                            "cannot take square root of a negative number");
}

MUST_USE static inline bool check_logarithm(double x, Error *err) {
    return !(x <= 0) || FAIL(err, SQLSTATE_INVALID_ARGUMENT_FOR_LOGARITHM,
                             "cannot take logarithm of %s", x == 0 ? "zero" : "a negative number");
}

MUST_USE static inline bool check_power(double base, double exponent, Error *err) {
    if (base == 0 && exponent < 0)
        return FAIL(err, SQLSTATE_INVALID_ARGUMENT_FOR_POWER,
                    "zero raised to a negative power is undefined");
    if (base < 0 && !isnan(exponent) && floor(exponent) != exponent)
        return FAIL(err, SQLSTATE_INVALID_ARGUMENT_FOR_POWER,
                    "a negative number raised to a non-integer power yields a complex result");
    return true;
}

// For a result that should be neither zero nor infinite.
MUST_USE static inline bool check_magnitude(double result, Error *err) {
    return (result != 0 && !isinf(result)) ||
           FAIL(err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE, "value out of range: %s",
                result == 0 ? "underflow" : "overflow");
}
