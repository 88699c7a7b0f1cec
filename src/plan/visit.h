// Walks over the nodes of a plan, and over the expressions and columns of one node.
#pragma once

#include "plan/node.h"

// Looks at `*slot`, and may put another node there.
typedef bool NodeVisitor(const Planner *planner, PlanNode **slot);

// Calls `visitor` for each node, after those for its inputs.
MUST_USE bool plan_visit_nodes(const Planner *planner, NodeVisitor *visitor);

// Looks at `*expr`, and may put another expression of the same type there.
typedef bool ExprVisitor(void *context, const Expr **expr);

// Calls `visitor` for each of the node's own expressions. Without a planner, it may only look.
MUST_USE bool node_visit_exprs(const Planner *planner, PlanNode *node, ExprVisitor *visitor,
                               void *context);

// Looks at `*column`, and may put another id there.
typedef bool ColumnVisitor(void *context, ColumnId *column);

// Calls `visitor` for each column that the node names outside its expressions and its `outputs`.
MUST_USE bool node_visit_columns(PlanNode *node, ColumnVisitor *visitor, void *context);
