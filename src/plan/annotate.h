// The last passes, which describe a plan without changing its shape.
#pragma once

#include "plan/plan.h"

// Narrows each column's bounds to what its source guarantees.
void annotate_bounds(Plan *plan);

// Sets each node's `estimated_rows`. Needs the bounds.
void annotate_estimates(Plan *plan);

// Numbers the nodes from the root down.
void annotate_numbers(Plan *plan);
