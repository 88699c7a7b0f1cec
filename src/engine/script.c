#include "engine/script.h"

#include "base/counters.h"
#include "sql/parser.h"

enum { WATCH_INTERVAL_MS = 50 };

typedef struct Script {
    Connection *connection;
    ResultSink *sink;
    AstStatementList statements;
    uint64_t watched_ns;
    MemoryMark mark; // From before the current statement.
} Script;

static bool watch_if_due(Script *script, Error *err) {
    uint64_t now_ns = clock_now_ns();
    if (now_ns - script->watched_ns < WATCH_INTERVAL_MS * 1000000ULL) return true;
    script->watched_ns = now_ns;
    database_note_activity(script->connection->database);
    return script->sink->watch(script->sink, err);
}

static bool run_statement(Script *script, const AstStatement *ast, Arena *arena, Error *err) {
    ResultSink *sink = script->sink;
    Statement *statement;
    bool in_script = script->statements.count > 1;
    TRY(statement_start(script->connection, ast, in_script, arena, &statement, err));
    TRY(sink->begin(sink, statement, err));
    for (;;) {
        Batch batch;
        QueryStep step;
        TRY(watch_if_due(script, err));
        TRY(statement_next(statement, WATCH_INTERVAL_MS, &batch, &step, err));
        if (step == QUERY_END) return sink->end(sink, statement, err);
        if (step == QUERY_BATCH) TRY(sink->rows(sink, &batch, err));
    }
}

static bool run_statements(Script *script, Error *err) {
    Connection *connection = script->connection;
    for (uint32_t i = 0; i < script->statements.count; i++) {
        if (i > 0) {
            database_add_headroom(connection->database, script->mark);
            script->mark = database_mark(connection->database);
        }
        Arena arena;
        arena_init(&arena, connection->account);
        bool ok = run_statement(script, script->statements.items[i], &arena, err);
        arena_release(&arena);
        TRY(ok);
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

    Arena arena;
    arena_init(&arena, connection->account);
    bool ok =
        sql_parse(sql, length, &arena, &script.statements, err) && run_statements(&script, err);
    arena_release(&arena);

    if (!ok) {
        connection_note_failure(connection);
        // A cancelled statement is likely to come again, so it keeps what it has warmed.
        if (!error_is(err, SQLSTATE_QUERY_CANCELED)) database_shrink(database, script.mark);
    } else if (connection->status == TRANSACTION_IDLE) {
        connection_end_transaction(connection, true);
    }
    return ok;
}
