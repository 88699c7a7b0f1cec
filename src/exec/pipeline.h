// Runs a pipeline as rounds of a crew: one for each source, which streams its batches to the sink,
// one for each transform that drains, and then one for each of the sink's finishing phases. The
// pipelines that it waits for run when they are first needed, so a LIMIT can spare them.
// Ownership: the query's arena. Threads: as CrewOps says.
#pragma once

#include "exec/operator.h"
#include "sched/crew.h"

// An operator, with what the query keeps about it.
typedef struct OperatorState {
    Operator shared;
    const OperatorOps *ops;
    Account account;
    NodeProfile *profile;
    uint64_t restarts;
} OperatorState;

typedef ARRAY(Pipeline *) PipelineList;

// What starts afresh for each step of a recursion.
typedef struct Loop {
    PipelineList pipelines;
    ARRAY(OperatorState *) operators;
} Loop;

// An operator's place in a pipeline. Unions make a pipeline a tree, with the sink at its root.
typedef struct Link {
    OperatorState *state;
    uint32_t consumer; // The link that takes its rows.
    bool is_source;
    PipelineList prerequisites; // Of a source: they run before it, in this order.
    Loop *loop;                 // Of a recursion, which is a source once more after each step.
} Link;

// Each comes right after those that feed it, so the sink is the last.
typedef ARRAY(Link) Links;

typedef enum PipelineRuns {
    RUNS_ONCE,
    RUNS_AGAIN,   // Whenever a loop restarts it.
    RUNS_AS_STEP, // Only when a loop restarts it.
} PipelineRuns;

typedef struct Round {
    Pipeline *pipeline;
    uint32_t task_count;
} Round;

MUST_USE bool pipeline_new(Links links, PipelineRuns runs, Arena *arena, Pipeline **out,
                           Error *err);

// Prepares the next round, its own or a prerequisite's. No tasks means that it has ended.
MUST_USE bool pipeline_plan_round(Pipeline *pipeline, Crew *crew, Round *out, Error *err);
MUST_USE bool pipeline_work(Pipeline *pipeline, uint32_t task, TaskStep *step, Error *err);
