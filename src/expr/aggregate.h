// Aggregate functions. A state is a few 8-byte words that start as zeros, can be moved with memcpy
// and can be merged, so operators keep states inside their own rows and partitions.
#pragma once

#include "expr/build/build.h"

typedef struct AggregateOps AggregateOps;

typedef enum AggregateFlags {
    AGGREGATE_IGNORES_DUPLICATES = 1, // A repeated row changes nothing.
    // The state keeps more as it sees more rows. Merging it into another uses it up, while any
    // other state stays as it was.
    AGGREGATE_GROWS = 2,
    AGGREGATE_FOLLOWS_ORDER = 4, // The result depends on the order of the rows.
    // Only its last digits do. Merging the state of one row gives what an update with it would.
    AGGREGATE_ROUNDS = 8,
    AGGREGATE_SHAPED_BY_PARAMETER = 16, // The parameter decides what the state keeps.
    AGGREGATE_HYPOTHETICAL = 32,        // Its direct arguments are a row to be ranked.
    AGGREGATE_NEEDS_DISTINCT = 64,      // It must be run as if DISTINCT had been written.
} AggregateFlags;

// What is known about the result beforehand.
typedef enum AggregateRange {
    RANGE_UNKNOWN,
    RANGE_OF_TYPE,     // It is NULL only if no value was seen.
    RANGE_OF_ARGUMENT, // Likewise, and it is one of the first argument's values.
    RANGE_OF_COUNT,    // It is never NULL or negative, and is zero for no rows.
    RANGE_OF_RANK,     // Likewise, but it is one for no rows.
} AggregateRange;

// Results that follow from the sorted values of the first argument, NULLs left out. A window can
// keep those in order as its frame slides, instead of using states.
typedef enum AggregateStatistic {
    STATISTIC_NONE,
    STATISTIC_QUANTILE, // expr/aggregates/quantile/result.h makes the result.
    // The commonest value. Of several, the first seen if the call follows order; otherwise the
    // lowest, or the highest if it is `descending`.
    STATISTIC_MODE,
} AggregateStatistic;

typedef struct AggregateOrder {
    bool descending, nulls_first;
} AggregateOrder;

// One use of an aggregate function, resolved for its argument types.
typedef struct AggregateCall {
    const char *name;
    const AggregateOps *ops;
    Type type;     // Of the result.
    Type arg_type; // Of the first argument.
    uint32_t state_bytes;
    unsigned flags;
    AggregateRange range;
    AggregateStatistic statistic;

    // All that is computed for each row. None for count(*).
    const Expr *const *args;
    uint32_t arg_count;
    uint32_t strict_count; // A row is skipped if one of this many first arguments is NULL.
    uint32_t order_count;  // This many last arguments are sort keys.
    const AggregateOrder *order;

    int variant;           // Chooses among the results that one kind of state can give.
    bool descending;       // It starts from the highest value or the last row.
    const Expr *parameter; // A constant argument that is not in `args`, such as a delimiter.
    // If the function is a scalar one applied to what the state gives: that call, over columns that
    // are numbered from 0.
    const Expr *finisher;
    const struct AggregateCall *whole;    // The call that this is one half of, or NULL.
    const struct AggregateCall *inner;    // The call that is given the rows once they are sorted.
    const ExprSession *session;           // May be NULL.
    const struct AggregateRecipe *recipe; // See expr/aggregates/recipe.h.
} AggregateCall;

// A call as it was written.
typedef struct AggregateRequest {
    const char *name;
    ExprList args, keys; // The keys are those of ORDER BY or WITHIN GROUP.
    const AggregateOrder *order;
    bool distinct, within_group;
} AggregateRequest;

bool aggregate_exists(const char *name);

// Picks the overload and casts the arguments. The caller sees to it that DISTINCT rows come once.
MUST_USE bool build_aggregate_call(const ExprBuilder *builder, const AggregateRequest *request,
                                   AggregateCall *out);

// The same for a call that has nothing but arguments.
MUST_USE bool build_aggregate(const ExprBuilder *builder, const char *name, const Expr *const *args,
                              uint32_t count, AggregateCall *out);

// Any call can be computed in two steps. The partial call runs over each part of the rows, with the
// call's own arguments and FILTER. The combining one runs over those results, `partial`, skips
// NULLs, and gives just what `call` would, in its type. It can be split in turn.
MUST_USE bool build_partial_aggregate(const ExprBuilder *builder, const AggregateCall *call,
                                      AggregateCall *out);
MUST_USE bool build_combining_aggregate(const ExprBuilder *builder, const AggregateCall *call,
                                        const Expr *partial, AggregateCall *out);

// Moves FILTER into the arguments, which then fail only for rows that pass it. If that makes the
// call skip the other rows, `*filter` becomes NULL. It may be NULL already.
MUST_USE bool aggregate_fold_filter(const ExprBuilder *builder, AggregateCall *call,
                                    const Expr **filter);

static inline bool aggregate_ignores_duplicates(const AggregateCall *call) {
    return call->flags & AGGREGATE_IGNORES_DUPLICATES;
}

static inline bool aggregate_is_never_null(const AggregateCall *call) {
    return call->range == RANGE_OF_COUNT || call->range == RANGE_OF_RANK;
}

// The result for no rows.
Value aggregate_empty_result(const AggregateCall *call);

// Whether the same rows leave both with the same state, and whether also with the same result.
// Neither looks at the arguments.
bool aggregate_same_state(const AggregateCall *a, const AggregateCall *b);
bool aggregate_same_result(const AggregateCall *a, const AggregateCall *b);

// Bounds on the result, given those of the first argument. `may_be_empty` says whether it can
// be asked about no rows at all, as it can without GROUP BY or with FILTER.
Bounds aggregate_bounds(const AggregateCall *call, Bounds arg, bool may_be_empty);
