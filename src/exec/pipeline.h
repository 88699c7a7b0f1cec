// Runs one pipeline as rounds of a crew: first the round that streams batches from the source to
// the sink, then one for each transform that drains, then one for each of the sink's finishing
// phases. Ownership: the query's arena. Threads: as CrewOps says.
#pragma once

#include "exec/operator.h"
#include "sched/crew.h"

// An operator, with what the query keeps about it.
typedef struct OperatorState {
    Operator shared;
    const OperatorOps *ops;
    Account account;
    NodeProfile *profile;
} OperatorState;

// The source, the transforms in order, and the sink.
typedef ARRAY(OperatorState *) OperatorChain;

MUST_USE bool pipeline_new(OperatorChain chain, Arena *arena, Pipeline **out, Error *err);

// Prepares the next round. No tasks means that the pipeline has ended.
MUST_USE bool pipeline_plan_round(Pipeline *pipeline, Crew *crew, uint32_t *task_count, Error *err);
MUST_USE bool pipeline_work(Pipeline *pipeline, uint32_t task, TaskStep *step, Error *err);
