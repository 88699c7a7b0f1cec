// The queries that the shell asks for itself, of the catalogs. Names reach them as parameters.
#pragma once

#include "cli/shell.h"
#include "table/file_options.h"

// tarn_functions(), with a row for each alias too.
#define FUNCTIONS_BY_NAME                                                                          \
    "SELECT unnest(regexp_split_to_array(concat_ws(' ', name, aliases), '[ ,]+')) AS name,"        \
    " signature, doc, example, result FROM tarn_functions()"

typedef struct Lookup {
    const char *sql;
    const char *values[2]; // The texts of $1 and $2, or NULL for a NULL.
} Lookup;

// Prints all the rows, in the shell's format.
MUST_USE bool lookup_print(Shell *shell, Lookup lookup, Error *err);

// Gives the cells as text, row after row, with "" for NULL.
MUST_USE bool lookup_cells(Connection *connection, Lookup lookup, Arena *arena, TextList *out,
                           Error *err);
