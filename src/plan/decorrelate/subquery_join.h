// Joins one subquery to the rows that its expression is computed for.
#pragma once

#include "plan/decorrelate/dependent.h"
#include "plan/node.h"
#include "plan/subquery.h"

// Both take a subquery whose plan and test read its arguments in place of its parameters, and have
// no subqueries left in them.

// Keeps every row of `*rows` once, and sets the subquery's results. `guard` is as in DependentJoin.
MUST_USE bool join_subquery(const Planner *planner, Subquery *subquery, const Expr *guard,
                            PlanNode **rows);

// Keeps the rows for which an EXISTS or ANY is true or, if `negated`, for which an EXISTS is false.
MUST_USE bool filter_by_subquery(const Planner *planner, Subquery *subquery, bool negated,
                                 PlanNode **rows);
