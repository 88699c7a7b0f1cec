// Copies a subplan, so that it can stand in a second place.
#pragma once

#include "plan/node.h"

// The copy has new ids for the columns that the subplan makes, and still reads those that it takes
// from outside. Its outputs match the original's by position. For a plan as the binder leaves it:
// with no keys or ranges in its joins.
MUST_USE bool plan_copy(const Planner *planner, const PlanNode *node, PlanNode **out);
