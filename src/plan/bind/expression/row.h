// Tests for NULL on values that are rows. The predicates on rows that are written out are declared
// in plan/bind/binder.h.
#pragma once

#include "plan/bind/binder.h"

// Whether `value`, bound from `ast`, is one of PostgreSQL's rows, which are tested field by field:
// the result of ROW(...), or a whole row of a table. A struct with names is NULL only as a whole.
bool is_row_value(const AstExpr *ast, const Expr *value);

MUST_USE bool build_row_is_null(const ExprBuilder *builder, const Expr *row, bool negated,
                                const Expr **out);
