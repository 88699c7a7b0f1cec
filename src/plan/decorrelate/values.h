#pragma once

#include "plan/node.h"

// VALUES cannot read columns or be joined to. This moves the cells that read outer columns or hold
// subqueries to a projection above it, which picks them by the row's number.
MUST_USE bool lift_open_cells(const Planner *planner, PlanNode **values);
