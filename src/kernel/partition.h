// Appends rows to partitions by the high bits of their first word.
#pragma once

#include "kernel/kernel.h"

// The free part of a partition's newest chunk. It holds a whole number of rows.
typedef struct PartitionCursor {
    uint64_t *next, *end;
} PartitionCursor;

// Adjacent rows that are written one after the other to make each partitioned row.
typedef struct RowParts {
    const uint64_t *head, *tail;
    size_t head_words, tail_words; // The tail may be empty.
} RowParts;

typedef struct PartitionKernels {
    // Writes the rows from `first` on. Stops at `count` or at a row whose partition is full, and
    // returns where.
    size_t (*scatter)(const RowParts *rows, size_t first, size_t count, unsigned shift,
                      PartitionCursor *cursors);
} PartitionKernels;

KERNEL_TABLE(PartitionKernels, partition_kernels)
