// Rows that an operator keeps as batches, for any number of readers. Each reader hands on those
// same vectors, in the order of the morsels that they came from.
#pragma once

#include "exec/operator.h"
#include "table/spilled_batch.h"

typedef struct KeptBatch {
    Batch batch; // Only its count of rows, if it is spilled.
    const SpilledBatch *spilled;
    uint64_t morsel;
    uint64_t arrival; // Orders the batches of one morsel.
    void *keeper_data;
} KeptBatch;

typedef ARRAY(KeptBatch) KeptBatches;

// What one task has kept. A zeroed one is empty.
typedef struct Keeper {
    KeptBatches batches;
    SpillFile *file; // NULL until it is needed.
} Keeper;

// Copies the batch to `arena`, or to disk if the operator has used up its allowance.
MUST_USE bool keeper_add(Keeper *keeper, const Op *op, const Batch *batch, Arena *arena,
                         Error *err);

typedef struct KeptRows {
    ColumnList columns;
    KeptBatches batches;
    ARRAY(uint32_t) morsel_ends; // Among `batches`, for each morsel of a reader.
} KeptRows;

// The three steps from what the tasks have copied to what readers need.
MUST_USE bool kept_rows_add(KeptRows *rows, KeptBatches batches, Arena *arena, Error *err);
void kept_rows_sort(KeptRows *rows);
MUST_USE bool kept_rows_cut_morsels(KeptRows *rows, const QueryOptions *options, Arena *arena,
                                    Error *err);

// Reads the KeptRows with which the global state of Operator.share begins.
extern const SourceOps kept_rows_source;
