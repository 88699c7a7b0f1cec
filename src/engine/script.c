#include "engine/script.h"

#include "base/cancel_watch.h"
#include "base/clock.h"
#include "engine/cluster/cluster.h"
#include "engine/portal/fetch.h"
#include "engine/transaction.h"

typedef struct Script {
    Connection *connection;
    ResultSink *sink;
    uint64_t watched_ns;
    MemoryMark mark; // From before the current statement.
    bool may_retry;  // It is a transaction of its own, and has failed in its commit.
} Script;

// One statement of a text, or one run of a portal.
typedef struct Command {
    const AstStatement *ast;
    struct Parameters *parameters;
    Portal *portal;
    uint64_t max_rows;
    bool in_script; // As in statement_start.
    bool is_last;   // Of the implicit transaction.
} Command;

// ---- Around any request

static bool watch_if_due(void *context, Error *err) {
    Script *script = context;
    uint64_t now_ns = clock_now_ns();
    if (now_ns - script->watched_ns < (uint64_t)STATEMENT_WAIT_MS * NS_PER_MS) return true;
    script->watched_ns = now_ns;
    database_note_activity(script->connection->database);
    return script->sink->watch(script->sink, err);
}

static void begin_script(Script *script, Connection *connection, ResultSink *sink) {
    *script = (Script){.connection = connection,
                       .sink = sink,
                       .watched_ns = clock_now_ns(),
                       .mark = database_mark(connection->database)};
    atomic_store(&connection->cancelled, false);
    database_note_activity(connection->database);
    connection->watch = (ClientWatch){watch_if_due, script};
}

void script_note_failure(Connection *connection) {
    connection_note_failure(connection);
    transactions_free_ended(connection->transactions);
}

static bool end_script(const Script *script, bool ok, Error *err) {
    Connection *connection = script->connection;
    connection->watch = (ClientWatch){0};
    if (ok) {
        transactions_free_ended(connection->transactions);
        return true;
    }
    transactions_explain_failure(connection->transactions, err);
    script_note_failure(connection);
    // A cancelled statement is likely to come again, so it keeps what it has warmed.
    if (!error_is(err, SQLSTATE_QUERY_CANCELED))
        database_shrink(connection->database, script->mark);
    return false;
}

// For a request that others have seen as a query since activity_begin.
static bool end_query(const Script *script, bool ok, Error *err) {
    end_script(script, ok, err);
    activity_end(script->connection, ok ? NULL : err);
    return ok;
}

// A step on the way to an Execute counts as a query only if it fails.
static bool end_step(const Script *script, bool ok, Error *err) {
    return (ok ? end_script : end_query)(script, ok, err);
}

static void show_portal(const Portal *portal) {
    bool has_parameters = portal->prepared && portal->prepared->parameter_count > 0;
    activity_begin(portal->connection, portal->text, strlen(portal->text), has_parameters);
}

static bool end_implicit_transaction(Connection *connection, Error *err) {
    return connection->status != TRANSACTION_IDLE || connection_commit(connection, err);
}

// ---- One command

static bool next_step(const ResultSink *sink, Statement *statement, Batch *batch, QueryStep *step,
                      Error *err) {
    do {
        *step = QUERY_END;
        if (sink->has_enough && statement->ast->kind == AST_STATEMENT_QUERY) break;
        TRY(statement_next(statement, STATEMENT_WAIT_MS, batch, step, err));
    } while (*step == QUERY_PENDING);
    return true;
}

static bool start_command(Connection *connection, const Command *command, Arena *arena,
                          Statement **out, Error *err) {
    if (command->portal)
        return start_execute(command->portal, command->max_rows, command->in_script, arena, out,
                             err);
    portal_close(connection, "");
    return statement_start_with(connection, command->ast, command->parameters, command->in_script,
                                arena, out, err);
}

// A change is complete by the time that it has its first result. It commits before the client
// hears anything, and so can be run again if that fails.
static bool run_command(Script *script, const Command *command, Arena *arena, Error *err) {
    Connection *connection = script->connection;
    ResultSink *sink = script->sink;
    bool is_first = !connection->has_run;
    connection->has_run = true;
    Statement *statement;
    TRY(start_command(connection, command, arena, &statement, err));
    bool commits = command->is_last && connection->status == TRANSACTION_IDLE;

    Batch batch;
    QueryStep step;
    if (statement_is_change(statement->ast)) {
        TRY(next_step(sink, statement, &batch, &step, err));
        script->may_retry = commits && is_first && !connection->options.is_background;
        TRY(!commits || connection_commit(connection, err));
        script->may_retry = false;
        connection->is_past_commit = commits;
        TRY(sink->begin(sink, statement, err));
    } else {
        bool is_query = statement->ast->kind == AST_STATEMENT_QUERY;
        if (is_query && command->is_last && cluster_takes(statement))
            TRY(cluster_run_query(statement, err));
        TRY(sink->begin(sink, statement, err));
        if (is_query) statement->packing = sink->packing;
        TRY(next_step(sink, statement, &batch, &step, err));
    }
    while (step == QUERY_BATCH)
        TRY(sink->rows(sink, &batch, err) && next_step(sink, statement, &batch, &step, err));
    return (!commits || connection_commit(connection, err)) && sink->end(sink, statement, err);
}

