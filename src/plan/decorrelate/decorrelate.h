// Turns subqueries in expressions, and lateral references, into plain joins. Afterwards every
// expression reads only the columns of its own node's inputs, and those of any query around
// `*root`. The binder runs it on each WITH query and on the statement.
#pragma once

#include "plan/node.h"

MUST_USE bool decorrelate(const Planner *planner, PlanNode **root);
