// The rows that a recursive UNION has given so far. They lie in partitions by their hashes, so that
// tasks can look up the rows of a step side by side, without locks.
// Ownership: `arena`. Threads: one at a time for each partition.
#pragma once

#include "exec/aggregate/group_table.h"
#include "exec/operator.h"

enum { SEEN_PARTITION_BITS = 4, SEEN_PARTITIONS = 1 << SEEN_PARTITION_BITS };

typedef struct SeenRows {
    RowLayout layout;
    GroupTable *tables[SEEN_PARTITIONS];
} SeenRows;

// The rows of one batch, on their way through the three calls below.
typedef struct Candidates Candidates;

MUST_USE bool seen_rows_init(SeenRows *seen, const Plan *plan, ColumnList columns, uint64_t seed,
                             Arena *arena, Error *err);

MUST_USE bool seen_rows_prepare(const SeenRows *seen, const Batch *batch, Arena *arena,
                                Arena *scratch, Candidates **out, Error *err);

// Adds the candidates that belong to one partition, and notes which of them were there already.
MUST_USE bool seen_rows_add(SeenRows *seen, uint32_t partition, Candidates *candidates,
                            Arena *scratch, Error *err);

// Leaves in the candidates' batch the rows that were new.
MUST_USE bool seen_rows_drop_repeats(const Candidates *candidates, Arena *arena, Batch *batch,
                                     Error *err);
