// What decorrelation asks about a part of a plan before it moves that.
#pragma once

#include "plan/sides.h"

// Whether it matters which rows it is computed for: it is volatile, or can fail once its constants
// are folded.
bool expr_is_delicate(const Planner *planner, const Expr *expr);

// These set `*found` if that holds for an expression of the node, or of any node in its tree, and
// otherwise leave it alone.
MUST_USE bool node_is_delicate(const Planner *planner, PlanNode *node, bool *found);
MUST_USE bool tree_is_delicate(const Planner *planner, PlanNode *node, bool *found);

// The same, for reading one of the columns.
MUST_USE bool node_reads(const Planner *planner, PlanNode *node, ColumnSet columns, bool *found);
MUST_USE bool tree_reads(const Planner *planner, PlanNode *node, ColumnSet columns, bool *found);
