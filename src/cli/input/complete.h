// What Tab offers: keywords, functions, tables, columns, settings, files and the shell's commands.
// Names come from the catalogs at each call, so they are never stale.
#pragma once

#include "cli/shell.h"
#include "table/file_options.h"

typedef struct Completion {
    TextList choices;        // In order, without repeats.
    const char *replacement; // For the bytes before the cursor. NULL if the choices share no more.
    size_t replaced_bytes;
} Completion;

// `line` goes on from the shell's unfinished statement, if it has one.
MUST_USE bool complete_line(Shell *shell, TextCursor line, const char *cursor, Arena *arena,
                            Completion *out, Error *err);
