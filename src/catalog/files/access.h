// The checks on a confined connection's paths, for the files under src/catalog.
#pragma once

#include "catalog/datastore.h"

// The context of `guard`.
typedef struct Confinement {
    PathGuard *guard;    // NULL if the session is not confined.
    const char *pattern; // What a refusal names. The caller sets it.
    PathList roots;      // Resolved.
    Arena *arena;
} Confinement;

// Fails with 42501 if the session may name no files at all.
MUST_USE bool confinement_init(Confinement *confinement, const CatalogSession *session,
                               Arena *arena, Error *err);

// As catalog_admit_path, for one of many paths. Any thread may call it.
MUST_USE bool confinement_admit(Confinement confinement, const CatalogSession *session,
                                const char *location, Arena *arena, const char **out, Error *err);

// Fails with 42501 if the session is confined and one of the files is protected.
MUST_USE bool catalog_check_unprotected(const CatalogSession *session, File *const *files,
                                        uint32_t count, Arena *arena, Error *err);
