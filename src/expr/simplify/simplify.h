// Rewrites an expression into a cheaper one with the same values.
#pragma once

#include "expr/expr.h"

// Folds constants and puts comparisons in the form that scans prune by: the constant on the right,
// and no cast on the column where the constant can take the column's type exactly. A constant part
// that fails stays as it is, so that its error comes only if a row reaches it.
MUST_USE bool expr_simplify(const Expr *expr, Arena *arena, const Expr **out, Error *err);

// The value of an expression that reads no column. Its text is in `arena`.
// One that holds a placeholder is not run, and gives NULL.
MUST_USE bool expr_evaluate_constant(const Expr *expr, Arena *arena, Value *out, Error *err);
