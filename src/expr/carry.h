// Expressions and calls in a crate. Shared nodes stay shared, and functions go by their names and
// signatures. What is read takes the crate's session. Nothing checks that a call's arguments suit
// its function.
#pragma once

#include "expr/aggregate.h"
#include "expr/set_function.h"
#include "vector/carry.h"

// A function in it that only this process can call, such as pg_backend_pid. NULL if there is none.
const char *expr_local_function(const Expr *expr);

// The expression may be NULL.
MUST_USE bool crate_expr(Crate *crate, const Expr **expr);

// For lists of expressions, of which none is NULL.
CrateItem crate_expr_item;

// May be NULL.
MUST_USE bool crate_set_function(Crate *crate, const SetFunction **function);

MUST_USE bool crate_aggregate_call(Crate *crate, AggregateCall *call);
