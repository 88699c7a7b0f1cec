// What an operator implements. Rows go from a source through any number of transforms to a sink,
// and this pipeline runs as one task for each worker. A blocking operator is the sink of one
// pipeline and the source of the next, with the same global state in both. Pipelines run one after
// another.
#pragma once

#include "exec/query.h"

typedef struct Pipeline Pipeline;

// Where a join leaves a key filter for the scans below it.
typedef struct KeyFilterSlot {
    double scan_rows;               // About how many rows they would test.
    const struct KeyFilter *filter; // NULL until the join is built, or if it makes none.
} KeyFilterSlot;

// What all tasks share about one plan node.
typedef struct Operator {
    const Plan *plan;
    const PlanNode *node;
    uint32_t input; // For one branch of a union or a recursion: which of the inputs it is.
    const QueryOptions *options;
    uint32_t max_tasks;
    uint32_t morsel_rows; // For a source: fewer than usual if each row makes much work.
    bool feeds_limit;     // For a source: as op_feeds_limit.
    bool is_restarted;    // It has run before in this query.
    KeyFilterSlot *key_filters;
    void *global;
    // For a reader of kept rows, the operator that keeps them. For a scan, its threshold's sort.
    const struct Operator *share;
    // Lives until the operator's output has been consumed. Only for the calls that run alone.
    Arena *arena;
    _Atomic uint64_t spilled_bytes;
} Operator;

// One task's use of an operator in one role.
typedef struct Op {
    Operator *shared;
    void *global; // The same as shared->global.
    void *local;  // One for each task, so it needs no lock.
    Pipeline *pipeline;
    uint32_t task;   // Below shared->max_tasks.
    uint64_t morsel; // The one that the task is working on. Rises in each task.
    // This task's own. A sink's lives as long as shared->arena, so the global state may take over
    // what is in it; a source's or transform's ends with the pipeline.
    Arena *arena;
    Arena *scratch; // Reset before each call that takes or gives a batch.
} Op;

typedef enum Step {
    STEP_NEEDS_INPUT, // This input is used up. For a source: the morsel has ended.
    STEP_HAS_MORE,    // Call again, with the same input.
    STEP_BLOCKED,     // Nothing was done. The task parks, and calls again with the same input.
    STEP_DONE,        // No more input is wanted from any task.
} Step;

typedef bool OpInit(Op *op, Error *err);

// A source or transform may give an empty batch. `*step` starts as STEP_NEEDS_INPUT.
typedef struct SourceOps {
    bool (*begin)(Operator *shared, uint64_t *morsel_count, Error *err); // Once, alone.
    OpInit *init_local;                                                  // Optional.
    bool (*open_morsel)(Op *op, Error *err);                             // Optional.
    bool (*next)(Op *op, Batch *out, Step *step, Error *err);
} SourceOps;

typedef struct TransformOps {
    OpInit *init_local; // Optional.
    bool (*apply)(Op *op, const Batch *in, Batch *out, Step *step, Error *err);
    // Optional. Gives more rows once all input has passed, with the same Ops.
    const SourceOps *drain;
} TransformOps;

// Work that a sink has left once its input has ended: `run` is called for each index below `count`,
// in parallel. Each call should be short, because cancellation is checked between them.
typedef struct FinishPhase {
    uint64_t count;
    bool (*run)(Op *op, uint64_t index, Error *err);
    uint32_t grain; // If calls are so short that a task should claim this many at once.
    // In place of such work: the same Ops are to take all the input once more. Only for a sink that
    // is fed by a scan through filters and projections.
    bool repeats_input;
} FinishPhase;

typedef struct SinkOps {
    OpInit *init_local; // Called for every task, even one that gets no input.
    bool (*consume)(Op *op, const Batch *in, Step *step, Error *err); // `in` is not empty.
    // Optional. The task's morsel has no more input. Comes before `advance` passes it.
    bool (*end_morsel)(Op *op, Error *err);
    // Optional. Tells a sink that keeps order that every morsel before this one has ended.
    void (*advance)(Operator *shared, uint64_t first_morsel);
    // Optional. Called alone, with every task's Op, and again after each phase that it asks for,
    // until it leaves `phase->count` at zero. Phases run with those same Ops.
    bool (*finish)(Op *const *ops, uint32_t task_count, FinishPhase *phase, Error *err);
} SinkOps;

// One kind of plan node: a source, a transform, or a sink with one of those. The sink takes
// the node's last input, and the transform its first.
typedef struct OperatorOps {
    bool (*init)(Operator *shared, Error *err); // Optional. Once, and when a recursion restarts it.
    const SourceOps *source;
    const TransformOps *transform;
    const SinkOps *sink;
    // Optional. Says what the operator did, for EXPLAIN ANALYZE, just before its state ends.
    void (*describe)(const Operator *shared, Facts *out);
} OperatorOps;

// Whether every earlier morsel of the pipeline has ended. A task that blocks because they have not
// is woken when that changes.
bool op_is_first(const Op *op);

// Whether a LIMIT later in the pipeline may want only the first rows.
bool op_feeds_limit(const Op *op);

// Has the tasks that blocked try again.
void op_wake_all(const Op *op);

// Fails with 57014 if the query has been cancelled or has failed: for loops longer than a batch.
MUST_USE bool op_check_cancelled(const Op *op, Error *err);

// Where each of `wanted` stands among `available`, which holds them all.
MUST_USE bool column_positions(ColumnList wanted, ColumnList available, Arena *arena,
                               uint32_t **out, Error *err);

// Where each of the node's outputs stands among its input's columns followed by `added`.
MUST_USE bool appended_positions(const PlanNode *node, ColumnId added, Arena *arena, uint32_t **out,
                                 Error *err);
