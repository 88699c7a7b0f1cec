// A barrier keeps a reader's expressions from the rows that a view leaves out, which an error's
// message would give away. It is a limit of nothing, so every pass stops at it; only conditions
// that are harmless may pass.
#pragma once

#include "plan/node.h"

// Puts one above `*node`, in its place, unless that cannot leave a row out.
MUST_USE bool add_barrier(const Planner *planner, PlanNode **node);

bool node_is_barrier(const PlanNode *node);

// For when no expression can move past its guards any more.
void remove_barriers(PlanNode **slot);
