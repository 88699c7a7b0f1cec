#include "library/scheduling.h"

#include "engine/cluster/job.h"
#include "library/session.h"

typedef struct Scheduling {
    Cluster cluster;
    TarnScheduler *scheduler;
    void *context;
} Scheduling;

typedef struct ShownJob {
    TarnJob shown;
    ClusterJob *job;
    Arena *task_arena; // For the last task that was asked for.
} ShownJob;

static _Thread_local ShownJob *current_job;

// ---- Calling the scheduler

static bool show_stages(const ClusterJob *job, Arena *arena, TarnJob *out, Error *err) {
    PlanStages stages = job->staged->stages;
    TarnStage *items = arena_array(arena, stages.count, sizeof *items, err);
    const TarnStage **pointers =
        (const TarnStage **)arena_array(arena, stages.count, sizeof(void *), err);
    TRY(items && pointers);
    for (uint32_t i = 0; i < stages.count; i++) {
        const PlanStage *stage = &stages.items[i];
        items[i] = (TarnStage){stage->task_count, cluster_job_output_count(job, i),
                               stage->runs_on_driver, stage->is_repeatable};
        pointers[i] = &items[i];
    }
    *out = (TarnJob){pointers, stages.count};
    return true;
}

static bool fail_as_told(const TarnError *told, Error *err) {
    if (strnlen(told->sqlstate, sizeof told->sqlstate) != sizeof told->sqlstate - 1)
        return FAIL(err, SQLSTATE_SYSTEM_ERROR, "the scheduler has failed, and gave no SQLSTATE");
    error_set(err, told->position, told->sqlstate, "%.*s", (int)sizeof told->message,
              told->message);
    error_hint(err, "%.*s", (int)sizeof told->hint, told->hint);
    return false;
}

static bool run_job(Cluster *cluster, ClusterJob *job, Error *err) {
    const Scheduling *scheduling = (Scheduling *)cluster;
    Arena *arena = job->statement->arena;
    ShownJob shown = {.job = job, .task_arena = arena_child(arena, NULL, err)};
    TRY(shown.task_arena && show_stages(job, arena, &shown.shown, err));
    TarnError told = {0};
    current_job = &shown;
    bool ok = scheduling->scheduler(scheduling->context, &shown.shown, &told);
    current_job = NULL;
    arena_release(shown.task_arena);
    return ok || fail_as_told(&told, err);
}

static bool install(Session *session, void *context, Error *err) {
    const Scheduling *wanted = context;
    if (!session->scheduling)
        TRY(session->scheduling = arena_alloc(&session->arena, sizeof *wanted, err));
    *session->scheduling = *wanted;
    session->connection->cluster = wanted->scheduler ? &session->scheduling->cluster : NULL;
    return true;
}

bool scheduling_set(uint64_t session_id, uint32_t partitions, TarnScheduler *scheduler,
                    void *context, Error *err) {
    if (scheduler && (partitions < 1 || partitions > MAX_PARTITIONS))
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "partitions must be from 1 to %d",
                    MAX_PARTITIONS);
    Scheduling wanted = {{partitions, run_job}, scheduler, context};
    Caller caller;
    TRY(caller_enter(session_id, &caller, err));
    bool ok = caller_run(caller, install, &wanted, err);
    caller_leave(caller);
    return ok;
}

// ---- Being called by it

static bool check_current(const TarnJob *job, Error *err) {
    return (current_job && job == &current_job->shown) ||
           FAIL(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                "the job has ended, or this is not its scheduler's thread");
}

bool scheduling_task(const TarnJob *job, uint32_t stage, uint32_t task, TarnTask *out, Error *err) {
    TRY(check_current(job, err));
    Arena *arena = current_job->task_arena;
    arena_reset(arena);
    Buffer code = buffer_new(arena);
    TRY(cluster_job_write_order(current_job->job, stage, task, &code, err));
    const PlanStages *stages = &current_job->job->staged->stages;
    uint32_t count = stages->items[stage].input_count;
    TarnSource *sources = arena_array(arena, count, sizeof *sources, err);
    TRY(sources);
    for (uint32_t i = 0; i < count; i++) {
        TaskInput input = stage_task_input(stages, stage, task, i);
        sources[i] = (TarnSource){input.stage, input.first_task, input.task_count, input.output};
    }
    *out = (TarnTask){{code.data, code.length}, sources, count};
    return true;
}

bool scheduling_run_task(const TarnJob *job, uint32_t stage, TaskInputs inputs, TarnOutputs *out,
                         Error *err) {
    return check_current(job, err) &&
           library_run_driver_task(current_job->job, stage, inputs, out, err);
}

bool scheduling_report(const TarnJob *job, uint32_t stage, uint32_t task, TarnBytes report,
                       Error *err) {
    return check_current(job, err) && check_bytes(report, err) &&
           cluster_job_report(current_job->job, stage, task, report.data, report.size, err);
}

bool scheduling_check(const TarnJob *job, Error *err) {
    TRY(check_current(job, err));
    const Statement *statement = current_job->job->statement;
    ClientWatch watch = statement->connection->watch;
    TRY(!watch.check || watch.check(watch.context, err));
    return statement_check_wait(statement, &(uint32_t){0}, err);
}
