// Translates PostgreSQL's regular expressions into PCRE2's, which spell some things alike that
// mean something else: in PostgreSQL `\b` is a backspace, and `\y` the edge of a word.
#pragma once

#include "base/buffer.h"
#include "kernel/string_view.h"

typedef enum RegexOption {
    REGEX_IGNORES_CASE = 1,
    REGEX_STOPS_AT_NEWLINE = 2, // `.` and `[^x]` do not match one.
    REGEX_ANCHORS_LINES = 4,    // `^` and `$` match beside one.
    REGEX_EXPANDED = 8,         // White space and comments are skipped.
    REGEX_LITERAL = 16,
    REGEX_GLOBAL = 32, // For the function, which takes every match.
    REGEX_PERL = 64,   // The pattern means what it does in Perl and DuckDB.
} RegexOption;

// Which of the matches that start at the same place counts. A backtracking matcher takes the first
// that it finds, and PostgreSQL the longest or, if the first quantifier is lazy, the shortest.
typedef enum RegexChoice { REGEX_FIRST, REGEX_LONGEST, REGEX_SHORTEST } RegexChoice;

typedef struct RegexTranslation {
    Buffer pattern;
    unsigned options;    // With those that the pattern sets itself.
    RegexChoice choice;  // REGEX_FIRST wherever that is sure to be the same.
    bool may_be_refused; // It has a part that only PCRE2 can judge.
} RegexTranslation;

// Applies flags such as "gi" to `*options`. Fails with 22023.
MUST_USE bool regex_read_flags(const String *flags, unsigned *options, Error *err);

// The caller sets `pattern` and `options` in `out`. Fails with 2201B.
MUST_USE bool regex_translate(const String *source, RegexTranslation *out, Error *err);

// Sets the error, and returns false.
bool regex_fail_invalid(Error *err, const char *reason);
