#include "lake/delta/action_files.h"

#include "io/ahead/read_files.h"
#include "lake/delta/checkpoint_rows.h"
#include "parquet/parquet.h"
#include "table/files/file_table.h"
#include "table/morsel_loop.h"

// Enough for the workers to share one large row group.
enum { MORSEL_ROWS = 16 * BATCH_MAX_ROWS };

// Work of which each step gives one run of actions.
typedef struct Job {
    ActionReader *readers; // One for each worker.
    Actions *runs;
} Job;

static bool start_job(const DeltaLog *log, uint64_t step_count, Arena *arena, ActionRuns *runs,
                      Job *out, Error *err) {
    const Workers *workers = &log->access->workers;
    TRY(out->readers = arena_array(arena, workers->count, sizeof *out->readers, err));
    for (uint32_t i = 0; i < workers->count; i++) {
        ActionReader *reader = &out->readers[i];
        *reader = (ActionReader){.root = log->root, .workers = workers};
        TRY(reader->arena = arena_child(arena, NULL, err));
        TRY(reader->texts = arena_child(runs->texts, NULL, err));
        TRY(reader->scratch = arena_child(arena, NULL, err));
    }
    for (uint64_t i = 0; i < step_count; i++)
        TRY(ARRAY_PUSH(arena, runs, (Actions){0}, err));
    out->runs = step_count > 0 ? &runs->items[runs->count - step_count] : NULL;
    return true;
}

static const ActionReader *reader_for_step(const Job *job, uint32_t member, uint64_t step) {
    job->readers[member].out = &job->runs[step];
    return &job->readers[member];
}

// ---- JSON

typedef struct JsonJob {
    Job job;
    File *const *files;
} JsonJob;

static bool read_json_file(void *context, uint32_t member, uint32_t index, StoredBytes bytes,
                           Error *err) {
    const JsonJob *json = context;
    TextCursor text = {bytes.data, bytes.data + bytes.length};
    if (actions_read_lines(reader_for_step(&json->job, member, index), text, err)) return true;
    if (error_is(err, SQLSTATE_DATA_CORRUPTED))
        error_context(err, "file \"%s\"", file_path(json->files[index]));
    return false;
}

bool delta_read_commits(const DeltaLog *log, File *const *files, uint32_t count, Arena *arena,
                        ActionRuns *out, Error *err) {
    JsonJob json = {.files = files};
    return delta_log_admit_files(log, files, count, arena, err) &&
           start_job(log, count, arena, out, &json.job, err) &&
           read_files(files, count, &log->access->workers, read_json_file, &json, arena, err);
}

// ---- Parquet

typedef struct ParquetJob {
    Job job;
    CheckpointColumns columns;
} ParquetJob;

static bool read_batch(void *context, uint32_t member, uint64_t morsel, const Batch *batch,
                       Arena *scratch, Error *err) {
    UNUSED(scratch);
    const ParquetJob *parquet = context;
    const ActionReader *reader = reader_for_step(&parquet->job, member, morsel);
    return checkpoint_read_rows(&parquet->columns, batch, reader, err);
}

static bool open_as_table(const DeltaLog *log, File *const *files, uint32_t count, Arena *arena,
                          const Table **out, Error *err) {
    FileOptions *options = arena_alloc(arena, sizeof *options, err);
    TRY(options);
    *options = (FileOptions){.arena = arena, .err = err};
    FileOption no_keys = {.name = "hive_partitioning", .value = value_bool(false)};
    TRY(ARRAY_PUSH(arena, &options->list, no_keys, err));
    ReadRequest request = {.files = files,
                           .file_count = count,
                           .options = options,
                           .by_name = true,
                           .workers = log->access->workers};
    return file_table_open(&parquet_reader, &request, file_path(files[0]), 0, arena, out, err);
}

// The scan lies in `scratch`, and the actions in `arena`.
static bool scan_parquet(const DeltaLog *log, const Table *table, Arena *scratch, Arena *arena,
                         ActionRuns *out, Error *err) {
    const Workers *workers = &log->access->workers;
    ParquetJob parquet;
    MorselLoop loop = {table->ops, .visit = read_batch, .context = &parquet};
    ScanRequest *request = arena_alloc(scratch, sizeof *request, err);
    TRY(request);
    *request = (ScanRequest){
        .batch_rows = BATCH_MAX_ROWS, .morsel_rows = MORSEL_ROWS, .cancelled = workers->cancelled};
    TRY(checkpoint_choose_columns(table, scratch, &parquet.columns, request, err));
    TRY(table->ops->begin_scan(table, request, scratch, &loop.scan, &loop.morsel_count, err));
    return start_job(log, loop.morsel_count, arena, out, &parquet.job, err) &&
           morsel_loop_run(&loop, workers, scratch, err);
}

static bool read_parquet_files(const DeltaLog *log, File *const *files, uint32_t count,
                               Arena *arena, ActionRuns *out, Error *err) {
    Arena *scratch = arena_child(arena, NULL, err);
    const Table *table;
    TRY(scratch && delta_log_admit_files(log, files, count, scratch, err));
    bool was_read = open_as_table(log, files, count, scratch, &table, err) &&
                    scan_parquet(log, table, scratch, arena, out, err);
    arena_release(scratch);
    return was_read;
}

// ---- Checkpoints

typedef ARRAY(File *) Files;

static bool find_sidecars(const DeltaLog *log, const Actions *run, Arena *arena, Files *out,
                          Error *err) {
    for (uint32_t i = 0; i < run->sidecars.count; i++) {
        Sidecar sidecar = run->sidecars.items[i];
        const char *path = arena_format(arena, err, "%s/_sidecars/%s", log->folder, sidecar.name);
        File *file;
        TRY(path && lake_admit(log->access, path, arena, &path, err));
        TRY(file_find_known(log->access->io, path, (ObjectInfo){.size = sidecar.bytes}, arena,
                            &file, err));
        TRY(ARRAY_PUSH(arena, out, file, err));
    }
    return true;
}

// They are there for the sake of VACUUM, and say nothing about the files beside them.
static void drop_removals(Actions *run) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < run->files.count; i++)
        if (!run->files.items[i].is_removal) run->files.items[kept++] = run->files.items[i];
    run->files.count = kept;
}

bool delta_read_checkpoint(const DeltaLog *log, LogFiles parts, File *const *files, Arena *arena,
                           ActionRuns *out, Error *err) {
    uint32_t first = out->count;
    bool is_json = strcmp(strrchr(parts.items[0].name, '.'), ".json") == 0;
    TRY((is_json ? delta_read_commits : read_parquet_files)(log, files, parts.count, arena, out,
                                                            err));
    Files sidecars = {0};
    for (uint32_t i = first; i < out->count; i++) {
        drop_removals(&out->items[i]);
        TRY(find_sidecars(log, &out->items[i], arena, &sidecars, err));
    }
    return sidecars.count == 0 ||
           read_parquet_files(log, sidecars.items, sidecars.count, arena, out, err);
}
