#include "engine/cluster/cluster.h"

#include "catalog/log/log.h"
#include "engine/cluster/job.h"
#include "engine/write/modify.h"
#include "lake/iceberg/write/data_target.h"

bool cluster_takes(const Statement *statement) {
    const AstStatement *ast = statement->ast;
    if (!statement->connection->cluster || !statement->plan) return false;
    const Modification *modification = (const Modification *)statement->job;
    switch (ast->kind) {
    case AST_STATEMENT_QUERY: return true;
    case AST_STATEMENT_CREATE_TABLE: return !ast->temporary && !ast->no_data;
    case AST_STATEMENT_COPY_TO: return ast->path && !ast->body;
    case AST_STATEMENT_INSERT:
        return !ast_inserts_values(ast) && !modification->temp &&
               modification->subject.returned_count == 0;
    default: return false;
    }
}

static uint64_t result_rows(const ClusterJob *job) {
    return cluster_job_total(job, cluster_job_last_stage(job)).result_rows;
}

bool cluster_run_query(Statement *statement, Error *err) {
    bool is_explained = statement->connection->cluster->explained;
    Destination destination = {is_explained ? DESTINATION_NONE : DESTINATION_STREAM};
    ClusterJob *job;
    TRY(cluster_job_new(statement, destination, &job, err) && cluster_job_run(job, err));
    statement->plan = NULL;
    return true;
}

// ---- Files

bool cluster_copy_to_file(Statement *statement, Error *err) {
    Destination destination = {DESTINATION_TARGET, .target = statement->target};
    ClusterJob *job;
    TRY(cluster_job_new(statement, destination, &job, err) && cluster_job_run(job, err));
    statement->row_count = result_rows(job);
    return true;
}

static bool take_over_files(const ClusterJob *job, OutputFolder *folder, Error *err) {
    uint32_t last = cluster_job_last_stage(job);
    for (uint32_t task = 0; task < job->staged->stages.items[last].task_count; task++) {
        const TaskReport *report = job->reports[last][task];
        for (uint32_t i = 0; report && i < report->handed_files.count; i++)
            TRY(output_folder_take_over(folder, &report->handed_files.items[i], err));
    }
    return true;
}

bool cluster_copy_to_folder(Statement *statement, const FileWriter *format,
                            const WriteRequest *request, const Partitioning *partitioning,
                            Error *err) {
    Partitioning shared = *partitioning;
    TRY(output_folder_create(shared.io, shared.folder, shared.mode, statement->arena,
                             &shared.shared, err));
    RowTarget unused; // Making it checks the options before any task has run.
    TRY(partitioned_target_new(format, request, &shared, statement->arena, &unused, err));
    Destination destination = {DESTINATION_FOLDER,
                               .folder = {output_folder_address(shared.shared), *request, shared}};
    ClusterJob *job;
    TRY(cluster_job_new(statement, destination, &job, err));
    // After a failure too, so that the folder aborts their uploads as it goes.
    bool ok = cluster_job_run(job, err);
    TRY(take_over_files(job, shared.shared, ok ? err : &(Error){0}) && ok);
    statement->row_count = result_rows(job);
    return output_folder_publish(shared.shared, err);
}

// ---- Tables

static bool adopt_files(const ClusterJob *job, Staging *staging, StoredWrite *write, Error *err) {
    Arena *arena = job->statement->arena;
    uint32_t last = cluster_job_last_stage(job);
    for (uint32_t task = 0; task < job->staged->stages.items[last].task_count; task++) {
        DataFiles files = job->reports[last][task]->data_files;
        for (uint32_t i = 0; i < files.count; i++) {
            const char *path =
                lake_full_path(&write->table.place, files.items[i]->path, arena, err);
            TRY(path && output_check_shared(path, files.items[i]->bytes, err));
            TRY(staging_adopt(staging, path, err));
            TRY(ARRAY_PUSH(arena, &write->added, files.items[i], err));
        }
    }
    return true;
}

bool cluster_insert(Modification *modification, Error *err) {
    Statement *statement = modification->job.statement;
    StoredWrite *write = &modification->stored;
    const char *folder = data_folder(&write->table.place, statement->arena, err);
    Staging *staging;
    TRY(folder && transaction_staging(write->transaction, &staging, err));
    // If it is new, it must go again with a rollback, and so cannot be the tasks' to make.
    TRY(staging_make_folder(staging, folder, err));
    TableDestination table = {.name = modification->subject.name,
                              .place = write->table.place,
                              .definition = write->table.definition,
                              .file_bytes = stored_file_bytes(write->transaction),
                              .writer = staging_new_errand(staging),
                              .syncs = transaction_log(write->transaction)->syncs};
    ClusterJob *job;
    TRY(cluster_job_new(statement, (Destination){DESTINATION_TABLE, .table = table}, &job, err));
    bool ok = cluster_job_run(job, err) && adopt_files(job, staging, write, err);
    staging_end_errand(staging, table.writer, folder);
    modification->changes.changed_rows = result_rows(job);
    return ok;
}
