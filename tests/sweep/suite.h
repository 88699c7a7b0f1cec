// A suite is a file of SQL, cut into sections by lines of these forms:
//
//     -- file PATH    The text of an input. `book.xlsx/xl/x.xml` is a member of that archive.
//     -- link PATH    Makes a folder an input, under its own name. PATH starts from the suite's.
//     -- setup        Run once in a new database. It makes the tables and the other inputs.
//     -- session      Run on each new connection, without faults. In a case, only for that case.
//     -- server       The database has users, and its cases may go over the wire.
//     -- cases        A query that gives more cases: the text of one in each row.
//     -- case NAME    The statements to sweep. The rows' order counts if the last line of them
//                     starts with ORDER BY.
//     -- simple       The case goes over the wire, in one Query message.
//     -- extended     Likewise, but each line is parsed, bound, described, and executed in
//                     two parts.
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

typedef enum Protocol { PROTOCOL_NONE, PROTOCOL_SIMPLE, PROTOCOL_EXTENDED } Protocol;

// What a case does not have is NULL.
typedef struct Case {
    const char *name, *sql, *session, *standard_input, *state;
    bool is_upkeep;
    Protocol protocol;
} Case;

typedef struct Suite {
    ARRAY(InputFile) files;
    const char *folder;                       // Its own, absolute.
    ARRAY(const char *) links;                // Absolute.
    const char *setup, *session, *case_query; // May be NULL.
    ARRAY(Case) cases;
    bool is_server;
} Suite;

MUST_USE bool suite_read(const char *path, Arena *arena, Suite *out, Error *err);
