// Runs one task of a stage, in any process. It is a statement like any query's: it has its
// database's workers and memory, spills, and is cancelled through its connection.
// Ownership: `arena`, which the inputs must outlive. Threads: one at a time.
#pragma once

#include "engine/statement.h"
#include "exec/exchange/streams.h"

typedef struct TaskIo {
    const ExchangeInput *inputs;
    uint32_t input_count;
    ExchangeWriter writer; // Not used by the last stage.
} TaskIo;

typedef struct TaskRequest {
    const void *fragment; // From staged_write_task.
    size_t fragment_bytes;
    TaskIo io;
} TaskRequest;

// The task runs as statement_next is called. One of the last stage returns rows, unless the caller
// first gives the statement a `target`. Any other returns none, and has written all its outputs by
// QUERY_END. The connection must be free to read any file, and takes the fragment's settings until
// its transaction ends. script_run_task does all this for a front end.
MUST_USE bool task_start(Connection *connection, const TaskRequest *request, Arena *arena,
                         Statement **out, Error *err);
