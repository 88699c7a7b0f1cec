#include "catalog/backup.h"

#include "catalog/pending.h"
#include "catalog/transactions.h"
#include "io/file.h"
#include "lake/path_set.h"

#define COPY_BYTES MIB

typedef struct Backup {
    const CatalogLog *source, *copy;
    Staging *staging;
    Arena *scratch;
    Error *err;
} Backup;

// `path` is relative to both datastores.
static bool copy_file(const Backup *backup, const char *path) {
    Arena *scratch = backup->scratch;
    Error *err = backup->err;
    arena_reset(scratch);
    const char *from = path_join(backup->source->root, path, scratch, err);
    const char *to = path_join(backup->copy->root, path, scratch, err);
    char *bytes = arena_bytes(scratch, COPY_BYTES, err);
    Output *output;
    TRY(from && to && bytes && staging_create_at(backup->staging, to, scratch, &output, err));
    // A metadata file gains and loses a second name, which a File would take for a change.
    if (strstr(path, ".metadata.json")) {
        StoredBytes whole;
        TRY(store_read(backup->source->io, from, scratch, &whole, err));
        return output_write(output, whole.data, whole.length, err) && output_finish(output, err);
    }
    File *file;
    TRY(file_find(backup->source->io, from, scratch, &file, err) && file_open(file, scratch, err));
    for (uint64_t offset = 0; offset < file_size(file); offset += COPY_BYTES) {
        size_t count = MIN(COPY_BYTES, file_size(file) - offset);
        TRY(file_read(file, offset, count, bytes, err) && output_write(output, bytes, count, err));
    }
    return output_finish(output, err);
}

static bool copy_tables(const Backup *backup, StoredObjects objects, Arena *arena) {
    PathSet copied = {0}; // Two tables may have adopted the same file.
    for (uint32_t i = 0; i < objects.count; i++) {
        if (objects.items[i]->kind != OBJECT_TABLE) continue;
        PathList paths;
        TRY(table_references(backup->source, objects.items[i], arena, &paths, backup->err));
        for (uint32_t p = 0; p < paths.count; p++) {
            const char *path = paths.items[p];
            bool is_outside =
                path[0] == '/' || strncmp(path, "../", 3) == 0 || strstr(path, "/../");
            if (is_outside || path_set_has(&copied, path)) continue;
            TRY(copy_file(backup, path) && path_set_add(&copied, path, arena, backup->err));
        }
    }
    return true;
}

// The log comes last and as one entry, so a copy that was cut short is not taken for a whole one.
static bool write_log(const Backup *backup, const Snapshot *snapshot, Arena *arena) {
    int64_t next_checkpoint = checkpoint_of(snapshot->number) + CHECKPOINT_INTERVAL;
    LogEntry entry = {.number = next_checkpoint, .objects = snapshot->objects};
    bool appended;
    TRY(log_append(backup->copy, &entry, backup->staging, arena, &appended, backup->err));
    return appended || FAIL(backup->err, SQLSTATE_DUPLICATE_FILE,
                            "folder \"%s\" is being used by another process", backup->copy->root);
}

bool catalog_back_up(CatalogLog *log, const char *destination, Arena *arena, Error *err) {
    static const atomic_bool never_cancelled;
    Transactions *transactions;
    Transaction *transaction;
    TRY(transactions_new(&never_cancelled, arena, &transactions, err));
    TRY(transaction_of(transactions, log, &transaction, err));
    const Snapshot *snapshot = transaction->snapshot;
    if (snapshot->number == 0)
        return FAIL(err, SQLSTATE_UNDEFINED_OBJECT, "nothing has been stored in \"%s\"", log->root);

    FolderEntries entries;
    CatalogLog *copy;
    const char *root = path_absolute(destination, arena, err);
    TRY(root && path_list(log->io, root, arena, &entries, err) &&
        catalog_log_new(log->io, root, arena, &copy, err));
    if (entries.count > 0)
        return FAIL(err, SQLSTATE_DUPLICATE_FILE, "folder \"%s\" is not empty", destination);
    Backup backup = {log, copy, .scratch = arena_child(arena, NULL, err), .err = err};
    TRY(backup.scratch && staging_new(log->io, FIRST_WRITER, true, arena, &backup.staging, err));
    TRY(staging_make_folder(backup.staging, copy->log_folder, err));
    return copy_tables(&backup, snapshot->objects, arena) && write_log(&backup, snapshot, arena);
}
