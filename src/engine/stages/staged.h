// A statement's plan as stages, for a driver that has their tasks run elsewhere. The driver needs
// to know no SQL: plan/stages/stages.h says which outputs each task reads.
// Ownership: the statement's arena. While the statement lasts, so does its snapshot.
// Threads: the statement's.
#pragma once

#include "engine/stages/task.h"
#include "plan/stages/stages.h"

typedef struct Staged {
    Statement *statement;
    const Plan *plan;
    PlanStages stages; // The last one's plan has the result's names and types.
    uint64_t hash_seed;
} Staged;

// `plan` is one of the statement's, and `partitions` from 1 to MAX_PARTITIONS.
// `ends_on_driver` is as in StagingOptions.
MUST_USE bool staged_new(Statement *statement, const Plan *plan, uint32_t partitions,
                         bool ends_on_driver, Staged **out, Error *err);

// Appends the bytes for task_start. Not for a stage that runs on the driver.
MUST_USE bool staged_write_task(const Staged *staged, uint32_t stage, uint32_t task, Buffer *out,
                                Error *err);

// As task_start, for the one task of a stage that runs on the driver.
MUST_USE bool staged_start_on_driver(const Staged *staged, uint32_t stage, const TaskIo *io,
                                     Arena *arena, Statement **out, Error *err);

// The lines of EXPLAIN for one stage.
MUST_USE bool staged_explain(const Staged *staged, uint32_t stage, Arena *arena, const char **out,
                             Error *err);
