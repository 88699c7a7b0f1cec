// The columns of a result, as statements, portals and prepared statements describe them.
#pragma once

#include "plan/plan.h"

// These give NULL on failure.
// The first `count` of a plan's results, which borrow from the plan.
MUST_USE Field *result_columns_of(const Plan *plan, uint32_t count, Arena *arena, Error *err);
// A copy that borrows nothing.
MUST_USE Field *result_columns_keep(const Field *columns, uint32_t count, Arena *arena, Error *err);
