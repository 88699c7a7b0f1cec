// Gives a file's columns their names in SQL, and the types that options declare for them.
#pragma once

#include "text/csv/layout.h"

// The names are in UTF-8, none is empty, and no two differ only in case.
MUST_USE bool csv_name_columns(const CsvLayout *layout, const CsvOptions *options, Arena *arena,
                               const char ***out, Error *err);

// NULL if options leave the type open.
const Type *csv_declared_type(const CsvOptions *options, const char *name, uint32_t position);
