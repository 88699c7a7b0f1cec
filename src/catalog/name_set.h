// A set of names or paths, which is filled and then sorted once.
// Ownership: it borrows the names.
#pragma once

#include "lake/data_file.h"

#include "io/paths.h"

void name_set_sort(PathList *names);
bool name_set_has(PathList sorted, const char *name);

// The files' paths, sorted.
MUST_USE bool name_set_of_files(DataFiles files, Arena *arena, PathList *out, Error *err);

// Keeps the other files in their order.
void files_remove(DataFiles *files, PathList sorted);
