// Works out from the tokens around the cursor what may stand there.
// Ownership: `arena`.
#pragma once

#include "base/array.h"
#include "vector/text/text_cursor.h"

typedef enum Wanted {
    WANT_NOTHING,
    WANT_STATEMENT,
    WANT_RELATION,
    WANT_SETTING,
    WANT_EXPRESSION,
    WANT_FILE,
} Wanted;

// A table or a file that the statement reads or changes.
typedef struct Mention {
    const char *sql;          // As it is written.
    const char *name, *alias; // The name is a path for a file. The alias may be NULL.
    bool is_file;
} Mention;

typedef struct CompletionContext {
    Wanted wanted;
    TextCursor word;       // From its start, or just after an open quote, to the cursor.
    char quote;            // The open one, or NUL.
    const char *qualifier; // The name before the word's dot, or NULL.
    ARRAY(Mention) mentions;
} CompletionContext;

MUST_USE bool completion_context(TextCursor sql, const char *cursor, Arena *arena,
                                 CompletionContext *out, Error *err);
