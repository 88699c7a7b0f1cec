// A job is a statement's stages on their way through a cluster. The scheduler asks it for each
// task's order, and tells it how each has ended.
// Ownership: the statement's arena. Threads: the statement's.
#pragma once

#include "engine/cluster/cluster.h"
#include "engine/cluster/order.h"
#include "engine/stages/staged.h"

struct ClusterJob {
    Statement *statement;
    Staged *staged;
    Destination destination;
    bool has_used_target;
    const TaskReport ***reports; // By stage and task. NULL until a task is reported.
};

MUST_USE bool cluster_job_new(Statement *statement, Destination destination, ClusterJob **out,
                              Error *err);

// Returns once every task has been reported. After a failure, some may have been.
MUST_USE bool cluster_job_run(ClusterJob *job, Error *err);

static inline uint32_t cluster_job_last_stage(const ClusterJob *job) {
    return job->staged->stages.count - 1;
}

// The stage's tasks that have been reported, added up. It has no files.
TaskReport cluster_job_total(const ClusterJob *job, uint32_t stage);

// ---- For the scheduler. A stage or a task that the job lacks is an error.

uint32_t cluster_job_output_count(const ClusterJob *job, uint32_t stage);

// Appends the bytes for order_run, or none for a stage that runs on the driver.
MUST_USE bool cluster_job_write_order(const ClusterJob *job, uint32_t stage, uint32_t task,
                                      Buffer *out, Error *err);

MUST_USE bool cluster_job_run_on_driver(ClusterJob *job, uint32_t stage, const TaskPort *port,
                                        Error *err);

// Takes the place of the task's earlier report, if it has one.
MUST_USE bool cluster_job_report(ClusterJob *job, uint32_t stage, uint32_t task, const void *bytes,
                                 size_t length, Error *err);

// ---- explain.c

// With what the tasks have done, if they have run.
MUST_USE bool cluster_job_explain(const ClusterJob *job, StageLines *out, Error *err);
