// DuckDB's x.f(y), which is f(x, y) if x is a column. It parses as a function of the schema x.
#pragma once

#include "plan/bind/binder.h"

bool is_chained_call(const Clause *clause, const AstExpr *ast);
MUST_USE bool bind_chained_call(const Clause *clause, const AstExpr *ast, const Expr **out);
