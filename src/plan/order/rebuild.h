// Makes the plan's nodes for the subplan that a search chose.
#pragma once

#include "plan/order/subplan.h"

// The nodes are estimated, and hand on every column that they can.
MUST_USE bool rebuild_joins(Region *region, const Subplan *subplan, PlanNode **out);
