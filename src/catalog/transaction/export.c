#include "catalog/transaction/export.h"

#include <inttypes.h>
#include <stdlib.h>

#include "catalog/transaction/pending.h"

#define METADATA_ENDING ".metadata.json"
enum { MAX_HINT_ATTEMPTS = 16 };

int64_t exported_number(const char *name) {
    if (name[0] != 'v') return 0;
    size_t digits = strspn(name + 1, "0123456789");
    return strcmp(name + 1 + digits, METADATA_ENDING) == 0 ? strtoll(name + 1, NULL, 10) : 0;
}

typedef struct ExportNames {
    const char *number; // What the hint is to hold.
    const char *source, *copy, *hint;
} ExportNames;

static bool name_files(const CatalogLog *log, const StoredObject *table, Arena *arena,
                       ExportNames *out, Error *err) {
    const char *folder = arena_format(arena, err, "%s/%s/metadata", log->root, table->folder);
    TRY(folder && (out->number = arena_format(arena, err, "%" PRId64, table->metadata_number)));
    out->source = path_join(log->root, table->metadata, arena, err);
    out->copy = arena_format(arena, err, "%s/v%s" METADATA_ENDING, folder, out->number);
    out->hint = path_join(folder, VERSION_HINT, arena, err);
    return out->source && out->copy && out->hint;
}

// ---- On a disk

static bool write_files(const Transaction *transaction, const StoredObject *table, Arena *arena,
                        Error *err) {
    ExportNames names;
    TRY(name_files(transaction->log, table, arena, &names, err));
    if (!staging_copy_if_absent(transaction->staging, names.source, names.copy, err)) {
        TRY(error_is(err, SQLSTATE_DUPLICATE_FILE));
        StoredBytes old;
        if (store_read(transaction->io, names.hint, arena, &old, err) &&
            strcmp(old.data, names.number) == 0)
            return true;
    }
    return staging_replace(transaction->staging, names.hint, names.number, strlen(names.number),
                           err);
}

static bool export_to_disk(Transaction *transaction, const StoredObject *table, int64_t pinned,
                           Arena *arena, Error *err) {
    // The hint may have replaced that of a later commit, which is then written again.
    for (int64_t written = 0; table && table->metadata_number > written;) {
        TRY(write_files(transaction, table, arena, err));
        written = table->metadata_number;
        Snapshot *latest;
        TRY(log_pin_latest(transaction->log, &transaction->claims, pinned, &latest, err));
        TRY(snapshot_give(latest, arena, err));
        table = objects_find(latest->objects, table->id);
    }
    return true;
}

// ---- In a bucket, where the hint only ever rises, however late a write of it arrives

typedef struct Upload {
    const Export *export;
    ExportNames names;
    ObjectCall *reading_hint;
    ObjectCall *copying; // NULL until the metadata is at hand.
} Upload;

static bool start_copy(const IoContext *io, Upload *upload, StoredBytes metadata, Arena *arena,
                       Error *err) {
    return object_start_put(io, upload->names.copy, metadata.data, metadata.length, arena,
                            &upload->copying, err);
}

// Gives the condition under which the hint is to be written, and none if it is new enough.
static bool finish_reading_hint(const Upload *upload, PutCondition *out, Error *err) {
    ObjectResult hint;
    *out = (PutCondition){0};
    if (!object_finish(upload->reading_hint, &hint, err))
        return out->if_absent = error_is(err, SQLSTATE_UNDEFINED_FILE);
    if (strtoll(hint.data, NULL, 10) < upload->export->table->metadata_number)
        out->if_etag = hint.info.etag;
    return true;
}

static bool is_behind(PutCondition condition) {
    return condition.if_absent || condition.if_etag;
}

static bool finish_upload(const IoContext *io, Upload *upload, Arena *arena, Error *err) {
    const ExportNames *names = &upload->names;
    PutCondition condition;
    TRY(finish_reading_hint(upload, &condition, err));
    if (is_behind(condition) && !upload->copying) {
        StoredBytes metadata;
        TRY(store_read(io, names->source, arena, &metadata, err));
        TRY(start_copy(io, upload, metadata, arena, err));
    }
    if (upload->copying) TRY(object_finish(upload->copying, &(ObjectResult){0}, err));
    for (int attempt = 1; is_behind(condition); attempt++) {
        if (object_put(io, names->hint, names->number, strlen(names->number), condition, arena,
                       NULL, err))
            return true;
        TRY(error_is(err, SQLSTATE_SERIALIZATION_FAILURE) ||
            error_is(err, SQLSTATE_DUPLICATE_FILE));
        TRY(attempt < MAX_HINT_ATTEMPTS);
        TRY(object_start_get(io, names->hint, arena, &upload->reading_hint, err));
        TRY(finish_reading_hint(upload, &condition, err));
    }
    return true;
}

static bool export_to_bucket(const CatalogLog *log, const IoContext *io, Exports exports,
                             Arena *arena, Error *err) {
    Upload *uploads = arena_array(arena, exports.count, sizeof *uploads, err);
    TRY(uploads);
    for (uint32_t i = 0; i < exports.count; i++) {
        Upload *upload = &uploads[i];
        upload->export = &exports.items[i];
        TRY(name_files(log, upload->export->table, arena, &upload->names, err));
        TRY(object_start_get(io, upload->names.hint, arena, &upload->reading_hint, err));
        if (upload->export->metadata.data)
            TRY(start_copy(io, upload, upload->export->metadata, arena, err));
    }
    for (uint32_t i = 0; i < exports.count; i++)
        TRY(finish_upload(io, &uploads[i], arena, err));
    return true;
}

bool export_tables(Transaction *transaction, Exports exports, int64_t pinned, Arena *arena,
                   Error *err) {
    if (!transaction->log->is_in_bucket) {
        for (uint32_t i = 0; i < exports.count; i++)
            TRY(export_to_disk(transaction, exports.items[i].table, pinned, arena, err));
        return true;
    }

    Arena scratch;
    arena_init(&scratch, arena->account);
    bool ok = export_to_bucket(transaction->log, transaction->io, exports, &scratch, err);
    arena_release(&scratch);
    return ok;
}
