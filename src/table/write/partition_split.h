// Splits rows by the values of some of their columns, keeping their order within each part.
// Ownership: `arena`. A split borrows the batches. Threads: one at a time.
#pragma once

#include "base/array.h"
#include "vector/batch.h"

// Numbers distinct runs of bytes from 0. A zeroed one is empty.
typedef struct KeyNumbers {
    ARRAY(String) keys;
    uint32_t *slots; // A key's number plus one, or 0.
    unsigned slot_bits;
} KeyNumbers;

// A new key is copied, and gets the next number.
MUST_USE bool key_number(KeyNumbers *numbers, String key, Arena *arena, uint32_t *out, Error *err);

typedef struct RowPlace {
    uint32_t batch, row;
} RowPlace;

typedef struct PartitionSplit {
    const Batch *batches;
    uint32_t part_count;
    uint32_t *starts; // Part p has the rows from starts[p] up to starts[p + 1].
    RowPlace *rows;
} PartitionSplit;

// The batches' vectors are flat or constant. Values count as the same if their bytes are.
MUST_USE bool partition_split(const Batch *batches, uint32_t batch_count, const uint32_t *keys,
                              uint32_t key_count, Arena *arena, PartitionSplit *out, Error *err);

// The given columns of up to BATCH_MAX_ROWS of the split's rows. Text is borrowed.
MUST_USE bool partition_gather(const PartitionSplit *split, uint32_t first, uint32_t count,
                               const uint32_t *columns, uint32_t column_count, Arena *arena,
                               Batch *out, Error *err);
