// Runs one task of a cluster's job, and gathers its outputs in memory that outlives the database.
// Threads: any.
#pragma once

#include <tarn_cluster.h>

#include "engine/cluster/cluster.h"

typedef struct TaskInputs {
    const TarnBytes *items;
    size_t count;
} TaskInputs;

// As tarn_run_task. `out` is zeroed.
MUST_USE bool library_run_task(uint64_t session_id, TarnBytes code, TaskInputs inputs,
                               TarnOutputs *out, Error *err);

// As tarn_job_run_task, on the session's thread.
MUST_USE bool library_run_driver_task(ClusterJob *job, uint32_t stage, TaskInputs inputs,
                                      TarnOutputs *out, Error *err);

// Fails if they have a size but no address.
MUST_USE bool check_bytes(TarnBytes bytes, Error *err);
