// A file's columns as a table shows them: with their origins, so that a copy can be stored alike,
// and followed by the columns that SQL does not see (table/origin.h, table/field_column.h).
#pragma once

#include "parquet/footer.h"

// Fills in the schema's `table_columns`, and appends the hidden columns to both of its lists.
MUST_USE bool table_columns_describe(Footer *footer, Arena *arena, Error *err);
