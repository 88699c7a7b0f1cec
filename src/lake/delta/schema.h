// What the protocol and metaData actions say: whether tarn can read the table, and its columns.
// Ownership: the arena given.
#pragma once

#include "lake/iceberg/definition.h"
#include "lake/listed/listing.h"
#include "vector/text/text_cursor.h"

// The `details` of a ListedColumn: the names under which statistics and partition values have it.
typedef struct PhysicalPath {
    const struct PhysicalPath *parent; // NULL for a whole column.
    const char *name;
} PhysicalPath;

typedef struct DeltaSchema {
    const char *id;
    LakeDefinition definition;   // As delta.h says.
    const ListedColumn *columns; // One for each of the definition's.
    const uint32_t *partition;   // The places of the columns that it is partitioned by.
    uint32_t partition_count;
} DeltaSchema;

// Takes the two actions' JSON. Fails with 0A000, naming the feature, unless tarn can read the
// table. A column of a type that it lacks is only marked so.
MUST_USE bool delta_schema_read(TextCursor protocol, TextCursor metadata, Arena *scratch,
                                Arena *arena, DeltaSchema *out, Error *err);
