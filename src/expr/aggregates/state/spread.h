// A sum of doubles with the sum of their squared distances from the mean, kept by the method of
// Youngs and Cramer. A large offset does not cancel its digits, and they are PostgreSQL's.
#pragma once

#include <math.h>

#include "expr/aggregates/ops.h"

typedef struct Spread {
    double sum;
    double squares; // NaN once a value was not finite.
} Spread;

static inline Spread spread_of(double value) {
    return (Spread){value, isfinite(value) ? 0 : NAN};
}

// Adds `other`, and the squares that lie between the two. Fails if finite values overflow.
MUST_USE static inline bool spread_add(Spread *spread, Spread other, double between, Error *err) {
    Spread both = {spread->sum + other.sum, spread->squares + other.squares + between};
    if (UNLIKELY(!isfinite(both.squares) || !isfinite(both.sum)) && isfinite(spread->squares) &&
        isfinite(other.squares))
        return fail_float_overflow(err);
    *spread = both;
    return true;
}

// `count` times the distance of a new value from the mean. `count` includes that value.
static inline double spread_distance(const Spread *spread, double value, double count) {
    return value * count - (spread->sum + value);
}
