// Tells the parts of a recursion's step that read its working table from those that are the same
// in every step.
#pragma once

#include "plan/node.h"

// Indexed by a share's id: the working table, and the shares that are made from it.
typedef const bool *VaryingShares;

MUST_USE bool find_varying_shares(const Plan *plan, const PlanNode *recursion, Arena *arena,
                                  VaryingShares *out, Error *err);

bool varies_with_step(const PlanNode *node, VaryingShares varying);

// Whether each row is sure to lead to another, so that only a limit or an error ends it.
bool recursion_is_endless(const PlanNode *recursion);

// Has the joins of each step build on the side that does not vary, so that they do it only once.
// Before keys are extracted.
MUST_USE bool orient_recursive_joins(const Planner *planner);
