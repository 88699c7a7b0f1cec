// What a subplan costs to run on this engine. Only the ratios of costs matter.
#pragma once

#include "plan/order/subplan.h"

// A key filter makes everything between its scan and its join cheaper, so a cost is worked out for
// the whole subplan and is not the sum of its sides' costs.
double subplan_cost(const Region *region, const Subplan *subplan);

// The work, from a scan up to and including `node`, that shrinks with a key filter on `key`. It is
// zero if the filter would reach no scan.
double filterable_cost(const PlanNode *node, const Expr *key);

// About what a value of the type takes in a build side's row.
double stored_bytes(Type type);
