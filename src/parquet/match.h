// Pairs the columns of a table's first file with those of another, by name.
#pragma once

#include "parquet/schema.h"

// Gives, for each column of `wanted`, the column of `found` with its name, or NULL. An exact name
// comes first, and then one that differs in the case of its ASCII letters. None is used twice.
MUST_USE bool parquet_match_columns(const ParquetSchema *wanted, const ParquetSchema *found,
                                    Arena *arena, const ParquetColumn ***out, Error *err);
