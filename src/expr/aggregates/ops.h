// What an aggregate function implements, and the table that lists them.
#pragma once

#include "expr/aggregate.h"
#include "kernel/accumulate.h"

// Row i belongs to the state of groups[i], or to the first state if there are no `groups`.
typedef struct AggregateInput {
    States states;
    const uint32_t *groups;
    uint32_t count;
    Arena *heap; // For what a state keeps outside itself. It outlives the states.
} AggregateInput;

struct AggregateOps {
    // Calls with the same `update` and argument share one state. Rows whose argument is NULL have
    // been left out, and `values` is NULL for a call without an argument.
    bool (*update)(const AggregateCall *call, const AggregateInput *input, const void *values,
                   Error *err);
    // Only for a call without an argument: as AccumulateKernels.count_runs.
    void (*update_runs)(const AggregateInput *input, const uint32_t *run_ends);
    // Adds state i of `from` to groups[i], and may take over what it keeps in its heap.
    bool (*merge)(const AggregateCall *call, const AggregateInput *input, States from, Error *err);
    // Fills `out`, a flat vector of the result's type in which every value starts out valid.
    bool (*finish)(const AggregateCall *call, States states, Vector *out, Error *err);
};

// What is known about the result beforehand.
typedef enum AggregateRange {
    RANGE_OF_TYPE,
    RANGE_OF_ARGUMENT, // It is one of the argument's values.
    RANGE_OF_COUNT,    // It is never NULL or negative.
} AggregateRange;

typedef struct AggregateFunction {
    const char *name;
    // Given `arg_count` and `arg_type`, fills in the rest of the call and may ask for another
    // `arg_type`. False if the function does not take such arguments.
    bool (*resolve)(AggregateCall *call);
    AggregateRange range;
    const char *doc;
} AggregateFunction;

// Each ends with a row that has no name.
extern const AggregateFunction count_aggregates[], sum_aggregates[], extreme_aggregates[];
