// Lists of conditions that must all be true, in which earlier ones guard later ones.
#pragma once

#include "plan/sides.h"

// Appends the terms of an AND one by one, and leaves out those that are the constant true.
MUST_USE bool add_conjuncts(const Planner *planner, const Expr *condition, ExprList *list);
