// Chooses the order of joins and the side that each one builds, by estimated cost. Runs after
// filters are pushed down and before keys are extracted. Pruning must follow, as the new joins hand
// on every column.
#pragma once

#include "plan/node.h"

// If the plan has a join, samples its tables through `cache`, which may be NULL, and leaves every
// node with its `estimated_rows`.
MUST_USE bool order_joins(const Planner *planner, ColumnCache *cache);
