// What an unquoted word may name. Words arrive in lower case.
#pragma once

#include "base/base.h"

typedef enum WordClass {
    WORD_PLAIN,    // Anything: an identifier, or a keyword that is not reserved.
    WORD_COLUMN,   // A column or a table, but not a function or a type.
    WORD_FUNCTION, // A function or a type, but not a column or a table.
    WORD_RESERVED, // Only a label, after AS or a dot.
} WordClass;

WordClass keyword_class(const char *word);

// The next in byte order of the words that are restricted in any way, or NULL. "" gives the first.
const char *keyword_after(const char *word);

// Whether the word labels a result column only after AS.
bool keyword_needs_as(const char *word);
