// An aggregate without keys has a row even for no input, in which its counts are 0. On the right
// side of a left join it gives NULLs in that case, so the counts have to be mended above the join.
#pragma once

#include "plan/node.h"

// Gives the counts new columns. The projection `*mend` makes the old ones from those.
MUST_USE bool set_counts_aside(const Planner *planner, PlanNode *total, PlanNode **mend);
// Puts that projection above `*node`, handing on every other column.
MUST_USE bool stack_mend(const Planner *planner, PlanNode *mend, PlanNode **node);
