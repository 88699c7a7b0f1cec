// The table functions that tell about the database: its tables, its functions and a query's
// columns.
#pragma once

#include "plan/bind/binder.h"

// ---- system_table.c

bool is_system_table(const AstTable *ast);
MUST_USE bool bind_system_table(Binder *binder, const AstTable *ast, const Scope *outer,
                                Source *source);

// Binds a query that sees the WITH queries around it, but not the items to its left.
MUST_USE bool bind_from_query(Binder *binder, const AstQuery *query, const Scope *outer,
                              BoundQuery *out);

// ---- summarize.c

MUST_USE bool bind_summary(Binder *binder, AstQuery *query, const Scope *outer, Source *source);
