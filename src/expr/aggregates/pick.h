// Aggregates that give the first argument of one row: the first by the call's sort keys and then by
// position, or the last if the call is descending.
#pragma once

#include "expr/aggregates/ops.h"

// Makes the call such an aggregate. The caller adds the keys.
void pick_use(AggregateDraft *draft);
