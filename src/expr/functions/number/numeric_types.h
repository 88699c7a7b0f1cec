// What is settled about a numeric function before it runs: its result type, whether it can fail
// and its bounds. These are the hooks of the rows in numeric.c.
#pragma once

#include "expr/function.h"
#include "expr/functions/hooks.h"
#include "vector/number/numeric.h"

// The `variant` of an operator's row. A rounding function's variant is a Rounding.
typedef enum NumericOperator {
    NUMERIC_ADD,
    NUMERIC_SUBTRACT,
    NUMERIC_MULTIPLY,
    NUMERIC_DIVIDE,
    NUMERIC_MODULO,
    NUMERIC_NEGATE,
    NUMERIC_ABS,
} NumericOperator;

// Applies a binary operator to two values. False if the result needs more than 38 digits. A
// divisor is not 0.
MUST_USE bool numeric_operate(const Expr *call, Int128 a, Int128 b, Int128 *out);

// Rounds a value of the call's first argument to `digits` after the point, in the result's scale.
MUST_USE bool numeric_round(const Expr *call, Int128 value, int32_t digits, Int128 *out);

// Whether a rounding function keeps the same digits on every row, and how many.
bool numeric_constant_digits(const Expr *const *args, uint32_t count, int32_t *digits);

bool numeric_bind_operator(BIND_PARAMETERS);
bool numeric_bind_rounding(BIND_PARAMETERS);
bool numeric_bind_sign(BIND_PARAMETERS);

bool numeric_operator_can_fail(const Expr *call);
bool numeric_rounding_can_fail(const Expr *call);

void numeric_operator_bounds(const Expr *call, const Bounds *args, Bounds *out);
void numeric_negation_bounds(const Expr *call, const Bounds *args, Bounds *out);
void numeric_rounding_bounds(const Expr *call, const Bounds *args, Bounds *out);
