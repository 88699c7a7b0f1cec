// A suite is a file of SQL, cut into sections by lines of these forms:
//
//     -- file PATH    The text of an input. `book.xlsx/xl/x.xml` is a member of that archive.
//     -- setup        Run once in a new database. It makes the tables and the other inputs.
//     -- session      Run on each new connection, without faults. In a case, only for that case.
//     -- cases        A query that gives more cases: the text of one in each row.
//     -- case NAME    The statements to sweep. The rows' order counts if the last line of them
//                     starts with ORDER BY.
//     -- stdin        What the case's COPY FROM STDIN reads.
//     -- state        Queries that show what the case changes. A failure must not change that.
//     -- invariant    In place of that, for upkeep: only files change, and may on a failure too.
//
// Ownership: `arena`.
#pragma once

#include "base/array.h"

typedef struct InputFile {
    const char *path, *text;
} InputFile;

// What a case does not have is NULL.
typedef struct Case {
    const char *name, *sql, *session, *standard_input, *state;
    bool is_upkeep;
} Case;

typedef struct Suite {
    ARRAY(InputFile) files;
    const char *setup, *session, *case_query; // May be NULL.
    ARRAY(Case) cases;
} Suite;

MUST_USE bool suite_read(const char *path, Arena *arena, Suite *out, Error *err);
