// Stacks nodes on a plan that is being bound, where each still hands on all of its input's columns.
#pragma once

#include "plan/node.h"

// Puts a join of `*node` with `right` in its place. It has no conditions yet.
MUST_USE bool add_join(const Planner *planner, JoinKind kind, PlanNode *right, PlanNode **node);

// Has the projection compute `*expr`, and replaces that with the new column.
MUST_USE bool add_computed(const Planner *planner, PlanNode *projection, const char *name,
                           const Expr **expr);
