// Takes a column apart into its leaves, each with repetition and definition levels.
#pragma once

#include "parquet/write/layout.h"

// The definition level of an entry that has a value, whatever the number of that level is.
#define LEVEL_PRESENT UINT32_MAX

// Some whole rows of one node, which end up in one page.
typedef struct Stretch {
    uint32_t rows;
    uint32_t entries;            // A row has one, or one for each element of its lists.
    const uint32_t *repetitions; // For each entry. Absent if all are 0.
    const uint32_t *definitions; // For each entry. Absent if all are LEVEL_PRESENT.
    uint32_t count;              // Of the entries that are present.
    Vector values;               // For each of those. Flat or a dictionary.
} Stretch;

typedef struct Stretches {
    const Stretch *items;
    uint32_t count;
} Stretches;

// No value in the stretches is NULL. They and `scratch` last only for the call.
typedef bool LeafVisitor(void *context, const LayoutNode *leaf, Stretches stretches, Arena *scratch,
                         Error *err);

typedef struct Shredder {
    const ParquetWriteOptions *options;
    LeafVisitor *visit;
    void *context;
    Error *err;
} Shredder;

// Visits each leaf of `node`, which describes the batches' column at `position`.
MUST_USE bool shred_column(const Shredder *shredder, const LayoutNode *node, const Batch *batches,
                           uint32_t count, uint32_t position, Arena *scratch);
