#include "engine/cluster/job.h"

bool cluster_job_new(Statement *statement, Destination destination, ClusterJob **out, Error *err) {
    Arena *arena = statement->arena;
    ClusterJob *job = *out = arena_alloc(arena, sizeof *job, err);
    TRY(job);
    *job = (ClusterJob){.statement = statement, .destination = destination};
    bool ends_on_driver = destination.kind == DESTINATION_TARGET;
    TRY(staged_new(statement, statement->plan, statement->connection->cluster->partitions,
                   ends_on_driver, &job->staged, err));
    PlanStages stages = job->staged->stages;
    TRY(job->reports = (const TaskReport ***)arena_array(arena, stages.count, sizeof(void *), err));
    for (uint32_t i = 0; i < stages.count; i++)
        TRY(job->reports[i] = (const TaskReport **)arena_array(arena, stages.items[i].task_count,
                                                               sizeof(void *), err));
    return true;
}

static bool check_all_reported(const ClusterJob *job, Error *err) {
    PlanStages stages = job->staged->stages;
    for (uint32_t stage = 0; stage < stages.count; stage++)
        for (uint32_t task = 0; task < stages.items[stage].task_count; task++)
            if (!job->reports[stage][task])
                return FAIL(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                            "the scheduler has not reported task %u of stage %u", task, stage);
    return true;
}

bool cluster_job_run(ClusterJob *job, Error *err) {
    const Statement *statement = job->statement;
    Cluster *cluster = statement->connection->cluster;
    if (!cluster->run(cluster, job, err)) {
        if (statement_runs_unseen_text(statement)) err->position = 0;
        return false;
    }
    // A target has been published by now, so it is too late to give up.
    if (job->destination.kind != DESTINATION_TARGET)
        TRY(statement_check_wait(statement, &(uint32_t){0}, err));
    TRY(check_all_reported(job, err));
    return !cluster->explained || cluster_job_explain(job, cluster->explained, err);
}

TaskReport cluster_job_total(const ClusterJob *job, uint32_t stage) {
    TaskReport sum = {0};
    for (uint32_t task = 0; task < job->staged->stages.items[stage].task_count; task++) {
        const TaskReport *report = job->reports[stage][task];
        if (!report) continue;
        sum.totals.scanned_rows += report->totals.scanned_rows;
        sum.totals.scanned_bytes += report->totals.scanned_bytes;
        sum.totals.sent_rows += report->totals.sent_rows;
        sum.sent_bytes += report->sent_bytes;
        sum.elapsed_ns += report->elapsed_ns;
        sum.result_rows += report->result_rows;
    }
    return sum;
}

// ---- For the scheduler

uint32_t cluster_job_output_count(const ClusterJob *job, uint32_t stage) {
    if (stage == cluster_job_last_stage(job)) return job->destination.kind == DESTINATION_STREAM;
    return job->staged->stages.items[stage].output_count;
}

static bool check_task(const ClusterJob *job, uint32_t stage, uint32_t task, Error *err) {
    PlanStages stages = job->staged->stages;
    return (stage < stages.count && task < stages.items[stage].task_count) ||
           FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "the job has no task %u in stage %u", task,
                stage);
}

static bool make_order(const ClusterJob *job, uint32_t stage, uint32_t task, Arena *arena,
                       TaskOrder *out, Error *err) {
    const PlanStages *stages = &job->staged->stages;
    *out = (TaskOrder){.task = task,
                       .task_count = stages->items[stage].task_count,
                       .output_count = cluster_job_output_count(job, stage)};
    if (stage == cluster_job_last_stage(job)) out->destination = job->destination;
    for (uint32_t i = 0; i < stages->items[stage].input_count; i++)
        TRY(ARRAY_PUSH(arena, &out->stream_counts,
                       stage_task_input(stages, stage, task, i).task_count, err));
    return true;
}

bool cluster_job_write_order(const ClusterJob *job, uint32_t stage, uint32_t task, Buffer *out,
                             Error *err) {
    TRY(check_task(job, stage, task, err));
    if (job->staged->stages.items[stage].runs_on_driver) return true;
    TaskOrder order;
    Buffer fragment = buffer_new(out->arena);
    TRY(make_order(job, stage, task, out->arena, &order, err));
    TRY(staged_write_task(job->staged, stage, task, &fragment, err));
    order.fragment = fragment.data;
    order.fragment_bytes = fragment.length;
    return order_write(&order, out->arena, out, err);
}

bool cluster_job_run_on_driver(ClusterJob *job, uint32_t stage, const TaskPort *port, Error *err) {
    TRY(check_task(job, stage, 0, err));
    if (!job->staged->stages.items[stage].runs_on_driver)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "stage %u does not run on the driver",
                    stage);
    if (stage == cluster_job_last_stage(job) && job->destination.kind == DESTINATION_TARGET) {
        if (job->has_used_target)
            return FAIL(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                        "the task that writes the statement's one file can run only once");
        job->has_used_target = true;
    }
    Arena arena;
    arena_init(&arena, job->statement->arena->account);
    TaskOrder order;
    bool ok = make_order(job, stage, 0, &arena, &order, err) &&
              order_run_on_driver(job->staged, stage, &order, port, &arena, err);
    arena_release(&arena);
    return ok;
}

bool cluster_job_report(ClusterJob *job, uint32_t stage, uint32_t task, const void *bytes,
                        size_t length, Error *err) {
    Arena *arena = job->statement->arena;
    TRY(check_task(job, stage, task, err));
    TaskReport *report = arena_alloc(arena, sizeof *report, err);
    Crate crate;
    TRY(report && crate_open(bytes, length, arena, &crate, err));
    TRY(crate_task_report(&crate, report) && crate_close(&crate));
    job->reports[stage][task] = report;
    return true;
}
