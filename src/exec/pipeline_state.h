// What pipeline.c, which plans a pipeline's rounds, shares with pipeline_task.c, which works in
// them. A level is a position among the pipeline's links.
#pragma once

#include <pthread.h>

#include "exec/pipeline.h"
#include "exec/profiler.h"

#define NO_MORSEL UINT64_MAX

// One operator in one task.
typedef struct Stage {
    Op op;             // It has no arena until a round needs it.
    uint64_t restarts; // The operator's, when `op` was made.
    bool is_started;   // init_local has been called.
    bool has_input;    // The operator is to be called with `input`, for the first time or again.
    Batch input;
    uint32_t producer; // The level that `input` came from.
    uint64_t rows;
    Usage usage;
} Stage;

typedef struct PipelineTask {
    Stage *stages;
    uint32_t level;             // The stage to call next.
    bool is_started;            // In this round.
    uint64_t morsel;            // NO_MORSEL if none. Changes under the pipeline's lock.
    atomic_bool waits_for_turn; // It has seen that its morsel is not the first.
} PipelineTask;

typedef enum PipelineState { PIPELINE_STREAMING, PIPELINE_FINISHING, PIPELINE_ENDED } PipelineState;

struct Pipeline {
    Links links;
    Arena *arena;
    Crew *crew;
    bool is_profiled, repeats;
    PipelineState state;
    PipelineTask **tasks;
    Op **sink_ops;
    uint32_t task_count; // The most that a round has had.

    // Rows start at this stage: in turn each source, and each transform that drains. Their morsels
    // are numbered on, from `source_morsel`, so that the order holds throughout.
    uint32_t source_level;
    bool source_has_begun;
    uint64_t source_morsel;
    bool *is_reached; // For each level: a source that feeds it has begun.

    pthread_mutex_t lock;
    uint64_t end_morsel, next_morsel;
    _Atomic uint64_t first_morsel; // The lowest that has not ended.
    atomic_uint closed_levels;     // Stages below this one are called no more.

    _Atomic double
        position; // For any thread: the source level, plus the share of its morsels done.

    FinishPhase phase;
    _Atomic uint64_t next_phase_index;
};

static inline uint32_t sink_level(const Pipeline *pipeline) {
    return pipeline->links.count - 1;
}

static inline OperatorState *operator_at(const Pipeline *pipeline, uint32_t level) {
    return pipeline->links.items[level].state;
}

// The next level on a row's way. After the sink's comes the number of links.
static inline uint32_t consumer_of(const Pipeline *pipeline, uint32_t level) {
    return pipeline->links.items[level].consumer;
}

static inline const SinkOps *sink_of(const Pipeline *pipeline) {
    return operator_at(pipeline, sink_level(pipeline))->ops->sink;
}

// NULL for a transform that does not drain.
static inline const SourceOps *source_at(const Pipeline *pipeline, uint32_t level) {
    const Link *link = &pipeline->links.items[level];
    return link->is_source ? link->state->ops->source : link->state->ops->transform->drain;
}

// Follows each call of an operator.
static inline void charge_call(const Pipeline *pipeline, Usage *usage) {
    if (pipeline->is_profiled) profiler_charge(usage);
}

static inline void note_position(Pipeline *pipeline, double share) {
    atomic_store_explicit(&pipeline->position, pipeline->source_level + share,
                          memory_order_relaxed);
}

// Calls init_local where it is due, from `level` to the sink.
MUST_USE bool start_stages(const Pipeline *pipeline, PipelineTask *task, uint32_t level,
                           Error *err);

// As op_feeds_limit, for the operator at that level.
bool level_feeds_limit(const Pipeline *pipeline, uint32_t level);
