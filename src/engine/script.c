#include "engine/script.h"

#include "base/counters.h"
#include "sql/parser.h"

enum { WATCH_INTERVAL_MS = 50, NS_PER_MS = 1000000 };

typedef struct Script {
    Connection *connection;
    ResultSink *sink;
    AstStatementList statements;
    uint64_t watched_ns;
    MemoryMark mark; // From before the current statement.
    bool may_retry;  // It is a transaction of its own, and has failed in its commit.
} Script;

static bool watch_if_due(void *context, Error *err) {
    Script *script = context;
    uint64_t now_ns = clock_now_ns();
    if (now_ns - script->watched_ns < (uint64_t)WATCH_INTERVAL_MS * NS_PER_MS) return true;
    script->watched_ns = now_ns;
    database_note_activity(script->connection->database);
    return script->sink->watch(script->sink, err);
}

static bool next_step(Statement *statement, Batch *batch, QueryStep *step, Error *err) {
    do
        TRY(statement_next(statement, WATCH_INTERVAL_MS, batch, step, err));
    while (*step == QUERY_PENDING);
    return true;
}

static bool is_change(const AstStatement *ast) {
    switch (ast->kind) {
    case AST_STATEMENT_CREATE_TABLE:
    case AST_STATEMENT_CREATE_VIEW:
    case AST_STATEMENT_CREATE_SCHEMA:
    case AST_STATEMENT_ALTER:
    case AST_STATEMENT_COMMENT:
    case AST_STATEMENT_DROP:
    case AST_STATEMENT_TRUNCATE:
    case AST_STATEMENT_COMPACT:
    case AST_STATEMENT_INSERT:
    case AST_STATEMENT_UPDATE:
    case AST_STATEMENT_DELETE:
    case AST_STATEMENT_MERGE: return true;
    default: return false;
    }
}

// A change is complete by the time that it has its first result. It commits before the client
// hears anything, and so can be run again if that fails.
static bool run_statement(Script *script, uint32_t index, Arena *arena, Error *err) {
    Connection *connection = script->connection;
    ResultSink *sink = script->sink;
    const AstStatement *ast = script->statements.items[index];
    Statement *statement;
    TRY(statement_start(connection, ast, script->statements.count > 1, arena, &statement, err));
    bool commits = index + 1 == script->statements.count && connection->status == TRANSACTION_IDLE;

    Batch batch;
    QueryStep step;
    if (is_change(statement->ast)) {
        TRY(next_step(statement, &batch, &step, err));
        script->may_retry = commits && index == 0 && !connection->options.is_background;
        TRY(!commits || connection_commit(connection, err));
        script->may_retry = false;
        if (commits) statement->deadline_ns = 0; // It is too late to give up.
        TRY(sink->begin(sink, statement, err));
    } else {
        TRY(sink->begin(sink, statement, err) && next_step(statement, &batch, &step, err));
    }
    while (step == QUERY_BATCH)
        TRY(sink->rows(sink, &batch, err) && next_step(statement, &batch, &step, err));
    return (!commits || connection_commit(connection, err)) && sink->end(sink, statement, err);
}

static bool try_statement(Script *script, uint32_t index, Error *err) {
    Arena arena;
    arena_init(&arena, script->connection->account);
    script->may_retry = false;
    bool ok = run_statement(script, index, &arena, err);
    arena_release(&arena);
    transactions_free_ended(script->connection->transactions);
    return ok;
}

// Each conflict means that another has committed, so retrying makes progress. The statement's
// timeout covers all the tries.
static bool run_with_retries(Script *script, uint32_t index, Error *err) {
    Connection *connection = script->connection;
    uint64_t timeout_ms = settings_number(&connection->settings, SETTING_STATEMENT_TIMEOUT);
    uint64_t start_ns = clock_now_ns();
    while (!try_statement(script, index, err)) {
        TRY(script->may_retry && error_is(err, SQLSTATE_SERIALIZATION_FAILURE));
        if (atomic_load(&connection->cancelled))
            return FAIL(err, SQLSTATE_QUERY_CANCELED, "canceling statement due to user request");
        if (timeout_ms > 0 && clock_now_ns() - start_ns >= timeout_ms * NS_PER_MS)
            return FAIL(err, SQLSTATE_QUERY_CANCELED,
                        "canceling statement due to statement timeout");
    }
    return true;
}

static bool run_statements(Script *script, Error *err) {
    Connection *connection = script->connection;
    for (uint32_t i = 0; i < script->statements.count; i++) {
        if (i > 0) {
            database_add_headroom(connection->database, script->mark);
            script->mark = database_mark(connection->database);
        }
        TRY(run_with_retries(script, i, err));
    }
    return true;
}

bool script_run(Connection *connection, const char *sql, size_t length, ResultSink *sink,
                Error *err) {
    Database *database = connection->database;
    Script script = {.connection = connection,
                     .sink = sink,
                     .watched_ns = clock_now_ns(),
                     .mark = database_mark(database)};
    atomic_store(&connection->cancelled, false);
    database_note_activity(database);
    connection->watch = (ClientWatch){watch_if_due, &script};

    Arena arena;
    arena_init(&arena, connection->account);
    bool ok =
        sql_parse(sql, length, &arena, &script.statements, err) && run_statements(&script, err);
    arena_release(&arena);
    connection->watch = (ClientWatch){0};

    if (!ok) {
        connection_note_failure(connection);
        transactions_free_ended(connection->transactions);
        // A cancelled statement is likely to come again, so it keeps what it has warmed.
        if (!error_is(err, SQLSTATE_QUERY_CANCELED)) database_shrink(database, script.mark);
    }
    return ok;
}
