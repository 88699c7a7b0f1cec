// The input is a commit, and then after a NUL the one file that every path leads to: a checkpoint,
// a sidecar or deletion vectors. What passes for a table must give sound statistics.
#include "lake/delta/deletion_vectors.h"
#include "lake/delta/snapshot.h"
#include "lake/delta/statistics.h"
#include "target.h"

enum { MOST_ROWS = 1 << 17 };

static bool lead_to_input(const void *input, const char *path, Arena *arena, const char **out,
                          Error *err) {
    UNUSED(path);
    *out = ((const InputFile *)input)->path;
    return arena_keep_text(arena, out, err);
}

static void check_stats(const ListedFile *file, const ListedColumn *column, Arena *arena) {
    const FileAction *action = file->details;
    ChunkStats stats = stats_of_anything(column->type);
    delta_narrow_stats(action->stats, file->rows, column, arena, &stats);
    REQUIRE(!stats.has_min || !stats.has_max || value_compare(&stats.min, &stats.max) <= 0);
    for (uint32_t i = 0; column->type.id == TYPE_STRUCT && i < column->type.child_count; i++)
        check_stats(file, &column->members[i], arena);
}

static bool use_files(const DeltaLog *log, const DeltaSnapshot *snapshot, Error *err) {
    Arena *scratch = arena_child(log->arena, NULL, err);
    TRY(scratch);
    for (uint32_t i = 0; i < snapshot->files.count; i++, arena_reset(scratch)) {
        const ListedFile *file = &snapshot->files.items[i];
        for (uint32_t column = 0; column < snapshot->schema.definition.columns.count; column++)
            check_stats(file, &snapshot->schema.columns[column], scratch);
        if (file->deleted_rows == 0) continue;
        FileDeletes deletes = {file, MIN(file->rows, MOST_ROWS)};
        TRY(deletes.bitmap = arena_array(scratch, divide_up(deletes.rows, 64), 8, err));
        TRY(delta_find_deletes(log->access, log->root, &deletes, 1, scratch, err));
    }
    return true;
}

static bool read_all(TextCursor commit, const InputFile *input, bool is_checkpoint, Arena *arena,
                     Error *err) {
    LakeAccess access = {.workers.count = 1, .guard = lead_to_input, .guard_context = input};
    DeltaLog log;
    ActionRuns runs = {.texts = arena_child(arena, NULL, err)};
    File *file;
    TRY(runs.texts && delta_log_new(&access, "s3://bucket/table", "fuzz", arena, &log, err));
    if (is_checkpoint) {
        LogFiles parts = {&(LogFile){.name = "checkpoint.parquet"}, 1};
        TRY(file_find(NULL, input->path, arena, &file, err));
        TRY(delta_read_checkpoint(&log, parts, &file, arena, &runs, err));
    }
    Actions actions = {0};
    ActionReader reader = {.root = log.root,
                           .workers = &access.workers,
                           .arena = arena,
                           .texts = runs.texts,
                           .scratch = arena_child(arena, NULL, err),
                           .out = &actions};
    const DeltaSnapshot *snapshot;
    return reader.scratch && actions_read_lines(&reader, commit, err) &&
           ARRAY_PUSH(arena, &runs, actions, err) &&
           delta_snapshot_make(runs, false, NULL, arena, arena, &snapshot, err) &&
           use_files(&log, snapshot, err);
}

FUZZ_TARGET_WITH(delta, MUTATE_IN_PLACE) {
    if (bytes == 0) return;
    const char *text = (const char *)data;
    size_t length = strnlen(text, bytes);
    size_t start = MIN(length + 1, bytes);
    InputFile input = input_file(data + start, bytes - start);
    bool is_checkpoint = start < bytes && text[start] == 'P'; // As in PAR1.
    Error err = {0};
    if (!read_all((TextCursor){text, text + length}, &input, is_checkpoint, arena, &err))
        require_clear_error(&err);
    close(input.descriptor);
}
