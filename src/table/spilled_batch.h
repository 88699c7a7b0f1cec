// A batch in a spill file, as one range that is read back whole.
// Threads: as for its file.
#pragma once

#include "io/spill.h"
#include "vector/batch.h"

typedef struct SpilledBatch {
    const SpillFile *file; // NULL in a zeroed one.
    uint64_t offset;
    size_t bytes;
    uint32_t column_count, row_count;
} SpilledBatch;

// The children of the columns' types are not copied, and have to outlive the spilled batch.
MUST_USE bool spilled_batch_write(const Batch *batch, SpillFile *file, Arena *scratch,
                                  SpilledBatch *out, Error *err);

// The vectors are flat or constant.
MUST_USE bool spilled_batch_read(const SpilledBatch *spilled, Arena *arena, Batch *out, Error *err);
