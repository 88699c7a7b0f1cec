// Finds literals of which every match of a pattern holds one, and rules out the rows that lack all.
#pragma once

#include "expr/functions/text/regex/tokens.h"
#include "kernel/text.h"

enum { REGEX_MAX_LITERALS = 6 };

typedef struct RegexLiterals {
    TextProbe probes[REGEX_MAX_LITERALS];
    uint32_t count; // Zero if the pattern needs no literal that is worth a search.
} RegexLiterals;

RegexLiterals regex_find_literals(const RegexTokens *tokens, bool ignores_case);

// Sets `out` to 1 for the strings that may match, and to 0 for the others.
void regex_literals_test(const RegexLiterals *literals, const String *strings, size_t count,
                         uint8_t *out);