static bool try_command(Script *script, const Command *command, Error *err) {
    Arena arena;
    arena_init(&arena, script->connection->account);
    script->may_retry = false;
    bool ok = run_command(script, command, &arena, err);
    script->connection->is_past_commit = false;
    arena_release(&arena);
    return ok;
}

// Each conflict means that another has committed, so retrying makes progress. The statement's
// timeout covers all the tries.
static bool run_with_retries(Script *script, const Command *command, Error *err) {
    Connection *connection = script->connection;
    uint64_t deadline_ns = connection_deadline_ns(connection);
    while (!try_command(script, command, err)) {
        TRY(script->may_retry && error_is(err, SQLSTATE_SERIALIZATION_FAILURE));
        TRY(cancel_check(&connection->cancelled, err));
        if (deadline_ns > 0 && clock_now_ns() >= deadline_ns) return cancel_fail_as_timeout(err);
        if (command->portal) portal_restart(command->portal);
        transactions_free_ended(connection->transactions);
    }
    return true;
}

// ---- A text

static bool run_statements(Script *script, const AstStatementList *statements, Error *err) {
    Connection *connection = script->connection;
    if (statements->count == 0) return end_implicit_transaction(connection, err);
    for (uint32_t i = 0; i < statements->count; i++) {
        if (i > 0) {
            transactions_free_ended(connection->transactions);
            database_add_headroom(connection->database, script->mark);
            script->mark = database_mark(connection->database);
        }
        Command command = {.ast = statements->items[i],
                           .in_script = statements->count > 1,
                           .is_last = i + 1 == statements->count};
        TRY(run_with_retries(script, &command, err));
    }
    return true;
}

bool script_run(Connection *connection, const char *sql, size_t length, ResultSink *sink,
                Error *err) {
    Script script;
    begin_script(&script, connection, sink);
    activity_begin(connection, sql, length, false);
    Arena arena;
    arena_init(&arena, connection->account);
    AstStatementList statements;
    bool ok = connection_parse(connection, sql, length, &arena, &statements, err) &&
              run_statements(&script, &statements, err);
    arena_release(&arena);
    return end_query(&script, ok, err);
}

// ---- A step at a time

bool script_run_step(Connection *connection, const ScriptStep *step, ResultSink *sink, Error *err) {
    Script script;
    begin_script(&script, connection, sink);
    activity_begin(connection, step->sql, strlen(step->sql), step->parameters != NULL);
    Command command = {.ast = step->ast,
                       .parameters = step->parameters,
                       .in_script = step->in_script,
                       .is_last = step->is_last};
    return end_query(&script, run_with_retries(&script, &command, err), err);
}

bool script_run_task(Connection *connection, TaskFunction *run, void *context, ResultSink *sink,
                     Error *err) {
    static const char text[] = "-- a task of a stage";
    Script script;
    begin_script(&script, connection, sink);
    activity_begin(connection, text, strlen(text), false);
    Arena arena;
    arena_init(&arena, connection->account);
    bool ok = run(connection, context, &arena, err);
    arena_release(&arena);
    return end_query(&script, ok && end_implicit_transaction(connection, err), err);
}

bool script_prepare(Connection *connection, const char *name, const char *sql, size_t length,
                    const Type *types, uint32_t type_count, ResultSink *sink, Error *err) {
    Script script;
    begin_script(&script, connection, sink);
    const Prepared *prepared;
    bool ok = prepared_create(connection, name, sql, length, types, type_count, &prepared, err);
    // A client may run it long after, with no Sync between, and expects the rows of that time.
    if (ok && !connection->has_run && !portals_are_open(connection))
        ok = end_implicit_transaction(connection, err);
    if (!ok) activity_begin(connection, sql, length, false);
    return end_step(&script, ok, err);
}

bool script_bind(Portal *portal, ResultSink *sink, Error *err) {
    if (!portal->ast || portal->ast->kind != AST_STATEMENT_QUERY) return true;
    Script script;
    begin_script(&script, portal->connection, sink);
    bool ok = portal_plan(portal, err);
    if (!ok) show_portal(portal);
    return end_step(&script, ok, err);
}

bool script_may_retry(const Portal *portal) {
    const Connection *connection = portal->connection;
    return connection->status == TRANSACTION_IDLE && !connection->has_run &&
           (statement_is_change(portal->ast) || portal->ast->kind == AST_STATEMENT_EXECUTE);
}

static bool must_run_alone(const AstStatement *ast) {
    return ast->kind == AST_STATEMENT_VACUUM ||
           (ast->kind == AST_STATEMENT_DISCARD && ast->discarded == AST_DISCARD_ALL);
}

bool script_execute(Portal *portal, uint64_t max_rows, bool sync_is_next, ResultSink *sink,
                    Error *err) {
    Connection *connection = portal->connection;
    Script script;
    begin_script(&script, connection, sink);
    show_portal(portal);
    bool is_alone = must_run_alone(portal->ast);
    Command command = {.portal = portal,
                       .max_rows = max_rows,
                       .in_script = is_alone && connection->has_run,
                       .is_last = is_alone || sync_is_next};
    portal_retain(portal);
    bool ok = run_with_retries(&script, &command, err);
    portal_release(portal);
    return end_query(&script, ok, err);
}

bool script_sync(Connection *connection, ResultSink *sink, Error *err) {
    Script script;
    begin_script(&script, connection, sink);
    return end_script(&script, end_implicit_transaction(connection, err), err);
}
