// Aggregate functions. A state is a few 8-byte words that start as zeros, can be moved with memcpy
// and can be merged, so operators keep states inside their own rows and partitions.
#pragma once

#include "expr/build.h"

typedef struct AggregateOps AggregateOps;

// One use of an aggregate function, resolved for its argument types.
typedef struct AggregateCall {
    const char *name;
    const AggregateOps *ops;
    Type type; // Of the result.
    Type arg_type;
    uint32_t state_bytes;
    const Expr *const *args; // None for count(*).
    uint32_t arg_count;
} AggregateCall;

bool aggregate_exists(const char *name);

// Picks the overload and casts the arguments.
MUST_USE bool build_aggregate(const ExprBuilder *builder, const char *name, const Expr *const *args,
                              uint32_t count, AggregateCall *out);

// Whether it picks one of its values, so that a repeated one changes nothing.
bool aggregate_ignores_duplicates(const AggregateCall *call);

// Bounds on the result, given those of the first argument. `may_be_empty` says whether it can
// be asked about no rows at all, as it can without GROUP BY or with FILTER.
Bounds aggregate_bounds(const AggregateCall *call, Bounds arg, bool may_be_empty);
