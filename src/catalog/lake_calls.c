#include "catalog/lake_calls.h"

#include "io/remote/url.h"

static bool admit(const void *session, const char *path, Arena *arena, const char **out,
                  Error *err) {
    return catalog_admit_path(session, path, arena, out, err);
}

bool catalog_lake_access(const CatalogSession *session, Arena *arena, LakeAccess *out, Error *err) {
    *out = (LakeAccess){.io = session->io,
                        .cache = session->cache,
                        .workers = session->workers,
                        .guard = admit,
                        .guard_context = arena_copy(arena, session, sizeof *session, err)};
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
