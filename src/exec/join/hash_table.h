// The table of a hash join: an index that leads from a key to its build rows. Keys of one word in a
// narrow range index it directly (dense_build.c); any others go by hash (directory_build.c).
#pragma once

#include "exec/join/join.h"
#include "kernel/join.h"

typedef struct HashTable {
    bool is_dense;
    DenseIndex dense;
    uint32_t *first_rows; // By rank, if dense keys repeat.
    Directory directory;
    uint32_t *run_lengths; // At a key's first row, how many it has. NULL if no key repeats.
    size_t index_bytes;
    bool prefetches; // The index is expected to miss the cache.

    // While the directory is built.
    unsigned partition_bits;
    Partitions **partitions; // By task.
    uint32_t *partition_starts;
    atomic_bool keys_repeat;
} HashTable;

// Sets the dense index's range, if the keys suit one.
bool dense_index_suits(const Op *op, const Join *join, HashTable *table);

// Both are as JoinMethod.build.
MUST_USE bool dense_build(Op *op, Join *join, uint32_t step, FinishPhase *phase, Error *err);
MUST_USE bool directory_build(Op *op, Join *join, uint32_t step, FinishPhase *phase, Error *err);
