// Makes and edits PLAN_UNION nodes.
//
//     TRY(node = node_new(planner, PLAN_UNION, NULL));
//     TRY(union_add_input(planner, node, input, columns));  // For each input.
#pragma once

#include "plan/node.h"

// `sources` are the input's columns for the union's outputs, and are copied. The first call makes
// the outputs, with the names and types of its sources.
MUST_USE bool union_add_input(const Planner *planner, PlanNode *node, PlanNode *input,
                              ColumnList sources);

// Takes in the inputs of the unions right below it, and does without projections that only rename.
MUST_USE bool union_flatten(const Planner *planner, PlanNode *node);

// Drops the inputs without rows. With fewer than two left, the node becomes something simpler.
MUST_USE bool union_drop_empty_inputs(const Planner *planner, PlanNode *node);
