// Runs what a client asks for, hands the results to its front end, and ends the implicit
// transaction around it. A change that is a transaction by itself is run again after a conflict.
// Each function forgets any cancellation from before the call, and a failure fails the transaction.
// Threads: the caller needs THREAD_STACK_BYTES of stack.
#pragma once

#include "engine/portal/portal.h"

// Where a front end takes the results. It embeds this as the first member of its own struct. A
// function that fails stops the script.
typedef struct ResultSink {
    bool (*begin)(struct ResultSink *sink, const Statement *statement, Error *err);
    bool (*rows)(struct ResultSink *sink, const Batch *batch, Error *err);
    bool (*end)(struct ResultSink *sink, const Statement *statement, Error *err);

    // Called some twenty times a second while the script runs, to see to the client.
    bool (*watch)(struct ResultSink *sink, Error *err);

    bool has_enough; // Once a function sets it, a query ends early, and without an error.

    struct ResultPacking *packing; // For a query, if `begin` leaves it set.
} ResultSink;

// A script is SQL text with any number of statements. This parses them all, then runs one after
// another until one fails. Outside BEGIN and COMMIT they are one implicit transaction.
MUST_USE bool script_run(Connection *connection, const char *sql, size_t length, ResultSink *sink,
                         Error *err);

// ---- The same, a step at a time. The implicit transaction lasts until script_sync.

// One statement of a text that the front end has parsed.
typedef struct ScriptStep {
    const char *sql;
    const AstStatement *ast;
    struct Parameters *parameters; // May be NULL.
    bool in_script;                // As in statement_start.
    bool is_last;                  // It ends the implicit transaction itself.
} ScriptStep;

MUST_USE bool script_run_step(Connection *connection, const ScriptStep *step, ResultSink *sink,
                              Error *err);

// Runs a task of engine/stages/task.h to its end, in an arena that is then released.
typedef bool TaskFunction(Connection *connection, void *context, Arena *arena, Error *err);

// Calls it as a transaction of its own. The sink only watches.
MUST_USE bool script_run_task(Connection *connection, TaskFunction *run, void *context,
                              ResultSink *sink, Error *err);

// As prepared_create.
MUST_USE bool script_prepare(Connection *connection, const char *name, const char *sql,
                             size_t length, const Type *types, uint32_t type_count,
                             ResultSink *sink, Error *err);

// Comes once the portal has its values.
MUST_USE bool script_bind(Portal *portal, ResultSink *sink, Error *err);

// Whether script_execute can make use of knowing that script_sync is next.
bool script_may_retry(const Portal *portal);

// Gives at most `max_rows` more rows of a portal that is not empty, or all if that is 0. The portal
// may be gone on return.
MUST_USE bool script_execute(Portal *portal, uint64_t max_rows, bool sync_is_next, ResultSink *sink,
                             Error *err);

MUST_USE bool script_sync(Connection *connection, ResultSink *sink, Error *err);

// For an error that the front end has found itself.
void script_note_failure(Connection *connection);

// The value in `row` of one of a result's vectors, for text_format; NULL for a NULL.
static inline const void *result_cell(const Vector *vector, size_t width, uint32_t row) {
    size_t position = vector->encoding == ENCODING_CONSTANT ? 0 : row;
    if (!validity_get(vector->validity, position)) return NULL;
    return (const char *)vector->values + position * width;
}
