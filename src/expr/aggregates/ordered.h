// Makes any function that skips NULLs see its rows in the order of the call's ORDER BY.
#pragma once

#include "expr/aggregates/ops.h"

// The draft's call is complete but for its sort keys. It becomes the `inner` one.
MUST_USE bool ordered_wrap(AggregateDraft *draft);
