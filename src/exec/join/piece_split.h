// Makes smaller pieces of one whose build rows do not fit.
// Ownership: a split is made in an arena of its own, which holds its parts' files.
#pragma once

#include "exec/join/piece.h"
#include "exec/join/piece_table.h"

typedef struct Split {
    struct Split *outer; // The one that made the piece which this one splits.
    Arena arena;
    Piece *parts;
    size_t part_count, next_part;

    uint64_t build_row_count;
    Spool *build, *probe; // By hash.

    // By candidates: each part has the next `part_rows` probe rows.
    uint64_t part_rows;
    RowWriter *candidates;
} Split;

// ---- By hash

// The piece has about `excess` times as many build rows as fit.
MUST_USE bool hash_split_begin(Split *split, const Op *op, const Piece *piece, uint64_t excess,
                               Error *err);
// Moves the reader's next rows to one of the split's spools.
MUST_USE bool hash_split_move(SpoolReader *reader, Spool *spool, Arena *scratch, Error *err);
MUST_USE bool hash_split_end(Split *split, Error *err);

// ---- By candidates

// A part has so few probe rows that one candidate for each from every block is far fewer build rows
// than the piece has.
MUST_USE bool candidate_split_begin(Split *split, const Op *op, const Piece *piece,
                                    uint64_t block_rows, Error *err);
// Adds the nearest rows in `table` to a batch of probe rows, all of one part.
MUST_USE bool candidate_split_add(Split *split, size_t part, PieceTable *table, const Batch *batch,
                                  Error *err);
MUST_USE bool candidate_split_end(Split *split, Error *err);
