// Splits SQL text into tokens, one at a time, by PostgreSQL's rules.
// Ownership: the arena holds the tokens' texts. Threads: one at a time.
#pragma once

#include "base/buffer.h"
#include "sql/keywords.h"

enum { QUOTED_IN_ERROR_BYTES = 200 }; // The most of a token that a message shows.

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_ERROR, // The lexer's `error` says why. It counts only if the parser gets this far.
    TOKEN_WORD,  // A keyword or an unquoted name.
    TOKEN_PUNCTUATION,
    TOKEN_OPERATOR,
    TOKEN_QUOTED_NAME,
    TOKEN_STRING,
    TOKEN_BIT_STRING,
    TOKEN_INTEGER,
    TOKEN_DECIMAL,
    TOKEN_PARAMETER,
} TokenKind;

typedef struct Token {
    TokenKind kind;
    WordClass word_class;
    int32_t position;
    const char *text;        // A word in lower case; the contents of quotes; a parameter's digits.
    const char *spelling;    // Of a word or a quoted name.
    const char *start, *end; // In the SQL text.
} Token;

typedef struct Lexer {
    const char *next, *end;
    const char *counted; // The character here is number `position`.
    int32_t position;
    const char *signs_end; // Up to here, each + or - is known to be an operator of its own.
    Arena *arena;
    Buffer scratch;
    bool failed;
    Error error;
} Lexer;

// Fails unless the text is UTF-8 without a NUL.
MUST_USE bool lexer_init(Lexer *lexer, const char *text, size_t length, Arena *arena, Error *err);

// Repeats TOKEN_END or TOKEN_ERROR once it has given one.
Token lexer_next(Lexer *lexer);
