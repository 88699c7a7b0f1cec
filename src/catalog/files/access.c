// Which files a connection may read and write. A confined connection's path is judged by where it
// leads, before anything asks whether a file is there, so a refusal tells nothing about what lies
// outside.
#include "catalog/files/access.h"

#include <stdlib.h>

#include "base/transient.h"
#include "catalog/users/privileges.h"
#include "io/output.h"
#include "io/paths.h"
#include "io/remote/url.h"

// The list only grows at its front, so readers need no lock.
static bool add_protected(Catalog *catalog, const char *path, Error *err) {
    for (const ProtectedFile *known = catalog->protected_files; known; known = known->next)
        if (strcmp(known->path, path) == 0) return true;
    ProtectedFile *file = malloc(sizeof *file + strlen(path) + 1);
    if (!file) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "out of memory");
    file->next = catalog->protected_files;
    memcpy(file->path, path, strlen(path) + 1);
    catalog->protected_files = file;
    return true;
}

bool catalog_protect_file(Catalog *catalog, const char *path, Error *err) {
    Arena scratch;
    arena_init(&scratch, catalog->arena->account);
    const char *absolute = path_absolute(path, &scratch, err);
    pthread_mutex_lock(&catalog->lock);
    bool ok = absolute && add_protected(catalog, absolute, err);
    pthread_mutex_unlock(&catalog->lock);
    arena_release(&scratch);
    return ok;
}

bool catalog_allow_root(Catalog *catalog, const char *folder, Error *err) {
    const char *absolute = path_absolute(folder, catalog->arena, err);
    return absolute && ARRAY_PUSH(catalog->arena, &catalog->allowed_roots, absolute, err);
}

static bool fail_denied(const char *path, Error *err) {
    error_set(err, 0, SQLSTATE_INSUFFICIENT_PRIVILEGE, "permission denied for file \"%s\"", path);
    error_hint(err, "Over the network, SQL may read and write only under the server's working "
                    "directory, its datastores and \"server.allowed_paths\", and never the "
                    "configuration or a file with secrets.");
    return false;
}

static bool fail_url_denied(const char *url, Arena *arena, Error *err) {
    TRY(url = url_shown(url, arena, err));
    error_set(err, 0, SQLSTATE_INSUFFICIENT_PRIVILEGE, "permission denied for URL \"%s\"", url);
    error_hint(err, "Over the network, SQL may name only URLs under the server's datastores and "
                    "\"server.allowed_paths\", and none with \".\" or \"..\" in its path.");
    return false;
}

static bool is_confined(const CatalogSession *session) {
    return session->file_access != FILE_ACCESS_UNRESTRICTED;
}

// `*out` is NULL if there is no such file to compare.
static bool find_if_present(const char *path, Arena *arena, File **out, Error *err) {
    *out = NULL;
    return file_find(NULL, path, arena, out, err) || !error_is_transient(err);
}

// Compares files rather than names, so that no link gets past.
bool catalog_check_unprotected(const CatalogSession *session, File *const *files, uint32_t count,
                               Arena *arena, Error *err) {
    if (!is_confined(session)) return true;
    for (uint32_t i = 0; i < count; i++) // It may be about to become a protected one.
        if (output_is_hidden(file_path(files[i]))) return fail_denied(file_path(files[i]), err);
    for (const ProtectedFile *kept = session->catalog->protected_files; kept; kept = kept->next) {
        File *secret;
        TRY(find_if_present(kept->path, arena, &secret, err));
        for (uint32_t i = 0; secret && i < count; i++)
            if (file_is_same(files[i], secret)) return fail_denied(file_path(files[i]), err);
    }
    return true;
}

// A protected file need not exist yet, and must not come to through SQL.
static bool check_name_unprotected(const Catalog *catalog, const char *resolved,
                                   const char *location, Arena *arena, Error *err) {
    for (const ProtectedFile *kept = catalog->protected_files; kept; kept = kept->next) {
        const char *secret;
        TRY(path_resolve(kept->path, arena, &secret, err));
        if (secret && path_is_within(resolved, secret)) return fail_denied(location, err);
    }
    return true;
}

static bool add_root(Confinement *confinement, const char *folder, Error *err) {
    const char *root;
    TRY(path_resolve(folder, confinement->arena, &root, err));
    return !root || ARRAY_PUSH(confinement->arena, &confinement->roots, root, err);
}

static bool confine(void *context, const char *path, const char **out, Error *err) {
    const Confinement *confinement = context;
    TRY(path_resolve(path, confinement->arena, out, err));
    // Even if the root is /, the process's environment and memory hold secrets.
    bool is_possible = *out && !path_is_within(*out, "/proc");
    for (uint32_t i = 0; is_possible && i < confinement->roots.count; i++)
        if (path_is_within(*out, confinement->roots.items[i])) return true;
    if (path_is_url(path)) return fail_url_denied(confinement->pattern, confinement->arena, err);
    return fail_denied(confinement->pattern, err);
}

bool confinement_init(Confinement *confinement, const CatalogSession *session, Arena *arena,
                      Error *err) {
    *confinement = (Confinement){.arena = arena};
    if (!is_confined(session)) return true;
    TRY(session_check_admin(session, "name a file", err));
    confinement->guard = confine;
    const Catalog *catalog = session->catalog;
    for (uint32_t i = 0; i < catalog->allowed_roots.count; i++)
        TRY(add_root(confinement, catalog->allowed_roots.items[i], err));
    for (uint32_t i = 0; i < catalog->datastores.count; i++)
        if (catalog->datastores.items[i].log)
            TRY(add_root(confinement, catalog->datastores.items[i].folder, err));
    return add_root(confinement, ".", err);
}

bool confinement_admit(Confinement confinement, const CatalogSession *session, const char *location,
                       Arena *arena, const char **out, Error *err) {
    TRY(path_from_location(location, out, err));
    if (!is_confined(session)) return path_expand_home(out, arena, err);
    confinement.arena = arena;
    confinement.pattern = location;
    File *file = NULL;
    TRY(confine(&confinement, *out, out, err));
    if (!path_is_url(*out)) TRY(find_if_present(*out, arena, &file, err));
    if (!file) return check_name_unprotected(session->catalog, *out, location, arena, err);
    file_rename(file, location);
    return catalog_check_unprotected(session, &file, 1, arena, err);
}

bool catalog_admit_path(const CatalogSession *session, const char *location, Arena *arena,
                        const char **out, Error *err) {
    Confinement confinement;
    return confinement_init(&confinement, session, arena, err) &&
           confinement_admit(confinement, session, location, arena, out, err);
}
