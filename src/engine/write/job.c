#include "engine/write/job.h"

#include "engine/query.h"

bool job_run(Job *job, const RowTarget *target, JobStep *next, Error *err) {
    Statement *statement = job->statement;
    statement->target = target;
    job->next = next;
    // Being the newest, it is released before anything that the query uses.
    TRY(job->query_arena = arena_child(statement->arena, NULL, err));
    return statement_run_in(statement, job->query_arena, err);
}

bool job_rewrite(Job *job, const Rewrite *rewrite, const RowTarget *target, JobStep *next,
                 Error *err) {
    job->rewrite = rewrite;
    bool is_started = statement_plan(job->statement, NULL, err) && job_run(job, target, next, err);
    job->rewrite = NULL;
    return is_started;
}

static bool give_returned(Job *job, Batch *out, QueryStep *step, Error *err) {
    const MemoryRows *rows = job->returned;
    *step = rows && job->part < rows->parts.count ? QUERY_BATCH : QUERY_END;
    if (*step == QUERY_END) return true;
    if (!job->batch_arena) TRY(job->batch_arena = arena_child(job->statement->arena, NULL, err));
    Arena *arena = job->batch_arena;
    arena_reset(arena);
    const MemoryPart *part = &rows->parts.items[job->part];
    uint32_t count = MIN(part->row_count - job->part_row, BATCH_MAX_ROWS);
    TRY(memory_part_read(rows, part, job->part_row, count, arena, out, err));
    job->part_row += count;
    if (job->part_row == part->row_count) {
        job->part++;
        job->part_row = 0;
    }
    return true;
}

bool job_advance(Job *job, uint32_t wait_ms, Batch *out, QueryStep *step, Error *err) {
    if (!job->next) return give_returned(job, out, step, err);
    Batch batch;
    QueryStep own;
    *step = QUERY_PENDING;
    TRY(statement_query_next(job->statement, wait_ms, &batch, &own, err));
    if (own != QUERY_END) return own == QUERY_PENDING || job->take(job, &batch, err);

    JobStep *next = job->next;
    job->next = NULL;
    arena_release(job->query_arena);
    TRY(next(job, err));
    return job->next || give_returned(job, out, step, err);
}
