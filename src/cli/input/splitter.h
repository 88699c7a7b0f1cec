// Cuts lines of input into statements and backslash commands. It runs the parser's own lexer, so a
// semicolon in any kind of quotes or comment ends nothing.
// Ownership: `arena`. Threads: one.
#pragma once

#include "sql/lexer/lexer.h"
#include "vector/text/text_cursor.h"

typedef enum PieceKind { PIECE_NONE, PIECE_STATEMENT, PIECE_COMMAND } PieceKind;

typedef struct Piece {
    PieceKind kind;
    TextCursor text; // From the first token or the backslash. Lasts until the splitter's next call.
    uint64_t line;   // On which it starts.
} Piece;

typedef struct Splitter {
    Buffer text;
    bool has_statement; // One has begun: at `start`, on `start_line`.
    size_t start;
    uint64_t start_line;
    size_t resume;     // The text before here need not be lexed again.
    size_t line_start; // Of the last line, which is number `line`.
    uint64_t line;
    char closer; // What an unfinished string, name or comment waits for: ' " $ or *. Otherwise NUL.
    bool is_lexing;
    Lexer lexer;
    Arena *tokens;
} Splitter;

MUST_USE bool splitter_init(Splitter *splitter, Arena *arena, Error *err);

// Then call splitter_next until it gives PIECE_NONE. Fails unless the line is UTF-8.
MUST_USE bool splitter_add_line(Splitter *splitter, TextCursor line, uint64_t number, Error *err);
MUST_USE bool splitter_next(Splitter *splitter, Piece *out, Error *err);

// What has begun and lacks its end, or PIECE_NONE.
Piece splitter_unfinished(const Splitter *splitter);

void splitter_clear(Splitter *splitter);
