// Makes a caller's scheduler the cluster of a session's connection, and shows it the jobs.
// Threads: the functions of a job are for the session's thread, and fail with 55000 on any other.
#pragma once

#include "library/task.h"

// As tarn_set_scheduler.
MUST_USE bool scheduling_set(uint64_t session_id, uint32_t partitions, TarnScheduler *scheduler,
                             void *context, Error *err);

MUST_USE bool scheduling_task(const TarnJob *job, uint32_t stage, uint32_t task, TarnTask *out,
                              Error *err);
MUST_USE bool scheduling_run_task(const TarnJob *job, uint32_t stage, TaskInputs inputs,
                                  TarnOutputs *out, Error *err);
MUST_USE bool scheduling_report(const TarnJob *job, uint32_t stage, uint32_t task, TarnBytes report,
                                Error *err);
MUST_USE bool scheduling_check(const TarnJob *job, Error *err);
