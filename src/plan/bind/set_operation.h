// Binds UNION, INTERSECT and EXCEPT.
#pragma once

#include "plan/bind/binder.h"

// Adds the result to `scope` as its only relation, for the query's ORDER BY and LIMIT.
MUST_USE bool bind_set_operation(Binder *binder, const AstQuery *query, Scope *scope,
                                 PlanNode **out);
