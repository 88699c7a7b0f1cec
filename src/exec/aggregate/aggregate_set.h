// The aggregates of one plan node, with their states side by side in one run of words.
// Threads: any, once it is built.
#pragma once

#include "expr/aggregates/ops.h"
#include "plan/hash_index.h"
#include "plan/plan.h"

#define NO_ARGUMENT UINT32_MAX

typedef struct AggregateMember {
    AggregateCall call;
    uint32_t arg;    // In `args`, or NO_ARGUMENT.
    uint32_t offset; // Of its state, in words.
    bool owns_state; // Otherwise it only reads an earlier member's.
} AggregateMember;

// A zeroed set is empty.
typedef struct AggregateSet {
    ARRAY(AggregateMember) members;
    ExprList args; // What must be computed for each row. No two are equal.
    HashIndex arg_index;
    HashIndex owners; // Numbered as the members. Each that owns a state is under its argument.
    uint32_t state_words;
} AggregateSet;

MUST_USE bool aggregate_set_add(AggregateSet *set, const PlanAggregate *aggregate, const Plan *plan,
                                Arena *arena, Error *err);

// `args` holds a vector for each of the set's, in any encoding.
MUST_USE bool aggregate_set_update(const AggregateSet *set, const AggregateInput *input,
                                   const Vector *args, Arena *scratch, Error *err);

// The same, where `input` has one group for each run; without `groups`, run i goes to state i.
MUST_USE bool aggregate_set_update_runs(const AggregateSet *set, const AggregateInput *input,
                                        const uint32_t *run_ends, const Vector *args,
                                        Arena *scratch, Error *err);

MUST_USE bool aggregate_set_merge(const AggregateSet *set, const AggregateInput *input, States from,
                                  Error *err);

// One member's results for `count` states. Text is borrowed from the states' heaps.
MUST_USE bool aggregate_set_finish(const AggregateSet *set, uint32_t member, States states,
                                   uint32_t count, Arena *scratch, Vector *out, Error *err);
