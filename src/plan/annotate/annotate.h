// The last passes, which describe a plan without changing its shape.
#pragma once

#include "plan/node.h"

// Narrows each column's bounds to what its source guarantees.
void annotate_bounds(Plan *plan);

// Sets `estimated_rows` where ordering joins has not, from statistics alone. Needs the bounds.
MUST_USE bool annotate_estimates(const Planner *planner);

// Numbers the nodes from the root down.
void annotate_numbers(Plan *plan);
