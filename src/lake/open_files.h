// Opens data files, and finds a table's columns in them.
// Ownership: the arena given. No file stays open.
#pragma once

#include "lake/data_file.h"
#include "lake/name_mapping.h"
#include "table/files/file_set.h"

// Gives one for each path, without `positions`. Fails if a file is missing or damaged.
MUST_USE bool lake_open_files(const LakePlace *place, const char *const *paths, uint32_t count,
                              Workers workers, Arena *arena, TableFile **out, Error *err);

uint64_t lake_file_rows(const TableFile *file);

// The place in the file of the column with that id, or NO_MATCH. It is likely to be `guess`.
uint32_t lake_find_column(const FileSource *file, NameMapping mapping, int32_t field_id,
                          uint32_t guess);

typedef enum Fit {
    FIT_AS_WRITTEN, // The file was written for this table, so its values suit the type.
    FIT_ANY_VALUE,  // Every value that the file could hold must suit it.
} Fit;

// Whether a file's column of type `found` can be read as `wanted`.
bool lake_type_fits(Type found, Type wanted, Fit fit);
