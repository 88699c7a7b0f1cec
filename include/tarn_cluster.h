// Spreads tarn's statements over many processes, for a program that has its own way of running
// tasks and moving bytes. The rules at the top of tarn.h hold here too.
//
// One connection, the driver, plans a statement and cuts it into stages. Its scheduler has each
// stage's tasks run, in any process with the same version of tarn and the same files. A task turns
// some earlier tasks' outputs into outputs of its own. The bytes of a task, its outputs and its
// report are for tarn alone, except as noted. They may hold credentials. They must be bytes that
// tarn has made: a mix-up or a cut gets an error, but the values in them are not checked, so forged
// ones can crash the process or read its files.
#ifndef TARN_CLUSTER_H
#define TARN_CLUSTER_H

#include "tarn.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TarnBytes {
    const void *data;
    size_t size;
} TarnBytes;

// ---- Running a task

typedef struct TarnOutputs {
    const TarnBytes *items;
    size_t count;
    TarnBytes report;                      // For tarn_job_report. It holds no rows.
    void (*release)(struct TarnOutputs *); // Frees all of these, on any thread and at any time.
    void *private_data;
} TarnOutputs;

// Runs a task with the workers and the memory of the connection's database, whatever its location.
// `inputs` are the outputs that the task's sources name, in their order. They are read in place,
// best if they are aligned to 16 bytes. A task may run more than once.
TARN_API bool tarn_run_task(TarnConnection connection, TarnBytes code, const TarnBytes *inputs,
                            size_t input_count, TarnOutputs *out, TarnError *error);

// ---- Scheduling

typedef struct TarnStage {
    uint32_t task_count;
    uint32_t output_count; // Of each task.
    bool runs_on_driver;   // Through tarn_job_run_task.
    // If not, two runs of a task may differ, and all who read its output must read the same run's.
    bool is_repeatable;
} TarnStage;

// A statement that waits for its tasks. Each stage comes after those that it reads.
//
// If the statement is a query, each task of the last stage has one output, which is a stream in
// Arrow's IPC format. Those are the result, in the order of the tasks, and the statement itself
// gives no rows. Otherwise they have none.
typedef struct TarnJob {
    const TarnStage *const *stages;
    uint32_t stage_count;
} TarnJob;

// The same output of each of some neighbouring tasks.
typedef struct TarnSource {
    uint32_t stage, first_task, task_count, output;
} TarnSource;

typedef struct TarnTask {
    TarnBytes code; // Empty in a stage that runs on the driver.
    const TarnSource *sources;
    size_t source_count;
} TarnTask;

// Has the job's tasks run and reports each, or else fills in `error`, with which the statement then
// fails. It is called on the connection's own thread, and must not use that connection.
typedef bool TarnScheduler(void *context, const TarnJob *job, TarnError *error);

// Makes the connection a driver, or with NULL an ordinary one again. A stage is spread over about
// `partitions` tasks, from 1 to 4096. The scheduler is given a query that ends its text, and the
// queries of INSERT, CREATE TABLE AS and COPY TO. What those write is committed by the driver.
TARN_API bool tarn_set_scheduler(TarnConnection connection, uint32_t partitions,
                                 TarnScheduler *scheduler, void *context, TarnError *error);

// The rest may be called only by a scheduler, on the thread on which it was called.

// What `out` points to lasts until the next call of this function.
TARN_API bool tarn_job_task(const TarnJob *job, uint32_t stage, uint32_t task, TarnTask *out,
                            TarnError *error);

// As tarn_run_task, for the one task of a stage that runs on the driver. If it writes a file, it
// can run only once.
TARN_API bool tarn_job_run_task(const TarnJob *job, uint32_t stage, const TarnBytes *inputs,
                                size_t input_count, TarnOutputs *out, TarnError *error);

// Says that a run of a task has ended. Of a task's runs, the last to be reported is the one whose
// files are committed. The others' files are removed.
TARN_API bool tarn_job_report(const TarnJob *job, uint32_t stage, uint32_t task, TarnBytes report,
                              TarnError *error);

// Fails with "57014" once the statement has been cancelled or has timed out. A scheduler calls it
// several times a second while it waits.
TARN_API bool tarn_job_check(const TarnJob *job, TarnError *error);

#ifdef __cplusplus
}
#endif

#endif
