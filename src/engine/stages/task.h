// Runs one task of a stage, in any process. It is a statement like any query's: it has its
// database's workers and memory, spills, and is cancelled through its connection.
// Ownership: `arena`, which the inputs must outlive. Threads: one at a time.
#pragma once

#include "engine/statement.h"
#include "exec/exchange/streams.h"
#include "plan/fragment/fragment.h"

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

// What a statement that runs a task has beyond its plan.
typedef struct TaskRun {
    uint64_t hash_seed;
    const ExchangeInput *inputs;
} TaskRun;

// The seed for a stage's operators. Each grouping needs its own, and the numbers of nodes, by which
// they make theirs, start again in each stage.
uint64_t task_hash_seed(uint64_t query_seed, uint32_t stage);

// The task runs as statement_next is called. One of the last stage returns rows, unless the caller
// first gives the statement a `target`. Any other returns none, and has written all its outputs by
// QUERY_END. The connection must be free to read any file, and takes the fragment's settings until
// its transaction ends. A front end calls it within script_run_task.
MUST_USE bool task_start(Connection *connection, const TaskRequest *request, Arena *arena,
                         Statement **out, Error *err);

// The same as a part of `outer`, whose settings it keeps.
MUST_USE bool task_start_within(const Statement *outer, const TaskRequest *request, Arena *arena,
                                Statement **out, Error *err);

// Likewise, from a fragment that has stayed in this process.
MUST_USE bool task_start_fragment(const Statement *outer, const Fragment *fragment,
                                  const TaskIo *io, Arena *arena, Statement **out, Error *err);

typedef struct TaskTotals {
    uint64_t scanned_rows;  // That passed the scans' filters.
    uint64_t scanned_bytes; // As stored, of the columnar chunks that were needed, cached or not.
    uint64_t sent_rows;
} TaskTotals;

// After QUERY_END.
TaskTotals task_totals(const Statement *task);
