// The arguments of clauses such as LIMIT and TABLESAMPLE, which have one type each.
#pragma once

#include "plan/bind/binder.h"

MUST_USE bool bind_argument(const Clause *clause, const AstExpr *ast, TypeId type,
                            const Expr **out);
// For one whose value must be known while binding.
MUST_USE bool bind_constant(const Clause *clause, const AstExpr *ast, TypeId type, Value *out);
