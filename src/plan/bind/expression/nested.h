// Binds the syntax that makes lists, structs and maps, and that takes them apart.
#pragma once

#include "plan/bind/binder.h"

// ARRAY[...], ROW(...), {'a': ...} and MAP {...}.
MUST_USE bool bind_constructor(const Clause *clause, const AstExpr *ast, const Expr **out);

// A subscript or a slice, with all those before it.
MUST_USE bool bind_subscripts(const Clause *clause, const AstExpr *ast, const Expr **out);

MUST_USE bool bind_field_of(const Binder *binder, const Expr *record, const AstName *field,
                            const Expr **out);

// `x op ANY (array)` and `x op ALL (array)`.
MUST_USE bool bind_quantified_elements(const Clause *clause, const AstExpr *ast, const Expr **out);

// ARRAY(query). It is in subquery.c.
MUST_USE bool bind_array_query(const Clause *clause, const AstExpr *ast, const Expr **out);
