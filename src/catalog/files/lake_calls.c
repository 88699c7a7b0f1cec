#include "catalog/files/lake_calls.h"

#include "catalog/files/access.h"
#include "io/remote/url.h"

// A table may have a million files, so the allowed roots are resolved only once.
typedef struct Guard {
    CatalogSession session;
    Confinement confinement;
} Guard;

static bool admit(const void *context, const char *path, Arena *arena, const char **out,
                  Error *err) {
    const Guard *guard = context;
    return confinement_admit(guard->confinement, &guard->session, path, arena, out, err);
}

bool catalog_lake_access(const CatalogSession *session, Arena *arena, LakeAccess *out, Error *err) {
    Guard guard = {.session = *session};
    TRY(confinement_init(&guard.confinement, session, arena, err));
    *out = (LakeAccess){.io = session->io,
                        .cache = session->cache,
                        .workers = session->workers,
                        .guard = admit,
                        .guard_context = arena_copy(arena, &guard, sizeof guard, err),
                        .may_refuse = session->file_access != FILE_ACCESS_UNRESTRICTED};
    out->workers.count = MAX(out->workers.count, 1);
    return out->guard_context != NULL;
}

bool catalog_call_lake(const CatalogSession *session, const FileRequest *request, Arena *arena,
                       const Table **out, Error *err) {
    if (request->patterns.count > 1)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "%s reads one table, not a list of them",
                    request->format->functions[0]);
    FileOptions options = request->options;
    const char *location = request->patterns.items[0];
    LakeCall call = {
        .name = url_shown(location, arena, err), .options = &options, .zone = request->zone};
    return call.name && catalog_lake_access(session, arena, &call.access, err) &&
           lake_admit(&call.access, location, arena, &call.location, err) &&
           request->format->lake_function(&call, arena, out, err);
}
