// From the paths in another engine's metadata to those that tarn opens.
#pragma once

#include "lake/access.h"

typedef struct ForeignPlace {
    LakeAccess access;
    const char *written_root; // What relative paths start from, if tarn wrote them. May be NULL.
    const char *location;     // Where the metadata says that the table is.
    const char *folder;       // Where it is instead, or NULL.
} ForeignPlace;

// As lake_full_path. Fails if the guard refuses the path.
MUST_USE const char *foreign_full_path(const ForeignPlace *place, const char *path, Arena *arena,
                                       Error *err);
