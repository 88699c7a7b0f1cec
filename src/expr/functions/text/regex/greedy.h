// Matches a pattern without alternation against a whole batch, a step at a time, and never
// backtracks: each step takes all that it can. That is the first path that a backtracking matcher
// tries, so a row that gets to the end has its match. Most others are left to PCRE2.
#pragma once

#include "expr/functions/text/regex/tokens.h"
#include "kernel/string_view.h"

typedef enum MatchVerdict { MATCH_NONE, MATCH_OPEN, MATCH_FOUND } MatchVerdict;

#define NO_OFFSET UINT32_MAX

typedef struct BatchMatches {
    const String *strings;
    uint32_t rows;
    uint8_t *verdicts;
    // For a match that was found: where group 0 starts in each row, then where it ends, then where
    // group 1 starts, and so on. NO_OFFSET if the group took no part.
    uint32_t *offsets;
} BatchMatches;

typedef struct GreedyProgram GreedyProgram;

// Leaves `*out` NULL if the pattern is not of this kind.
MUST_USE bool greedy_compile(const RegexTokens *tokens, Arena *arena, const GreedyProgram **out,
                             Error *err);

// Whether it only ever looks at the start of a text, and whether the match that it finds is always
// the longest that starts there.
bool greedy_is_anchored(const GreedyProgram *program);
bool greedy_finds_longest(const GreedyProgram *program);

// Settles those that it can of the rows that are MATCH_OPEN, and fills in `offsets`.
MUST_USE bool greedy_run(const GreedyProgram *program, BatchMatches *matches, Arena *scratch,
                         Error *err);
