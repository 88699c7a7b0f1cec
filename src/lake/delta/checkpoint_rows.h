// Makes actions of the rows of a checkpoint or a sidecar in Parquet, which has a struct column for
// each kind of action. Only the fields that a reader needs are read.
#pragma once

#include "lake/delta/actions.h"
#include "table/table.h"

typedef enum CheckpointField {
    CHECKPOINT_PATH,
    CHECKPOINT_SIZE,
    CHECKPOINT_PARTITION,
    CHECKPOINT_STATS,
    CHECKPOINT_PARSED_STATS,
    CHECKPOINT_VECTOR,
    CHECKPOINT_PROTOCOL,
    CHECKPOINT_METADATA,
    CHECKPOINT_SIDECAR,
    CHECKPOINT_FIELD_COUNT
} CheckpointField;

typedef struct CheckpointColumns {
    uint32_t slots[CHECKPOINT_FIELD_COUNT]; // In a batch, or NO_MATCH.
} CheckpointColumns;

// Sets the request's columns.
MUST_USE bool checkpoint_choose_columns(const Table *table, Arena *arena, CheckpointColumns *out,
                                        ScanRequest *request, Error *err);

// Passes over removals.
MUST_USE bool checkpoint_read_rows(const CheckpointColumns *columns, const Batch *batch,
                                   const ActionReader *reader, Error *err);
