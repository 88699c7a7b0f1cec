// Reasons about NULLs: which conditions reject them, and where they cannot occur.
#pragma once

#include "plan/sides.h"

// Whether the node is NULL whenever one of its arguments is.
bool expr_node_is_strict(const Expr *expr);

// Whether some condition is sure not to be true in a row where all of `columns` are NULL.
bool rejects_nulls(ExprList conditions, ColumnSet columns);

// Whether `expr`, over the rows of the node's inputs, can be NULL. Unlike a column's bounds, this
// counts the conditions below the node and not the outer joins above it. Needs the bounds.
bool may_be_null_in(const Plan *plan, const PlanNode *node, const Expr *expr);
