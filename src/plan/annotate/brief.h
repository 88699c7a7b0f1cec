// Tells the plans that never spend long on one batch.
#pragma once

#include "plan/plan.h"

// False if it calls a function that might wait, or whose work grows with the size of a value.
bool plan_has_brief_steps(const Plan *plan, Arena *arena);
