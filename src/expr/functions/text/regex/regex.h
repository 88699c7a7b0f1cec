// Compiles and runs regular expressions with PCRE2.
// Ownership: the arena given to regex_prepare holds the cache and all that it compiled.
// Threads: one task at a time.
#pragma once

#include "expr/function.h"
#include "expr/functions/text/regex/batch.h"

typedef struct Regex Regex;

// The `prepare` hook of a function that calls regex_for_row.
bool regex_prepare(const Expr *call, Arena *arena, void **prepared, Error *err);

// The `can_fail` hook of a function whose only faults lie in its pattern, the second argument.
bool regex_can_fail(const Expr *call);

// The second argument at `row`, compiled. It lasts until the next call. `flags` may be NULL.
MUST_USE bool regex_for_row(const Call *call, size_t row, unsigned options, const String *flags,
                            Regex **out);

// Settles what it can of the first match in each row, if the pattern and the flags are the same for
// all. Otherwise leaves `*regex` NULL. See regex_shortcuts_run.
MUST_USE bool regex_match_batch(const Call *call, size_t flags_arg, bool needs_groups,
                                Regex **regex, BatchMatches *out);

unsigned regex_options(const Regex *regex);
uint32_t regex_group_count(const Regex *regex);

// Whether it matches anywhere from the byte `start` on. The groups are not set.
MUST_USE bool regex_test(Regex *regex, const String *text, size_t start, bool *found, Error *err);

// The matches in one text, one after another. They do not overlap.
typedef struct RegexSearch {
    Regex *regex;
    const String *text;
    size_t next; // The byte at which the search goes on.
    bool found;
} RegexSearch;

// Sets `found`, and the groups if it is true.
MUST_USE bool regex_search(RegexSearch *search, Error *err);

typedef struct RegexGroup {
    const char *start, *end; // NULL if the group took no part.
} RegexGroup;

// Group 0 is the whole match.
RegexGroup regex_group(const RegexSearch *search, size_t group);
