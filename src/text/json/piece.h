// Surveys the records that start in one piece of a file.
//
// Where the first of them starts depends on all that comes before, so a worker guesses: after a
// line break or a comma. From a wrong guess it soon meets bad syntax, and guesses again beyond
// that. The survey checks each guess against the end of the piece before. Ownership: the arena
// given to json_piece_init. Threads: one at a time.
#pragma once

#include "base/region.h"
#include "text/json/shape.h"

#define PIECE_BYTES (512 * KIB)

typedef struct PieceFormat {
    const File *file;
    Input *input;
    const JsonOptions *options;
    JsonLayout layout; // Never LAYOUT_AUTO.
    TextEncoding encoding;
    bool starts_with_object;
} PieceFormat;

// What was found from one start. Offsets are the file's.
typedef struct PieceRecords {
    uint64_t start;
    uint64_t next; // Where the following record starts.
    bool is_last;
    uint32_t count;
    bool has_bad_records;
    Shape shape;
    EncodingCensus census;
} PieceRecords;

typedef struct Piece {
    const PieceFormat *format;
    Region text;
    uint64_t offset;
    size_t length;
    size_t overlap; // How far the text is read beyond the piece, for its last record.
    bool reaches_end;
    Arena *arena; // For `records`.
    Scanner scanner;
    PieceRecords records;
    bool has_text_after_array; // Why json_piece_survey failed.
} Piece;

MUST_USE bool json_piece_init(Piece *piece, const PieceFormat *format, Arena *arena, Error *err);

MUST_USE bool json_piece_load(Piece *piece, uint64_t offset, Error *err);

// Says whether some start gave well-formed records.
bool json_piece_guess(Piece *piece);

// From a record that is known to start at `start`, within the piece.
MUST_USE bool json_piece_survey(Piece *piece, uint64_t start, Error *err);
