// Carries over what only the Arrow schema in a file's metadata says about a column: the name of its
// time zone, that it is a duration or a category, that its lists have one length.
#pragma once

#include "parquet/write/layout.h"
#include "table/origin.h"

#define ARROW_SCHEMA_KEY "ARROW:schema"

// The value of that key for the whole file, or NULL if no column has such an origin.
MUST_USE bool arrow_schema_for(const FileLayout *layout, const Origin *const *origins, Arena *arena,
                               const char **out, Error *err);
