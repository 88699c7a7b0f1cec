// tarn_cluster.h with a scheduler in C, so that the sanitizers see it. tests/stages/test_tasks.py
// has more.
#include <tarn_cluster.h>

#include "fixture.h"

#include <stdio.h>
#include <stdlib.h>

#include "io/paths.h"

enum { PARTITIONS = 3, MAX_STAGES = 8, MAX_INPUTS = 16 };

#define GROUPS "SELECT value % 500 AS k, count(*) AS n FROM range(3000) GROUP BY 1 ORDER BY 1"

typedef struct Cluster {
    char folder[32];
    TarnDatabase database;
    TarnConnection driver, worker;
    bool gives_up;
    TarnOutputs outputs[MAX_STAGES][PARTITIONS];
} Cluster;

static bool run_task(Cluster *cluster, const TarnJob *job, uint32_t stage, uint32_t number,
                     TarnError *error) {
    TarnTask task;
    TRY(tarn_job_check(job, error) && tarn_job_task(job, stage, number, &task, error));
    TarnBytes inputs[MAX_INPUTS];
    size_t count = 0;
    for (const TarnSource *from = task.sources; from < task.sources + task.source_count; from++)
        for (uint32_t i = 0; i < from->task_count; i++)
            inputs[count++] =
                cluster->outputs[from->stage][from->first_task + i].items[from->output];
    TarnOutputs *out = &cluster->outputs[stage][number];
    if (job->stages[stage]->runs_on_driver) {
        TRY(tarn_job_run_task(job, stage, inputs, count, out, error));
    } else {
        TRY(tarn_run_task(cluster->worker, task.code, inputs, count, out, error));
        out->release(out); // As if its worker had died.
        TRY(tarn_run_task(cluster->worker, task.code, inputs, count, out, error));
    }
    return tarn_job_report(job, stage, number, out->report, error);
}

static bool schedule(void *context, const TarnJob *job, TarnError *error) {
    Cluster *cluster = context;
    bool ok = job->stage_count <= MAX_STAGES;
    for (uint32_t stage = 0; ok && stage < job->stage_count; stage++)
        for (uint32_t task = 0; ok && task < job->stages[stage]->task_count; task++)
            ok = run_task(cluster, job, stage, task, error);
    for (size_t stage = 0; stage < MAX_STAGES; stage++)
        for (TarnOutputs *out = cluster->outputs[stage]; out < cluster->outputs[stage] + PARTITIONS;
             out++)
            if (out->release) out->release(out);
    return ok && !cluster->gives_up;
}

static int set_up(void **state) {
    static Cluster cluster;
    const char *options[] = {"memory", "256m", "workers", "2", NULL};
    cluster = (Cluster){.folder = "/tmp/tarn-cluster-XXXXXX"};
    *state = &cluster;
    return !(mkdtemp(cluster.folder) &&
             tarn_open(cluster.folder, options, &cluster.database, NULL) &&
             tarn_connect(cluster.database, &cluster.driver, NULL) &&
             tarn_connect(cluster.database, &cluster.worker, NULL) &&
             tarn_execute(cluster.driver, "SET partition_min_rows = 0", NULL, 0, NULL, NULL) &&
             tarn_set_scheduler(cluster.driver, PARTITIONS, schedule, &cluster, NULL));
}

static int tear_down(void **state) {
    Cluster *cluster = *state;
    tarn_disconnect(cluster->driver);
    tarn_disconnect(cluster->worker);
    tarn_close(cluster->database);
    path_remove_tree(cluster->folder);
    return 0;
}

static int64_t count_rows(TarnConnection connection, const char *sql) {
    TarnError error;
    int64_t rows;
    if (!tarn_execute(connection, sql, NULL, 0, &rows, &error)) fail_msg("%s", error.message);
    return rows;
}

static void tasks_that_run_twice_write_their_rows_once(void **state) {
    Cluster *cluster = *state;
    char sql[512];
    (void)snprintf(sql, sizeof sql,
                   "COPY (%s) TO '%s/many' (FORMAT parquet, PER_THREAD_OUTPUT);"
                   "COPY (%s) TO '%s/one.parquet'; CREATE TABLE t AS %s",
                   GROUPS, cluster->folder, GROUPS, cluster->folder, GROUPS);
    assert_int_equal(count_rows(cluster->driver, sql), 500);
    assert_int_equal(count_rows(cluster->driver, "FROM t"), 0); // The scheduler has them.
    const char *all = "FROM (FROM many UNION ALL FROM one UNION ALL FROM t) WHERE n = 6";
    assert_int_equal(count_rows(cluster->worker, all), 1500);
}

static void misuse_is_an_error(void **state) {
    Cluster *cluster = *state;
    TarnError error;
    TarnOutputs out;
    assert_false(tarn_set_scheduler(cluster->driver, 0, schedule, cluster, &error));
    assert_string_equal(error.sqlstate, "22023");
    assert_false(tarn_run_task(cluster->worker, (TarnBytes){NULL, 5}, NULL, 0, &out, &error));
    assert_string_equal(error.sqlstate, "22023");
    assert_false(tarn_run_task(cluster->worker, (TarnBytes){0}, NULL, 0, &out, &error));
    assert_string_equal(error.sqlstate, "22P03");
    assert_null(out.release);
    assert_false(tarn_job_check(NULL, &error));
    assert_string_equal(error.sqlstate, "55000");
    cluster->gives_up = true;
    assert_false(tarn_execute(cluster->driver, "CREATE TABLE t AS " GROUPS, NULL, 0, NULL, &error));
    assert_string_equal(error.message, "the scheduler has failed, and gave no SQLSTATE");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(tasks_that_run_twice_write_their_rows_once, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(misuse_is_an_error, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
