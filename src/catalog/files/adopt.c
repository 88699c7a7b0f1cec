// Finds the Parquet files that a new table starts with, where the connection may read them.
#include "base/c_string.h"
#include "catalog/files/access.h"
#include "catalog/log/log.h"
#include "catalog/relation.h"
#include "io/remote/url.h"

// In a bucket, an absolute path starts at the bucket.
static const char *full_path(const char *location, const char *path, Arena *arena, Error *err) {
    if (path[0] != '/') return path_join(location, path, arena, err);
    if (!path_is_url(location)) return path;
    return arena_format(arena, err, "%.*s%s", (int)url_origin_length(location), location, path);
}

static bool locate_folder(const CatalogSession *session, const Datastore *datastore,
                          const char *folder, Arena *arena, const char **out, Error *err) {
    if (folder[0] == '\0' || strstr(folder, "://"))
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "with_pre_existing_parquets must be the path of a folder");
    const char *path = full_path(datastore->folder, folder, arena, err);
    TRY(path);
    if (path_is_url(path)) TRY(url_normalize(path, arena, &path, err));
    if (!path)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "a folder in a bucket cannot have \".\" or \"..\" in its path");
    PathKind kind;
    TRY(catalog_admit_path(session, path, arena, out, err) &&
        path_kind(session->io, *out, &kind, err));
    if (kind == PATH_FOLDER) return true;
    return kind == PATH_MISSING
               ? FAIL(err, SQLSTATE_UNDEFINED_FILE, "there is no folder \"%s\"", folder)
               : FAIL(err, SQLSTATE_WRONG_OBJECT_TYPE, "\"%s\" is not a folder", folder);
}

// Links are resolved now, so that what is recorded is what was admitted. `root` is resolved too.
static bool add_file(const CatalogSession *session, const char *root, const char *path,
                     PathKind kind, Arena *arena, PathList *out, Error *err) {
    const char *admitted, *resolved;
    TRY(catalog_admit_path(session, path, arena, &admitted, err));
    if (kind == PATH_OTHER) TRY(path_kind(session->io, admitted, &kind, err)); // A link, perhaps.
    TRY(path_resolve(admitted, arena, &resolved, err));
    if (kind != PATH_FILE || !resolved) return true;
    if (root && path_is_within(resolved, root)) {
        resolved += strlen(root) + 1;
        if (text_starts_with(resolved, STORE_FOLDER "/"))
            return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                        "file \"%s\" belongs to another table", path);
    }
    for (uint32_t i = 0; i < out->count; i++)
        if (strcmp(out->items[i], resolved) == 0) return true;
    return ARRAY_PUSH(arena, out, resolved, err);
}

bool catalog_adopt_files(const CatalogSession *session, const CatalogSchema *schema,
                         const char *folder, Arena *arena, LakeDefinition *definition,
                         DataFiles *out, Error *err) {
    const Datastore *datastore = schema_datastore(session, schema);
    const char *root;
    FolderEntries entries;
    TRY(locate_folder(session, datastore, folder, arena, &folder, err));
    TRY(path_resolve(datastore->log->root, arena, &root, err));
    TRY(path_list(session->io, folder, arena, &entries, err));
    PathList paths = {0};
    for (uint32_t i = 0; i < entries.count; i++) {
        if (!text_ends_with(entries.items[i].name, ".parquet")) continue;
        const char *path = path_join(folder, entries.items[i].name, arena, err);
        TRY(path && add_file(session, root, path, entries.items[i].kind, arena, &paths, err));
    }
    LakePlace place = {
        .root = datastore->log->root, .folder = "", .cache = session->cache, .io = session->io};
    return lake_adopt_files(&place, paths.items, paths.count, arena, definition, out, err);
}
