// Calls of aggregates.
#pragma once

#include "plan/bind/binder.h"

// Adds the aggregate, unless it is there, and gives the column of its result.
MUST_USE bool bind_aggregate(const Clause *clause, const AstExpr *call, const Expr **out);

// Binds the call and adds it to nothing. Its arguments and ORDER BY stand in the clause `inner`.
MUST_USE bool bind_aggregate_call(const Clause *inner, const AstExpr *call, PlanAggregate *out,
                                  bool *distinct);

// Whether both always give the same result.
bool same_aggregate(const PlanAggregate *a, const PlanAggregate *b);

// Fails with 42803. `clause_name` is as in Clause.
MUST_USE bool fail_misplaced_aggregate(const Binder *binder, const char *clause_name,
                                       int32_t position);

// As expr_find_column, in its arguments and its filter.
const Expr *aggregate_find_column(const PlanAggregate *aggregate, ColumnId from);

// Whether it reads the result of one of the grouping's aggregates. The grouping may be NULL.
bool expr_reads_aggregate(const Expr *expr, const Grouping *grouping);
