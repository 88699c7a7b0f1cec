// Encodes a table's rows as Parquet row groups, each of one partition and in the table's order.
// Ownership: the arena given to row_group_encoder_new. Threads: any.
#pragma once

#include "expr/session/session.h"
#include "lake/iceberg/data_file.h"

typedef struct RowGroup {
    void *encoded; // A piece of parquet_writer's.
    const Value *partition;
    String first_key, last_key; // They compare as rows do. Empty without a sort order.
} RowGroup;

typedef ARRAY(RowGroup) RowGroups;

typedef struct RowGroupEncoder {
    const LakeDefinition *definition;
    const void *writer; // Of parquet_writer.
    bool arranges;      // Rows are split or sorted, and so must arrive flat or constant.
    PieceSize size;     // What it would like to be given at once.
    struct GroupLayout *layout;
} RowGroupEncoder;

MUST_USE bool row_group_encoder_new(const LakeDefinition *definition, const ExprSession *session,
                                    Arena *arena, RowGroupEncoder *out, Error *err);

// As FileWriter.encode. The batches have the definition's columns.
MUST_USE bool row_group_encoder_encode(const RowGroupEncoder *encoder, const Batch *batches,
                                       uint32_t count, Arena *scratch, Arena *arena, RowGroups *out,
                                       Error *err);
