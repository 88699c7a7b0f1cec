// Settles the first match of as many of a batch's rows as it can without PCRE2, by the pattern's
// literals and by greedy matching.
// Ownership: the arena given to regex_shortcuts_new. Threads: one task at a time.
#pragma once

#include "expr/function.h"
#include "expr/functions/text/regex/greedy.h"
#include "expr/functions/text/regex/syntax.h"

typedef struct RegexShortcuts RegexShortcuts;

// For a pattern that PCRE2 has accepted, and that ends with a NUL.
MUST_USE bool regex_shortcuts_new(const RegexTranslation *translation, Arena *arena,
                                  RegexShortcuts **out, Error *err);

// Gives a verdict on each row of the call's first argument. Unless it `needs_groups`, a match
// that is found may not be the preferred one.
MUST_USE bool regex_shortcuts_run(RegexShortcuts *shortcuts, const Call *call, bool needs_groups,
                                  BatchMatches *out);
