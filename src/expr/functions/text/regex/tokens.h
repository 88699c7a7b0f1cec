// Reads a pattern in PCRE2's syntax as a list of tokens, for the shortcuts that spare it most rows.
// It knows only the common constructs. A pattern with any other gives no tokens.
#pragma once

#include "base/arena.h"

enum { REGEX_MAX_TOKENS = 128 };
#define REGEX_UNBOUNDED UINT32_MAX

typedef enum TokenKind {
    TOKEN_CHARACTER,
    TOKEN_CLASS,
    TOKEN_OPEN,
    TOKEN_CLOSE,
    TOKEN_BAR,
    TOKEN_START,
    TOKEN_END,
    TOKEN_WORD_EDGE,
} TokenKind;

// Which of the characters beyond ASCII a class holds.
typedef enum WideMembers { WIDE_NONE, WIDE_ALL, WIDE_SOME } WideMembers;

typedef struct CharacterClass {
    uint64_t ascii[2];
    WideMembers wide;
} CharacterClass;

typedef struct RegexToken {
    TokenKind kind;
    uint32_t fewest, most; // Repeats. Both ends of a group have them.
    uint32_t partner;      // A group's other end.
    uint32_t group;        // The number of a group that captures, or 0.
    char bytes[4];         // Of a character.
    uint32_t length;
    CharacterClass members;
} RegexToken;

typedef struct RegexTokens {
    RegexToken items[REGEX_MAX_TOKENS];
    uint32_t count, group_count;
    bool has_lazy_repeat;
} RegexTokens;

// `pattern` ends with a NUL, and PCRE2 has accepted it with these RegexOptions. Returns whether it
// was read.
bool regex_tokenize(const char *pattern, size_t length, unsigned options, RegexTokens *out);
