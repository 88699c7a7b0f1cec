// DuckDB's TRY(body), which is NULL for the rows whose values make the body fail.
//
// As with a lambda, each call has a function of its own that holds the body, and its arguments are
// what the body takes from the row. So no pass of the planner can move a failing part out of it.
#pragma once

#include "expr/function.h"

MUST_USE const Expr *build_attempt(const ExprBuilder *builder, const Expr *body);

// A call's own function, but for its body.
extern const Function attempt_function;
