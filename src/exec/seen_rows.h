// The rows that a recursive UNION has given so far. They lie in partitions by their hashes, so that
// tasks can look up the rows of a step side by side, without locks. Beyond the allowance, a
// partition's rows move to runs on disk, sorted by hash, in which each step looks up its new ones.
// Ownership: `arena`. Threads: one at a time for each partition.
#pragma once

#include "exec/aggregate/group_table.h"
#include "exec/rows/sorted_runs.h"

enum { SEEN_PARTITION_BITS = 4, SEEN_PARTITIONS = 1 << SEEN_PARTITION_BITS };

typedef struct SeenPartition {
    Arena *arena, *step_arena;
    GroupTable table;
    Account text;     // Of the table's rows.
    SortedRuns *runs; // NULL until it has spilled.
    // From then on: where the table's last rows, which came in this step, are noted as new.
    ARRAY(uint32_t *) notes;
} SeenPartition;

typedef struct SeenRows {
    RowLayout layout;
    RowForm form;
    SeenPartition *partitions[SEEN_PARTITIONS];
} SeenRows;

// The rows of one batch, on their way through the four calls below.
typedef struct Candidates Candidates;

MUST_USE bool seen_rows_init(SeenRows *seen, const Plan *plan, ColumnList columns, uint64_t seed,
                             Arena *arena, Error *err);

MUST_USE bool seen_rows_prepare(const SeenRows *seen, const Batch *batch, Arena *arena,
                                Arena *scratch, Candidates **out, Error *err);

// Adds the candidates that belong to one partition, and notes which of them were there already.
MUST_USE bool seen_rows_add(SeenRows *seen, uint32_t partition, Candidates *candidates,
                            Arena *scratch, Error *err);

// Follows a step's last candidates. Notes those that are on disk, and spills if that is due.
MUST_USE bool seen_rows_end_step(SeenRows *seen, uint32_t partition, const Op *op, Error *err);

// Leaves in the candidates' batch the rows that were new.
MUST_USE bool seen_rows_drop_repeats(const Candidates *candidates, Arena *arena, Batch *batch,
                                     Error *err);
