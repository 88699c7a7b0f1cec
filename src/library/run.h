// Runs a caller's SQL text with its parameters.
// Threads: the session's.
#pragma once

#include "engine/script.h"
#include "library/session.h"
#include "table/memory/memory.h"

// The caller may embed it as the first member of a larger struct, and replace the sink's functions
// with ones that also call them.
typedef struct Runner {
    ResultSink sink;
    Caller caller;
    bool is_at_last;   // The running statement is the text's last.
    int64_t row_count; // Of that statement over all its runs, or -1 if it has none.
} Runner;

typedef struct RunRequest {
    const char *sql;
    const Value *values; // For one run.
    uint32_t value_count;
    const MemoryRows *value_rows; // If set, there is a run for each, all in one transaction.
    bool leaves_open;             // The implicit transaction goes on, until script_sync.
} RunRequest;

// One that drops the rows.
Runner runner_new(Caller caller);

MUST_USE bool runner_run(Runner *runner, const RunRequest *request, Error *err);

// Fails if the text cannot be parsed, and leaves the transaction alone.
MUST_USE bool run_parse(Connection *connection, const char *sql, Arena *arena,
                        AstStatementList *out, Error *err);
