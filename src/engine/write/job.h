// A statement that runs several queries in turn, whose rows go to targets instead of the client.
// Ownership: the statement's arena. Threads: the statement's.
#pragma once

#include "engine/statement.h"
#include "plan/change.h"
#include "table/memory/memory.h"
#include "table/write/row_target.h"

typedef struct Job Job;

// The job ends with the first step that starts no query.
typedef bool JobStep(Job *job, Error *err);

// The first member of a larger struct.
struct Job {
    Statement *statement;
    bool (*take)(Job *job, const Batch *batch, Error *err); // For a query without a target.
    const MemoryRows *returned; // If the last step sets it, the client gets these rows.

    // For the planner, which makes the plan of whichever is set.
    ChangeSubject *subject;
    const Rewrite *rewrite;

    JobStep *next;
    Arena *query_arena, *batch_arena;
    uint32_t part, part_row; // Of `returned`.
};

// Starts the statement's plan, and has `next` called once that has ended. `target` may be NULL.
MUST_USE bool job_run(Job *job, const RowTarget *target, JobStep *next, Error *err);

// The same, with the plan of a rewrite.
MUST_USE bool job_rewrite(Job *job, const Rewrite *rewrite, const RowTarget *target, JobStep *next,
                          Error *err);

// As statement_next.
MUST_USE bool job_advance(Job *job, uint32_t wait_ms, Batch *out, QueryStep *step, Error *err);
