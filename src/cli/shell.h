// A shell runs statements on its connection and shows their results, for a person or for a script.
// Ownership: the arena given to shell_init. Threads: one, with THREAD_STACK_BYTES of stack.
#pragma once

#include "cli/copy_streams.h"
#include "cli/input/splitter.h"
#include "cli/output/pager.h"
#include "cli/output/printer.h"
#include "cli/output/progress_bar.h"
#include "cli/report.h"
#include "cli/variables.h"

typedef struct Shell {
    ResultSink sink;
    Connection *connection;
    Arena *arena;
    bool is_interactive;
    bool is_done;         // Nothing more is to be run.
    bool has_lost_reader; // As with `| head`, which is no failure.

    PrintOptions print;
    Buffer null_text; // What `print` points to.
    bool shows_time, uses_pager;
    Destination standard_output;
    Destination *destination; // That, or the file of \o.
    Arena *destination_arena;

    Input standard_input;
    Input *input; // Where the current line is from, like `splitter`. NULL for a -c.
    Splitter *splitter;
    uint32_t depth; // Of scripts within scripts.
    Place place;    // Of what is being run.
    Buffer last_statement;
    Variables variables;

    // For the running statement.
    CopyStreams copy;
    Printer *printer;
    Pager pager;
    bool has_left_pager; // Before the result's end.
    ProgressBar progress;
} Shell;

MUST_USE bool shell_init(Shell *shell, Database *database, Arena *arena, Error *err);

// Shows the error, with a caret in `sql` if that is not NULL, and then empties it. So an error is
// reported once, by the first caller that knows its place. Returns false.
bool shell_report(Shell *shell, const char *sql, Error *err);

// Runs any number of statements as one transaction, prints their results and reports a failure.
MUST_USE bool shell_run(Shell *shell, const char *sql, Error *err);

// The same for a COPY with other ends than the usual ones. Each may be NULL.
typedef struct CopyEnds {
    Input *input;
    Destination *destination;
    Output *file;
} CopyEnds;

MUST_USE bool shell_run_copy(Shell *shell, const char *sql, CopyEnds ends, Error *err);
