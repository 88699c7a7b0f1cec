// A plan cut into stages. A stage runs as tasks, which may lie on different machines, and which
// read the outputs of earlier stages' tasks. The last stage gives the result: the rows of its
// tasks, one task's after another's.
// Ownership: `arena`. Stages borrow from the plan, which stays as it was.
#pragma once

#include "plan/fragment/fragment.h"

// A task reads one output of each of some neighbouring tasks, which may be none.
typedef struct TaskInput {
    uint32_t stage, first_task, task_count, output;
} TaskInput;

typedef struct PlanStage {
    uint32_t task_count;
    uint32_t input_count;  // Of each task.
    uint32_t output_count; // Likewise. 0 in the last stage.
    ExchangeKind exchange;
    bool runs_on_driver; // It needs the connection that planned it, and has one task.
    // If not, two runs of a task can give different rows, so all who read it must read the same
    // run. Such a task has at most one output.
    bool is_repeatable;
    const char *reason; // Why it has only one task, or NULL.

    const Plan *plan; // Of all its tasks together.
    const struct NodeLayout *layouts;
    uint32_t sample_stage; // For a range exchange.
} PlanStage;

// Each comes after those that it reads.
typedef ARRAY(PlanStage) PlanStages;

enum { MAX_PARTITIONS = 4096 };

typedef struct StagingOptions {
    uint32_t partitions;
    // So many rows are not worth spreading over tasks. With 0, all that can be spread is.
    uint64_t few_rows;
    bool skip_pruning;
    bool ends_on_driver; // The last stage runs there, and only gathers the result.
} StagingOptions;

MUST_USE bool plan_stages(const Plan *plan, const StagingOptions *options, Arena *arena,
                          PlanStages *out, Error *err);

TaskInput stage_task_input(const PlanStages *stages, uint32_t stage, uint32_t task, uint32_t input);

// What one task runs: only its own branches of unions, and its own shares of tables.
MUST_USE bool stage_task_plan(const PlanStage *stage, uint32_t task, Arena *arena, const Plan **out,
                              Error *err);
