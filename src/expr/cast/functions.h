// What casts and comparisons need beyond EXPR_CAST and EXPR_COMPARE, as functions that SQL cannot
// name. Each function here returns NULL on failure.
#pragma once

#include "expr/build/build.h"

// As an explicit build_cast, but a value that does not convert becomes NULL.
MUST_USE const Expr *build_try_cast(const ExprBuilder *builder, const Expr *arg, Type type);

// Rounds a time, timestamp or interval to this many digits after the seconds, from 0 to 6.
MUST_USE const Expr *build_rounded_seconds(const ExprBuilder *builder, const Expr *arg,
                                           int32_t digits);

// What stands for `arg` in a comparison: its order key if its type needs one, and otherwise itself.
MUST_USE const Expr *build_order_key(const ExprBuilder *builder, const Expr *arg);

// A cast for which cast_reads_json holds. It is a call because it can give NULL.
MUST_USE const Expr *build_json_cast(const ExprBuilder *builder, const Expr *arg, Type type);
