// Opens data files, and judges whether their columns' types suit a table.
// Ownership: the arena given. No file stays open.
#pragma once

#include "lake/iceberg/data_file.h"
#include "table/files/file_set.h"

// Gives one for each path, without `positions`. Fails if a file is missing or damaged.
MUST_USE bool lake_open_files(const LakePlace *place, const char *const *paths, uint32_t count,
                              Workers workers, Arena *arena, TableFile **out, Error *err);

// The same for files that have been found.
MUST_USE bool lake_read_footers(File *const *files, uint32_t count, ColumnCache *cache,
                                Workers workers, Arena *arena, TableFile **out, Error *err);

uint64_t lake_file_rows(const TableFile *file);

typedef enum Fit {
    FIT_AS_WRITTEN, // The file was written for this table, so its values suit the type.
    FIT_ANY_VALUE,  // Every value that the file could hold must suit it.
} Fit;

// Whether a file's column of type `found` can be read as `wanted`.
bool lake_type_fits(Type found, Type wanted, Fit fit);
