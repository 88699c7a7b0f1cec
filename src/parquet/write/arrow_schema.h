// Carries over what only the Arrow schema in a file's metadata says about a column: the name of its
// time zone, that it is a duration or a category, that its lists have one length.
#pragma once

#include "parquet/write/footer.h"

#define ARROW_SCHEMA_KEY "ARROW:schema"

// The value of that key once all row groups are written, or NULL if no column has such an origin.
MUST_USE bool arrow_schema_for(const WrittenFile *file, const char **out, Error *err);
