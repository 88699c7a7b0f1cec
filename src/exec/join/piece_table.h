// An ordinary join in memory over some spilled build rows, which one task builds and probes.
// Ownership: `arena`, which the table empties whenever it is opened or closed.
#pragma once

#include "exec/join/spill.h"

typedef struct PieceTable {
    Arena *arena;
    Operator shared;
    Join join;
    JoinWiring wiring;
    Op build, probe;
    FinishPhase phase;
    uint64_t next_phase_index;
} PieceTable;

// Starts with no rows. `op` is the spilling join's.
MUST_USE bool piece_table_open(PieceTable *table, const Op *op, uint64_t probe_rows, Error *err);

// Copies spooled build rows.
MUST_USE bool piece_table_add(PieceTable *table, RowSpan rows, Error *err);

// Does a short part of the indexing. Once that is complete, `probe` is for join_transform.
MUST_USE bool piece_table_index(PieceTable *table, bool *is_complete, Error *err);

void piece_table_close(PieceTable *table);
