// Each of these puts a new node above `*node`, and in its place, that hands on all of its columns.
#pragma once

#include "plan/node.h"

// The caller fills in the rest.
MUST_USE bool node_wrap(const Planner *planner, PlanKind kind, PlanNode **node);

// A projection that changes nothing yet.
MUST_USE bool add_pass_through(const Planner *planner, PlanNode **node);
// No conditions need no filter.
MUST_USE bool stack_filter(const Planner *planner, ExprList conditions, PlanNode **node);
// `condition` may be the NULL of a failed call.
MUST_USE bool stack_condition(const Planner *planner, const Expr *condition, PlanNode **node);
// It has no keys yet.
MUST_USE bool stack_sort(const Planner *planner, PlanNode **node);
MUST_USE bool stack_limit(const Planner *planner, LimitPlan limit, PlanNode **node);
// A PLAN_NUMBER that has no keys, whose column is `*number`.
MUST_USE bool stack_numbering(const Planner *planner, PlanNode **node, ColumnId *number);
// `*node` is the left input. The join hands on all that its kind can.
MUST_USE bool stack_join(const Planner *planner, JoinPlan join, PlanNode *right, PlanNode **node);
