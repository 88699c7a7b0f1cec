// What the two halves of the lexer share: lexer.c, and quoted.c for all that is in quotes.
#pragma once

#include "sql/lexer/lexer.h"
#include "vector/text/text_cursor.h"

// The byte that far past the cursor, or NUL beyond the end.
static inline char scan_peek(const Lexer *lexer, size_t ahead) {
    if (ahead >= (size_t)(lexer->end - lexer->next)) return '\0';
    return lexer->next[ahead];
}

static inline bool scan_is_one_of(char c, const char *set) {
    return c != '\0' && strchr(set, c);
}

static inline bool scan_is_space(char c) {
    return c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == '\f';
}

static inline bool scan_is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (uint8_t)c >= 0x80;
}

// Fails with a syntax error that quotes the text from `start` to the cursor.
bool scan_fail(Lexer *lexer, const char *start, const char *problem);

MUST_USE bool scan_skip_blanks(Lexer *lexer);
void scan_skip_line_comment(Lexer *lexer);

bool scan_at_quoted(const Lexer *lexer);
MUST_USE bool scan_quoted(Lexer *lexer, Token *token);
