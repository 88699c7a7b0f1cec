// A set of paths, which it borrows. A zeroed set is empty.
#pragma once

#include "base/arena.h"

typedef struct PathSet {
    const char **slots;
    size_t count, capacity;
} PathSet;

bool path_set_has(const PathSet *set, const char *path);
MUST_USE bool path_set_add(PathSet *set, const char *path, Arena *arena, Error *err);
