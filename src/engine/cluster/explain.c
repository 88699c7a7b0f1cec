// The lines of EXPLAIN on a cluster's driver.
#include <inttypes.h>

#include "base/clock.h"
#include "base/size.h"
#include "engine/cluster/job.h"

static bool add_lines(StageLines *out, const char *text, Error *err) {
    while (*text) {
        size_t length = strcspn(text, "\n");
        const char *line = arena_text(out->arena, text, length, err);
        TRY(line && ARRAY_PUSH(out->arena, &out->rows, line, err));
        text += length + (text[length] == '\n');
    }
    return true;
}

static uint64_t longest_task_ns(const ClusterJob *job, uint32_t stage) {
    uint64_t longest_ns = 0;
    for (uint32_t task = 0; task < job->staged->stages.items[stage].task_count; task++)
        longest_ns = MAX(longest_ns, job->reports[stage][task]->elapsed_ns);
    return longest_ns;
}

static void describe_run(const ClusterJob *job, uint32_t stage, Buffer *out) {
    TaskReport sum = cluster_job_total(job, stage);
    buffer_format(out, "  Scanned: %" PRIu64 " rows, %s\n", sum.totals.scanned_rows,
                  size_text(sum.totals.scanned_bytes).text);
    if (stage == cluster_job_last_stage(job))
        buffer_format(out, "  Result: %" PRIu64 " rows\n", sum.result_rows);
    else
        buffer_format(out, "  Shuffled: %" PRIu64 " rows, %s\n", sum.totals.sent_rows,
                      size_text(sum.sent_bytes).text);
    buffer_format(out, "  Time: %.1f ms in all, %.1f ms in the longest task\n",
                  (double)sum.elapsed_ns / NS_PER_MS,
                  (double)longest_task_ns(job, stage) / NS_PER_MS);
}

bool cluster_job_explain(const ClusterJob *job, StageLines *out, Error *err) {
    Arena *arena = job->statement->arena;
    for (uint32_t stage = 0; stage < job->staged->stages.count; stage++) {
        const char *text;
        TRY(staged_explain(job->staged, stage, arena, &text, err) && add_lines(out, text, err));
        if (!job->reports[stage][0]) continue;
        Buffer measured = buffer_new(arena);
        describe_run(job, stage, &measured);
        TRY((text = buffer_text(&measured, err)) && add_lines(out, text, err));
    }
    return true;
}

bool cluster_explain(Statement *statement, StageLines *out, Error *err) {
    Destination destination = {statement->writes_one_file ? DESTINATION_TARGET : DESTINATION_NONE};
    ClusterJob *job;
    return cluster_job_new(statement, destination, &job, err) && cluster_job_explain(job, out, err);
}
