// Turns a column's raw values into values of its SQL type, and refuses those outside the type.
#pragma once

#include "parquet/schema.h"

// Whether `raw` and `out` may be the same array.
bool convert_works_in_place(const ParquetColumn *column);

// `raw`, and any text that it points to, has buffer slack. Strings may borrow from it.
MUST_USE bool convert_values(const ParquetColumn *column, const void *raw, size_t count, void *out,
                             Error *err);

// One value as statistics hold it, or false if that is not a value of the type. Borrows text.
// Conversion keeps order, even where it rounds, so the result bounds the converted values.
MUST_USE bool convert_bound(const ParquetColumn *column, Bytes stored, Value *out);
