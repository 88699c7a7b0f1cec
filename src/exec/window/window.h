// The operator for PLAN_WINDOW. It sorts by the partition and the order, and the sort's ranges
// become pieces. A block is the fewest pieces that hold whole partitions: most often one piece with
// many partitions, which one task sorts, indexes and hands on while it is in the cache. The pieces
// of a large partition are sorted in parallel, its calls are indexed in parallel, and each piece is
// then a morsel that reads the shared indexes.
//
// If the sort has spilled, a shared block keeps none of its rows: a piece is sorted once to fill
// the block, and again for the columns that are handed on. Blocks and indexes lie on tapes.
//
// window_sink.c takes the rows and builds the shared blocks, window_source.c gives the rows, and
// method.h says how one call is computed.
#pragma once

#include "exec/sort/sort.h"
#include "exec/window/method.h"

extern const OperatorOps window_operator;

// Consecutive rows of a block, in order. One morsel.
typedef struct Piece {
    Block *block;          // NULL if the piece is a block by itself, built when its morsel opens.
    uint32_t first, count; // In the block.
    uint64_t sequence;     // Of the first row, where there are no keys.
    uint64_t *rows;        // As the sort lays them out. NULL while they are in a range.
    DiskRange *spilled;    // Where there are no keys, the range of rows that did not fit.
    const uint64_t *first_key, *last_key; // Rows with at least their keys, in a shared block.
    Region region; // Holds the sorted `rows` of a piece that shares its block.
} Piece;

typedef ARRAY(Piece) PieceList;

typedef struct SharedBlock {
    Block *block;
    const Piece *pieces;
    uint32_t piece_count;
} SharedBlock;

typedef struct Window {
    Sort sort;
    ColumnList carried;  // The sort's outputs.
    uint32_t read_count; // The first of those, which `arguments` read.
    ExprList arguments;  // One for each column of a block.
    Routine *routines;   // One for each call.
    uint32_t routine_count;
    uint32_t *output_positions; // Among the routines' results followed by `carried`.

    bool only_counts_rows; // No call looks at a key or a value.
    bool hands_on_columns; // Some output is among `carried`.

    TapeStore store;
    PieceList pieces;
    ARRAY(SharedBlock) shared_blocks;
    uint32_t phases_done;
} Window;

extern const SinkOps window_sink;
extern const SourceOps window_source;

// What one task needs to turn ranges into pieces.
typedef struct PieceLoader {
    RangeBuffers buffers;
    Region rows; // For a piece that is needed only until the next.
    struct Evaluator *evaluator;
} PieceLoader;

MUST_USE bool piece_loader_init(PieceLoader *loader, const Op *op, Error *err);

// Frees its buffers. It can be used again.
void piece_loader_release(PieceLoader *loader);

static inline bool piece_is_on_disk(const Window *window, const Piece *piece) {
    return piece->spilled || sort_is_on_disk(&window->sort);
}

// Puts the rows of the piece's range in `region`, in order, and frees the range.
MUST_USE bool piece_sort(PieceLoader *loader, const Op *op, size_t range, Region *region,
                         Piece *piece, Error *err);

// Fills the piece's part of its block. Text that would not last goes to `heap`. Resets the scratch
// arena.
MUST_USE bool piece_load(const PieceLoader *loader, const Op *op, const Piece *piece, Arena *heap,
                         Error *err);
