#include "library/run.h"

#include "base/cancel_watch.h"
#include "expr/parameters.h"
#include "sql/parser.h"
#include "vector/text/text_format.h"

// ---- The sink

static bool ignore_start(ResultSink *sink, const Statement *statement, Error *err) {
    UNUSED(sink), UNUSED(statement), UNUSED(err);
    return true;
}

static bool ignore_rows(ResultSink *sink, const Batch *batch, Error *err) {
    UNUSED(sink), UNUSED(batch), UNUSED(err);
    return true;
}

static bool count_rows(ResultSink *sink, const Statement *statement, Error *err) {
    UNUSED(err);
    Runner *runner = (Runner *)sink;
    if (runner->is_at_last && statement->tag_has_count)
        runner->row_count = MAX(runner->row_count, 0) + (int64_t)statement->row_count;
    return true;
}

// A script forgets a cancellation that comes just before it starts.
static bool repeat_cancellation(ResultSink *sink, Error *err) {
    Caller caller = ((Runner *)sink)->caller;
    if (!caller_check(caller, err)) connection_cancel(caller.session->connection);
    return true;
}

Runner runner_new(Caller caller) {
    return (Runner){.sink = {.begin = ignore_start,
                             .rows = ignore_rows,
                             .end = count_rows,
                             .watch = repeat_cancellation},
                    .caller = caller,
                    .row_count = -1};
}

// ---- Statements

static bool run_step(Runner *runner, const ScriptStep *step, Error *err) {
    return caller_check(runner->caller, err) &&
           script_run_step(runner->caller.session->connection, step, &runner->sink, err);
}

static bool run_statements(Runner *runner, const RunRequest *request, AstStatementList statements,
                           Error *err) {
    Parameters parameters = {.count = request->value_count, .values = request->values};
    for (uint32_t i = 0; i < statements.count; i++) {
        runner->is_at_last = i + 1 == statements.count;
        ScriptStep step = {.sql = request->sql,
                           .ast = statements.items[i],
                           .parameters = parameters.count > 0 ? &parameters : NULL,
                           .in_script = statements.count > 1,
                           .is_last = runner->is_at_last && !request->leaves_open};
        TRY(run_step(runner, &step, err));
    }
    return true;
}

// ---- Rows of parameters

// Text takes the type that its context gives it, as a quoted literal does. So does a list of
// Arrow's nulls, which is what an empty list arrives as.
static bool read_value(const Vector *column, uint32_t row, Arena *arena, Value *out, Error *err) {
    *out = vector_get(column, row);
    if (out->type.id != TYPE_TEXT && type_leaf(out->type).id != TYPE_UNKNOWN) return true;
    if (out->type.id == TYPE_LIST && !out->is_null) {
        Buffer text = buffer_new(arena);
        text_format(out->type, &out->as, NULL, &text);
        TRY(buffer_check(&text, err));
        out->as.string = string_make(text.data, text.length);
    }
    out->type = type_of(TYPE_UNKNOWN);
    return true;
}

static bool run_batch(Runner *runner, RunRequest request, AstStatementList statements,
                      const Batch *batch, Arena *scratch, Error *err) {
    Value *values = arena_array(scratch, batch->column_count, sizeof *values, err);
    TRY(request.values = values);
    request.value_count = batch->column_count;
    for (uint32_t row = 0; row < batch->row_count; row++) {
        for (uint32_t i = 0; i < batch->column_count; i++)
            TRY(read_value(&batch->columns[i], row, scratch, &values[i], err));
        TRY(run_statements(runner, &request, statements, err));
    }
    return true;
}

static bool run_rows(Runner *runner, RunRequest request, AstStatementList statements, Arena *arena,
                     Error *err) {
    const MemoryRows *rows = request.value_rows;
    const MemoryPart *parts = rows->parts.items;
    if (rows->parts.count == 0) runner->row_count = 0;
    // A lone run commits by itself, and so is repeated after a conflict.
    request.leaves_open = rows->parts.count != 1 || parts[0].row_count > 1;
    Arena *scratch = arena_child(arena, NULL, err);
    TRY(scratch);
    for (uint32_t i = 0; i < rows->parts.count; i++) {
        for (uint32_t first = 0; first < parts[i].row_count; first += BATCH_MAX_ROWS) {
            uint32_t count = MIN(parts[i].row_count - first, BATCH_MAX_ROWS);
            Batch batch;
            arena_reset(scratch);
            TRY(memory_part_read(rows, &parts[i], first, count, scratch, &batch, err));
            TRY(run_batch(runner, request, statements, &batch, scratch, err));
        }
    }
    return !request.leaves_open ||
           script_sync(runner->caller.session->connection, &runner->sink, err);
}

// ---- A text

bool run_parse(Connection *connection, const char *sql, Arena *arena, AstStatementList *out,
               Error *err) {
    CancelWatch outer = cancel_watch_begin((CancelWatch){.cancelled = &connection->cancelled});
    bool is_parsed = sql_parse(sql, strlen(sql), arena, out, err);
    return cancel_watch_end(outer, is_parsed, err);
}

// With no values at all, binding points at the parameter that lacks one.
static bool check_parameter_count(const RunRequest *request, AstStatementList statements,
                                  Error *err) {
    uint32_t given = request->value_rows ? request->value_rows->column_count : request->value_count;
    if (given == 0) return true;
    if (statements.count != 1)
        return FAIL(err, SQLSTATE_SYNTAX_ERROR, "a text with parameters must hold one statement");
    const AstStatement *ast = statements.items[0];
    uint32_t wanted = ast_takes_parameters(ast) ? ast->parameter_count : 0;
    return given == wanted ||
           FAIL(err, SQLSTATE_UNDEFINED_PARAMETER, "the statement takes %u parameter%s, but got %u",
                wanted, wanted == 1 ? "" : "s", given);
}

static bool open_transaction(Caller caller, Error *err) {
    Connection *connection = caller.session->connection;
    if (!caller.session->opens_transactions || connection->status != TRANSACTION_IDLE) return true;
    Runner runner = runner_new(caller);
    return script_run(connection, "BEGIN", strlen("BEGIN"), &runner.sink, err);
}

static bool run_in(Runner *runner, const RunRequest *request, Arena *arena, Error *err) {
    AstStatementList statements;
    TRY(run_parse(runner->caller.session->connection, request->sql, arena, &statements, err));
    TRY(check_parameter_count(request, statements, err));
    return request->value_rows ? run_rows(runner, *request, statements, arena, err)
                               : run_statements(runner, request, statements, err);
}

bool runner_run(Runner *runner, const RunRequest *request, Error *err) {
    Connection *connection = runner->caller.session->connection;
    Arena arena;
    arena_init(&arena, connection->account);
    bool ok = open_transaction(runner->caller, err) && run_in(runner, request, &arena, err);
    if (!ok) script_note_failure(connection);
    arena_release(&arena);
    return ok;
}
