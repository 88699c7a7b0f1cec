// Lists of data files as sets of their paths, which the sets borrow.
#pragma once

#include "io/paths.h"
#include "lake/iceberg/data_file.h"
#include "lake/path_set.h"

MUST_USE bool set_of_files(DataFiles files, Arena *arena, PathSet *out, Error *err);
MUST_USE bool set_of_paths(PathList paths, Arena *arena, PathSet *out, Error *err);

// Keeps the other files in their order.
void files_remove(DataFiles *files, const PathSet *removed);
