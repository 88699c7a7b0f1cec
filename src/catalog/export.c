#include "catalog/export.h"

#include <inttypes.h>
#include <stdlib.h>

#define METADATA_ENDING ".metadata.json"

int64_t exported_number(const char *name) {
    if (name[0] != 'v') return 0;
    size_t digits = strspn(name + 1, "0123456789");
    return strcmp(name + 1 + digits, METADATA_ENDING) == 0 ? strtoll(name + 1, NULL, 10) : 0;
}

static bool write_files(const CatalogLog *log, const StoredObject *table, Staging *staging,
                        Arena *arena, Error *err) {
    const char *number = arena_format(arena, err, "%" PRId64, table->metadata_number);
    const char *folder = arena_format(arena, err, "%s/%s/metadata", log->root, table->folder);
    TRY(number && folder);
    const char *source = path_join(log->root, table->metadata, arena, err);
    const char *copy = arena_format(arena, err, "%s/v%s" METADATA_ENDING, folder, number);
    const char *hint = path_join(folder, VERSION_HINT, arena, err);
    TRY(source && copy && hint);
    if (!staging_copy_if_absent(staging, source, copy, err)) {
        TRY(error_is(err, SQLSTATE_DUPLICATE_FILE));
        StoredBytes old;
        if (store_read(log->io, hint, arena, &old, err) && strcmp(old.data, number) == 0)
            return true;
    }
    return staging_replace(staging, hint, number, strlen(number), err);
}

bool export_table(CatalogLog *log, const StoredObject *table, const Claims *claims, int64_t pinned,
                  Staging *staging, Arena *arena, Error *err) {
    // The hint may have replaced that of a later commit, which is then written again.
    for (int64_t written = 0; table && table->metadata_number > written;) {
        TRY(write_files(log, table, staging, arena, err));
        written = table->metadata_number;
        Snapshot *latest;
        TRY(log_pin_latest(log, claims, pinned, &latest, err));
        TRY(snapshot_give(latest, arena, err));
        table = objects_find(latest->objects, table->id);
    }
    return true;
}
