// A piece is some spilled rows of both sides of a join that can match no rows outside it. One task
// joins it, in short steps and within its part of the allowance:
//
// - A piece whose build rows fit becomes one table, and its probe rows stream past that.
// - A larger one is split by a new hash, and its parts are joined in turn (piece_split.c).
// - If it has no keys, or mostly one, it becomes a table for each block of build rows. All probe
// rows
//   pass each table, and a file remembers which of them have matched.
// - In an ASOF join, a match in one block can lose to one in another. So there the blocks only
//   collect each probe row's candidates, and those make smaller pieces (piece_split.c).
//
// Ownership: the arena of the Op. Threads: one task at a time.
#pragma once

#include "exec/join/spill.h"

typedef struct Piece {
    SpilledRows build;
    SpoolRange probe;
    bool can_split; // Its rows' hashes are likely to differ.
} Piece;

typedef struct PieceJoiner PieceJoiner;

MUST_USE bool piece_joiner_new(Op *op, PieceJoiner **out, Error *err);

// The last piece must have ended. Borrows the lists of extents.
void piece_joiner_start(PieceJoiner *joiner, Piece piece);

// Gives some more of the join's rows, perhaps none.
MUST_USE bool piece_joiner_next(PieceJoiner *joiner, Batch *out, bool *ended, Error *err);

// Whether splitting again would pay, for a part that got these of the build rows that were split.
static inline bool is_minor_part(const SpilledRows *part, uint64_t all_rows) {
    return part->row_count <= all_rows - all_rows / 4;
}
