// Gives a PLAN_AGGREGATE node more outputs. `*output` is the expression that reads the new one.
#pragma once

#include "plan/node.h"

MUST_USE bool aggregate_add_key(const Planner *planner, PlanNode *node, const Expr *key,
                                const Expr **output);
// Calls the aggregate of that name. `arg` is NULL for count(*).
MUST_USE bool aggregate_add_call(const Planner *planner, PlanNode *node, const char *name,
                                 const Expr *arg, const Expr **output);

// For one that has its column already.
MUST_USE bool aggregate_append(const Planner *planner, PlanNode *node, PlanAggregate aggregate);
// Makes all of its keys and aggregates the node's outputs.
MUST_USE bool aggregate_give_all(const Planner *planner, PlanNode *node);
