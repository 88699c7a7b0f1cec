// Files that SQL names by path, and which of them a connection may read. A confined connection's
// path is judged by where it leads, before anything asks whether a file is there, so a refusal
// tells nothing about what lies outside.
#include <sys/stat.h>

#include "catalog/datastore.h"
#include "parquet/parquet.h"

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
    error_hint(err, "Over the network, SQL may read only under the server's working directory and "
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

bool catalog_open_files(const CatalogSession *session, const char *pattern, Arena *arena,
                        const Table **out, Error *err) {
    const char *local;
    TRY(path_from_location(pattern, &local, err));
    Confinement confinement = {.session = session, .pattern = pattern, .arena = arena};
    bool confined = session->file_access != FILE_ACCESS_UNRESTRICTED;
    if (confined) TRY(find_roots(&confinement, err));
    PathList paths;
    TRY(path_glob(local, confined ? confine : NULL, &confinement, arena, &paths, err));
    if (paths.count == 0)
        return FAIL(err, SQLSTATE_UNDEFINED_FILE, "no file matches \"%s\"", pattern);
    return parquet_table(pattern, paths.items, paths.count, session->cache, arena, out, err);
}
