// Files that SQL names by path, and which of them a connection may read. A confined connection's
// path is judged by where it leads, before anything asks whether a file is there, so a refusal
// tells nothing about what lies outside.
#include <sys/stat.h>

#include "catalog/datastore.h"
#include "parquet/parquet.h"
#include "table/files/file_table.h"

typedef struct Confinement {
    const CatalogSession *session;
    const char *pattern;
    PathList roots; // Resolved.
    Arena *arena;
} Confinement;

bool catalog_protect_file(Catalog *catalog, const char *path, Error *err) {
    const char *absolute = path_absolute(path, catalog->arena, err);
    return absolute && ARRAY_PUSH(catalog->arena, &catalog->protected_files, absolute, err);
}

// Compares files rather than names, so that no link gets past.
static bool is_protected(const Catalog *catalog, const char *path) {
    struct stat file, secret;
    if (stat(path, &file) != 0) return false;
    for (uint32_t i = 0; i < catalog->protected_files.count; i++)
        if (stat(catalog->protected_files.items[i], &secret) == 0 && secret.st_dev == file.st_dev &&
            secret.st_ino == file.st_ino)
            return true;
    return false;
}

static bool fail_denied(const char *path, Error *err) {
    error_set(err, 0, SQLSTATE_INSUFFICIENT_PRIVILEGE, "permission denied for file \"%s\"", path);
    error_hint(err,
               "Over the network, SQL may use files only under the server's working directory and "
               "its datastores, and never the configuration.");
    return false;
}

bool catalog_check_unprotected(const CatalogSession *session, const char *path, Error *err) {
    if (session->file_access == FILE_ACCESS_UNRESTRICTED) return true;
    return !is_protected(session->catalog, path) || fail_denied(path, err);
}

static bool add_root(Confinement *confinement, const char *folder, Error *err) {
    const char *root;
    TRY(path_resolve(folder, confinement->arena, &root, err));
    return !root || ARRAY_PUSH(confinement->arena, &confinement->roots, root, err);
}

static bool find_roots(Confinement *confinement, Error *err) {
    const Catalog *catalog = confinement->session->catalog;
    for (uint32_t i = 0; i < catalog->datastores.count; i++)
        TRY(add_root(confinement, catalog->datastores.items[i].folder, err));
    return add_root(confinement, ".", err);
}

static bool is_allowed(const Confinement *confinement, const char *resolved) {
    for (uint32_t i = 0; i < confinement->roots.count; i++)
        if (path_is_within(resolved, confinement->roots.items[i]))
            return !is_protected(confinement->session->catalog, resolved);
    return false;
}

static bool confine(void *context, const char *path, const char **out, Error *err) {
    const Confinement *confinement = context;
    TRY(path_resolve(path, confinement->arena, out, err));
    return (*out && is_allowed(confinement, *out)) || fail_denied(confinement->pattern, err);
}

bool catalog_admit_path(const CatalogSession *session, const char *location, Arena *arena,
                        const char **out, Error *err) {
    TRY(path_from_location(location, out, err));
    if (session->file_access == FILE_ACCESS_UNRESTRICTED) return true;
    Confinement confinement = {.session = session, .pattern = location, .arena = arena};
    return find_roots(&confinement, err) && confine(&confinement, *out, out, err);
}

bool catalog_open_files(const CatalogSession *session, const FileRequest *request, Arena *arena,
                        const Table **out, Error *err) {
    Confinement confinement = {.session = session, .arena = arena};
    bool confined = session->file_access != FILE_ACCESS_UNRESTRICTED;
    if (confined) TRY(find_roots(&confinement, err));
    ARRAY(File *) files = {0};
    PathList all = {0};
    for (uint32_t i = 0; i < request->patterns.count; i++) {
        const char *pattern = confinement.pattern = request->patterns.items[i];
        const char *local;
        PathList paths;
        TRY(path_from_location(pattern, &local, err));
        TRY(path_glob(local, confined ? confine : NULL, &confinement, arena, &paths, err));
        if (paths.count == 0)
            return FAIL(err, SQLSTATE_UNDEFINED_FILE, "no file matches \"%s\"", pattern);
        for (uint32_t p = 0; p < paths.count; p++) {
            File *file;
            TRY(file_find(paths.items[p], arena, &file, err) &&
                ARRAY_PUSH(arena, &files, file, err));
            TRY(ARRAY_PUSH(arena, &all, paths.items[p], err));
        }
    }
    const char *label = request->patterns.items[0];
    const FileFormat *format = request->format ? request->format : format_of_path(label);
    if (!format) format = format_default();
    if (!format->reader && format == format_default())
        return options_check_used(&request->options, "read_parquet") &&
               parquet_table(label, all.items, all.count, session->cache, arena, out, err);
    if (!format->reader)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "reading .%s files is not supported yet",
                    format->endings[0]);
    ReadRequest read = {.files = files.items,
                        .file_count = files.count,
                        .options = arena_copy(arena, &request->options, sizeof(FileOptions), err),
                        .zone = request->zone,
                        .cache = session->cache,
                        .workers = session->workers,
                        .find_type = request->find_type,
                        .finder_context = request->finder_context};
    read.workers.count = MAX(read.workers.count, 1);
    return read.options && file_table_open(format->reader, &read, label, arena, out, err);
}
