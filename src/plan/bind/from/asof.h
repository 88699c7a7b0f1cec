// ASOF JOIN gives each left row only the nearest of the right rows that it matches.
#pragma once

#include "plan/bind/binder.h"

// Makes `*node`, an inner or left join that has its conditions, such a join.
MUST_USE bool bind_asof(const Binder *binder, int32_t position, PlanNode **node);
