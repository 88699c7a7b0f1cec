// About how much memory a finished plan will hold at once, from its estimated rows.
#pragma once

#include "plan/plan.h"

double plan_estimate_bytes(const Plan *plan, uint32_t workers);

// What it would take to keep all its rows.
double plan_estimate_result_bytes(const Plan *plan);
