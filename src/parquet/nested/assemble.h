// Reads a list, map, struct or variant column of one row group, by assembling packed values
// (vector/packed.h) from the levels and values of its leaves.
// Ownership: the arena given to nested_open. Threads: one at a time.
#pragma once

#include "parquet/footer.h"
#include "vector/vector.h"

typedef struct NestedReader NestedReader;

MUST_USE bool nested_open(File *file, const Footer *footer, const RowGroup *group,
                          const ParquetColumn *column, Arena *arena, NestedReader **out,
                          Error *err);

// Gives a flat vector in `scratch`, whose values' bytes are in `text`.
MUST_USE bool nested_read(NestedReader *reader, uint32_t rows, Arena *scratch, Arena *text,
                          Vector *out, Error *err);
