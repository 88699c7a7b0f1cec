// The aggregates of one plan node, with their states side by side in one run of words.
// Threads: any, once it is built.
#pragma once

#include "expr/aggregates/ops.h"
#include "plan/hash_index.h"
#include "plan/plan.h"

#define NO_ARGUMENT UINT32_MAX

// The rows and arguments that one or more members take.
typedef struct AggregateFeed {
    const uint32_t *args; // In the set's `args`.
    uint32_t arg_count, strict_count;
    uint32_t condition; // A boolean in the set's `args` that a row must meet, or NO_ARGUMENT.
} AggregateFeed;

typedef struct AggregateMember {
    AggregateCall call;
    // Its first argument in `args`, or NO_ARGUMENT. If the call skips its NULLs, it is also NULL
    // where FILTER rejects the row.
    uint32_t arg;
    uint32_t feed;
    uint32_t offset; // Of its state, in words.
    bool owns_state; // Otherwise it only reads an earlier member's.
    bool can_store;  // It owns a bag, and can be finished once that is on disk.
} AggregateMember;

// A zeroed set is empty.
typedef struct AggregateSet {
    ARRAY(AggregateMember) members;
    ARRAY(AggregateFeed) feeds;
    ExprList args; // What must be computed for each row. No two are equal.
    HashIndex arg_index, feed_index;
    HashIndex owners; // Numbered as the members. Each that owns a state is under its feed.
    uint32_t state_words;
    unsigned flags;      // The AggregateFlags that any member has.
    bool points_outside; // Some state keeps things in its heap.
    bool can_store;      // Some member can.
} AggregateSet;

MUST_USE bool aggregate_set_add(AggregateSet *set, const PlanAggregate *aggregate, const Plan *plan,
                                Arena *arena, Error *err);

// Where a member's state keeps what it points to.
static inline Arena *aggregate_member_heap(const AggregateMember *member,
                                           const AggregateInput *input) {
    return member->can_store && input->bag_heap ? input->bag_heap : input->heap;
}

// `args` holds a vector for each of the set's, in any encoding.
MUST_USE bool aggregate_set_update(const AggregateSet *set, const AggregateInput *input,
                                   const Vector *args, Arena *scratch, Error *err);

// The same, where `input` has one group for each run; without `groups`, run i goes to state i.
MUST_USE bool aggregate_set_update_runs(const AggregateSet *set, const AggregateInput *input,
                                        const uint32_t *run_ends, const Vector *args,
                                        Arena *scratch, Error *err);

MUST_USE bool aggregate_set_merge(const AggregateSet *set, const AggregateInput *input, States from,
                                  Error *err);

// One member's results for `count` states. They live as long as `scratch` and the states'
// heaps, and the states can go on taking rows.
MUST_USE bool aggregate_set_finish(const AggregateSet *set, uint32_t member, States states,
                                   uint32_t count, Arena *scratch, Vector *out, Error *err);

typedef ARRAY(AggregateJob *) AggregateJobs;

// Adds the work on `count` complete states that workers can share before they are finished. Doing
// it is optional, but if it is planned, every part must run.
MUST_USE bool aggregate_set_plan_jobs(const AggregateSet *set, States states, uint32_t count,
                                      Arena *heap, AggregateJobs *jobs, Error *err);

// The parts of all jobs are numbered together.
uint64_t aggregate_jobs_part_count(AggregateJobs jobs);
MUST_USE bool aggregate_jobs_run(AggregateJobs jobs, uint64_t part, Arena *heap, Error *err);
