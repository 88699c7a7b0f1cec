// The failures of arithmetic, which casts, functions and aggregates all report. Each returns false.
#pragma once

#include "vector/number/numeric.h"

static inline bool fail_division_by_zero(Error *err) {
    return FAIL(err, SQLSTATE_DIVISION_BY_ZERO, "division by zero");
}

// For a value that does not fit `type`.
static inline bool fail_out_of_range(Type type, Error *err) {
    if (type.id == TYPE_NUMERIC) return numeric_overflow(type, err);
    return FAIL(err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE, "%s out of range", type_id_name(type.id));
}
