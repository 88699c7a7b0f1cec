// The two ways to plan several grouping sets.
#pragma once

#include "plan/bind/binder.h"

// How many keys the set has.
uint32_t grouping_set_size(const Grouping *grouping, const bool *set);

// The result of a call of GROUPING in the groups of one set. NULL is the set of all keys.
MUST_USE const Expr *build_grouping_value(const Planner *planner, const Grouping *grouping,
                                          const GroupingCall *call, const bool *set);

// Groups the input once, and each coarser set from a finer one's groups. The input must not read an
// enclosing query, and no aggregate may be DISTINCT.
MUST_USE bool add_derived_sets(const Planner *planner, const Grouping *grouping, PlanNode **node);
