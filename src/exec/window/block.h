// A block is whole partitions in order, with their rows numbered from 0: where partitions and
// groups of peers start, and the values that the calls read. Calls work on a block without regard
// to how many partitions it has, so a tiny partition costs no more than its rows. Ownership:
// `arena`. Threads: each piece and each index has one writer; then any may read.
#pragma once

#include "exec/sort/order.h"
#include "exec/window/column.h"

// Consecutive runs of rows. Run i ends where run i + 1 starts, and so does the last.
typedef struct Runs {
    uint32_t *starts;
    uint32_t count;
} Runs;

// What one call has worked out for a block.
typedef struct CallIndex {
    Arena *arena;
    const struct Method *method;               // The routine's, unless that had to give way.
    void *data;                                // The method's.
    const uint32_t *range_starts, *range_ends; // For each row, where RANGE has an offset.
    const bool *is_repeat;                     // For each row, if the routine skips repeats.
} CallIndex;

typedef struct Block {
    Arena *arena;
    uint32_t row_count;
    uint8_t *changes; // For each row, as order_change gives them.
    Runs partitions, groups;
    Column *columns;
    uint32_t column_count;
    CallIndex *indexes;
} Block;

// Consecutive rows of a block, at most a batch, with the runs that each lies in.
typedef struct BlockRows {
    uint32_t first, count;
    const uint32_t *partitions, *groups;
} BlockRows;

// Makes room for `changes` and for a column for each of `arguments`.
MUST_USE bool block_new(uint64_t row_count, ExprList arguments, uint32_t call_count,
                        const ColumnInfo *infos, Arena *arena, Block **out, Error *err);

// Some of a block's rows, numbered from 0. It has nothing but their columns.
MUST_USE bool block_slice(const Block *block, uint32_t first, uint32_t count, Arena *scratch,
                          Block *out, Error *err);

// Once `changes` is filled.
MUST_USE bool block_find_runs(Block *block, Error *err);

MUST_USE bool block_rows(const Block *block, uint32_t first, uint32_t count, Arena *scratch,
                         BlockRows *out, Error *err);
