#include "catalog/backup.h"

#include "base/c_string.h"
#include "catalog/transaction/pending.h"
#include "catalog/transaction/transactions.h"
#include "io/file.h"
#include "lake/path_set.h"

#define COPY_BYTES (8 * MIB)

typedef struct Backup {
    const Transaction *source;
    CatalogLog *copy;
    Staging *staging;
    Arena *scratch;
    Error *err;
} Backup;

// Paths here are relative to both datastores.
static bool copy_data_file(const Backup *backup, const char *path) {
    Arena *scratch = backup->scratch;
    Error *err = backup->err;
    arena_reset(scratch);
    const char *from = path_join(backup->source->log->root, path, scratch, err);
    const char *to = path_join(backup->copy->root, path, scratch, err);
    File *file;
    TRY(from && to && file_find(backup->source->io, from, scratch, &file, err));
    char *bytes = arena_bytes(scratch, MIN(COPY_BYTES, file_size(file)), err);
    Output *output;
    TRY(bytes && file_open(file, scratch, err));
    TRY(staging_create_at(backup->staging, to, scratch, &output, err));
    for (uint64_t offset = 0; offset < file_size(file); offset += COPY_BYTES) {
        size_t count = MIN(COPY_BYTES, file_size(file) - offset);
        TRY(file_read(file, offset, count, bytes, err) && output_write(output, bytes, count, err));
    }
    return output_finish(output, err);
}

// These are many and small. Also, one may gain and lose a second name, which a File would take for
// a change.
static bool copy_metadata(const Backup *backup, const char *const *paths, uint32_t count) {
    Arena *scratch = backup->scratch;
    Error *err = backup->err;
    arena_reset(scratch);
    StoredFiles files = {0};
    for (uint32_t i = 0; i < count; i++) {
        StoredFile file = {path_join(backup->source->log->root, paths[i], scratch, err)};
        TRY(file.path && ARRAY_PUSH(scratch, &files, file, err));
    }
    TRY(store_read_all(backup->source->io, files, scratch, err));
    for (uint32_t i = 0; i < count; i++)
        TRY(files.items[i].path = path_join(backup->copy->root, paths[i], scratch, err));
    return staging_put_all(backup->staging, files, err);
}

static bool is_outside(const char *path) {
    return path[0] == '/' || path_is_url(path) || text_starts_with(path, "../") ||
           strstr(path, "/../");
}

static bool copy_tables(const Backup *backup, StoredObjects objects, Arena *arena) {
    PathSet seen = {0}; // Two tables may have adopted the same file.
    PathList metadata = {0};
    for (uint32_t i = 0; i < objects.count; i++) {
        if (objects.items[i]->kind != OBJECT_TABLE) continue;
        PathList paths;
        TRY(table_references(backup->source, objects.items[i], arena, &paths, backup->err));
        for (uint32_t p = 0; p < paths.count; p++) {
            const char *path = paths.items[p];
            if (is_outside(path) || path_set_has(&seen, path)) continue;
            TRY(path_set_add(&seen, path, arena, backup->err));
            TRY(text_ends_with(path, ".parquet") ? copy_data_file(backup, path)
                                                 : ARRAY_PUSH(arena, &metadata, path, backup->err));
        }
    }
    for (uint32_t at = 0; at < metadata.count; at += STORE_BATCH_FILES)
        TRY(copy_metadata(backup, metadata.items + at,
                          MIN(metadata.count - at, STORE_BATCH_FILES)));
    return true;
}

// The log comes last and as one entry, so a copy that was cut short is not taken for a whole one.
static bool write_log(const Backup *backup, const Snapshot *snapshot, Arena *arena) {
    int64_t next_checkpoint = checkpoint_of(snapshot->number) + CHECKPOINT_INTERVAL;
    LogEntry entry = {.number = next_checkpoint, .objects = snapshot->objects};
    bool appended;
    Append append = {.entry = &entry, .staging = backup->staging};
    TRY(log_append(backup->copy, backup->source->io, append, arena, &appended, backup->err));
    return appended || FAIL(backup->err, SQLSTATE_DUPLICATE_FILE,
                            "folder \"%s\" is being used by another process", backup->copy->root);
}

bool catalog_back_up(CatalogLog *log, const char *destination, Arena *arena, Error *err) {
    Transactions *transactions;
    Transaction *transaction;
    TRY(transactions_new(log->io, arena, &transactions, err));
    TRY(transaction_of(transactions, log, &transaction, err));
    const Snapshot *snapshot = transaction->snapshot;
    if (snapshot->number == 0)
        return FAIL(err, SQLSTATE_UNDEFINED_OBJECT, "nothing has been stored in \"%s\"", log->root);

    FolderEntries entries;
    CatalogLog *copy;
    const char *root;
    TRY(path_from_location(destination, &root, err));
    root = path_absolute(root, arena, err);
    TRY(root && path_list(log->io, root, arena, &entries, err) &&
        catalog_log_new(log->io, root, arena, &copy, err));
    if (entries.count > 0)
        return FAIL(err, SQLSTATE_DUPLICATE_FILE, "folder \"%s\" is not empty", destination);

    Backup backup = {transaction, copy, .scratch = arena_child(arena, NULL, err), .err = err};
    TRY(backup.scratch &&
        staging_new(log->io, (Writer){FIRST_WRITER}, copy->syncs, arena, &backup.staging, err));
    TRY(staging_make_folder(backup.staging, copy->log_folder, err));
    if (copy_tables(&backup, snapshot->objects, arena)) return write_log(&backup, snapshot, arena);
    transactions_explain_failure(transactions, err);
    return false;
}
