// A block is whole partitions in order, with their rows numbered from 0: where partitions and
// groups of peers start, and the values that the calls read. Calls work on a block without regard
// to how many partitions it has, so a tiny partition costs no more than its rows. Ownership:
// `arena`. Threads: each piece and each index has one writer; then any may read.
#pragma once

#include "exec/sort/order.h"
#include "exec/window/tape/column.h"

// Consecutive runs of rows. Run i ends where run i + 1 starts, and so does the last.
typedef struct Runs {
    Tape starts;
    uint32_t count;
    uint32_t *marks; // For each stretch of the block, how many runs start before it.
} Runs;

// What one call has worked out for a block.
typedef struct CallIndex {
    Arena *arena;
    const struct Method *method;   // The routine's, unless that had to give way.
    void *data;                    // The method's.
    Tape range_starts, range_ends; // For each row, where RANGE has an offset.
    Tape is_repeat;                // For each row, if the routine skips repeats.
} CallIndex;

typedef struct Block {
    Arena *arena;
    TapeStore *store;
    uint32_t row_count;
    Tape changes; // A byte for each row, as order_change gives them.
    Runs partitions, groups;
    ColumnTape *columns;
    uint32_t column_count;
    CallIndex *indexes;
} Block;

// The runs in which some rows lie.
typedef struct RowRuns {
    uint32_t first;          // The number in the block of the first of them.
    const uint32_t *numbers; // For each row, counted from `first`.
    const uint32_t *starts;  // For each of those numbers, and for the end.
} RowRuns;

// Consecutive rows of a block, at most a batch.
typedef struct BlockRows {
    uint32_t first, count;
    RowRuns partitions, groups;
} BlockRows;

// The start and the end of the run in which row i lies.
static inline const uint32_t *run_edges(RowRuns runs, uint32_t i) {
    return &runs.starts[runs.numbers[i]];
}

static inline uint32_t rows_partition_count(const BlockRows *rows) {
    return rows->partitions.numbers[rows->count - 1] + 1;
}

// The places of a tape that one step of a loop covers. A zeroed one comes before the first.
typedef struct Stretch {
    uint32_t first, count;
} Stretch;

enum { STRETCH_ROWS = BATCH_MAX_ROWS };

// Returns false once `total` places have been covered.
static inline bool stretch_next(Stretch *stretch, uint32_t total) {
    stretch->first += stretch->count;
    stretch->count = MIN(total - stretch->first, STRETCH_ROWS);
    return stretch->count > 0;
}

// Makes room for `changes` and for a column for each of `arguments`.
MUST_USE bool block_new(uint64_t row_count, ExprList arguments, uint32_t call_count,
                        TapeStore *store, Arena *arena, Block **out, Error *err);

// Some of a block's rows, numbered from 0. It has nothing but their columns, and no store.
MUST_USE bool block_slice(const Block *block, uint32_t first, uint32_t count, Arena *scratch,
                          Block *out, Error *err);

// Once `changes` is filled. Resets the op's scratch.
MUST_USE bool block_find_runs(Block *block, const Op *op, Error *err);

MUST_USE bool block_rows(const Block *block, uint32_t first, uint32_t count, Arena *scratch,
                         BlockRows *out, Error *err);
