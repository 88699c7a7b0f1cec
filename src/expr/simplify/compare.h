// The part of expr_simplify that moves a widening cast from a value onto the constants that it is
// compared with. The arguments are simplified already, and not all are constants.
#pragma once

#include "expr/build/build.h"

MUST_USE const Expr *simplify_compare(const ExprBuilder *builder, const Expr *expr);
MUST_USE const Expr *simplify_in(const ExprBuilder *builder, const Expr *expr);
