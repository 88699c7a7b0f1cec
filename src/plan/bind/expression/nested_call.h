// Binds the calls on lists, structs and maps that a row of a function table cannot describe: those
// with a lambda, those whose argument names become field names, and DuckDB's many synonyms.
#pragma once

#include "plan/bind/binder.h"

// `ast` is an AST_CALL of anything but an aggregate.
bool is_nested_call(const AstExpr *ast);
MUST_USE bool bind_nested_call(const Clause *clause, const AstExpr *ast, const Expr **out);

// From lambda.c. `name` is the function's own, not a synonym.
bool takes_lambda(const char *name);
MUST_USE bool bind_lambda_call(const Clause *clause, const AstExpr *ast, const char *name,
                               const Expr **out);
