#include "catalog/files/lake_folders.h"

static bool refuse(Match folder, const char *reason, const char *function, Error *err) {
    error_set(err, 0, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot read \"%s\" as a folder of files: %s",
              folder.name, reason);
    error_hint(err, "Read it with %s.", function);
    return false;
}

// The slash spares a bucket the request for an object of that name.
bool folder_check_not_delta(const Glob *glob, Match folder) {
    const char *log = path_join(folder.path, "_delta_log", glob->arena, glob->err);
    PathKind kind;
    TRY(log && (!glob->guard || glob->guard(glob->context, log, &log, glob->err)));
    TRY((log = path_join(log, "", glob->arena, glob->err)) &&
        path_kind(glob->io, log, &kind, glob->err));
    return kind != PATH_FOLDER ||
           refuse(folder, "it is a Delta Lake table", "delta_scan", glob->err);
}

bool folder_check_not_iceberg(Match folder, MatchList files, Error *err) {
    for (uint32_t i = 0; i < files.count; i++) {
        const char *within = strstr(files.items[i].name, "/metadata/");
        if (within && strstr(within, ".metadata.json"))
            return refuse(folder, "it has an Iceberg table", "iceberg_scan", err);
    }
    return true;
}

bool folder_check_plain(Glob *glob, Match folder) {
    Match metadata = {.kind = PATH_FOLDER};
    MatchList files = {0};
    TRY(metadata.name = metadata.path = path_join(folder.path, "metadata", glob->arena, glob->err));
    return folder_check_not_delta(glob, folder) &&
           glob_add_contents(glob, metadata, NULL, &files) &&
           folder_check_not_iceberg(folder, files, glob->err);
}
