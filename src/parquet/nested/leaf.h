// Reads the levels and values of one leaf of a nested column, a number of whole rows at a time.
// Ownership: the arena given to leaf_open. Threads: one at a time.
#pragma once

#include "parquet/footer.h"

typedef struct LeafReader LeafReader;

// An entry is a pair of levels. It stands for a value, or for a NULL or an empty list above it.
// The arrays have buffer slack, and are the caller's to change until the next read.
typedef struct LeafEntries {
    uint32_t count;
    uint32_t *repetition, *definition; // Absent if the leaf's levels of that kind are all 0.
    uint32_t value_count;
    void *values; // Of the leaf's SQL type, with room for one for each entry.
} LeafEntries;

MUST_USE bool leaf_open(File *file, const Footer *footer, const RowGroup *group,
                        const ParquetColumn *leaf, Arena *arena, LeafReader **out, Error *err);

// Text lies in the reader's page or in `scratch`.
MUST_USE bool leaf_read(LeafReader *reader, uint32_t rows, Arena *scratch, LeafEntries *out,
                        Error *err);
