#include "cli/shell.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/interrupt.h"
#include "cli/output/terminal.h"
#include "engine/local.h"

// ---- Taking results

// Only a query, since a change must not wait uncommitted while its rows are read.
static bool is_for_pager(const Shell *shell, const Statement *statement) {
    return shell->uses_pager && shell->is_interactive && shell->destination->is_terminal &&
           shell->place.sql && statement->ast->kind == AST_STATEMENT_QUERY;
}

// Leaving the pager stops the query, unless that would fail a transaction. Then its rows are
// dropped.
static bool bear_with_pager(Shell *shell, Error *err) {
    TRY(shell->pager.child && error_is(err, SQLSTATE_CONNECTION_FAILURE));
    shell->has_left_pager = true;
    *err = (Error){0};
    return shell->connection->status == TRANSACTION_OPEN;
}

static bool begin_result(ResultSink *sink, const Statement *statement, Error *err) {
    Shell *shell = (Shell *)sink;
    for (uint32_t i = 0; i < statement->notices.count; i++) {
        const Notice *notice = &statement->notices.items[i];
        report_sql(notice->is_warning ? "WARNING" : "NOTICE", &notice->report, shell->place);
    }
    shell->printer = NULL;
    Destination *destination =
        is_for_pager(shell, statement) ? &shell->pager.destination : shell->destination;
    return !statement->returns_rows ||
           printer_new(statement, shell->print, destination, &shell->printer, err);
}

static bool take_rows(ResultSink *sink, const Batch *batch, Error *err) {
    Shell *shell = (Shell *)sink;
    Printer *printer = shell->printer;
    if (printer->destination->is_paged) TRY(pager_start(&shell->pager, err));
    return shell->has_left_pager || printer->rows(printer, batch, err) ||
           bear_with_pager(shell, err);
}

static bool end_rows(Shell *shell, Error *err) {
    Printer *printer = shell->printer;
    if (printer->destination->is_paged) TRY(pager_start(&shell->pager, err));
    return shell->has_left_pager ||
           (printer->end(printer, err) && destination_flush(printer->destination, err)) ||
           bear_with_pager(shell, err);
}

// A tag would spoil data, but a person wants to see it whatever the format.
static bool print_tag(Shell *shell, const Statement *statement, Error *err) {
    const AstStatement *ast = statement->ast;
    if (ast->kind == AST_STATEMENT_COPY_TO && !ast->path && !shell->copy.file) return true;
    if (!shell->is_interactive && shell->print.format != FORMAT_TABLE) return true;
    Destination *destination = shell->is_interactive ? &shell->standard_output : shell->destination;
    buffer_format(&destination->text, "%s\n", statement_tag(statement).text);
    return destination_flush(destination, err);
}

static bool end_result(ResultSink *sink, const Statement *statement, Error *err) {
    Shell *shell = (Shell *)sink;
    TRY(shell->printer ? end_rows(shell, err) : print_tag(shell, statement, err));
    Error summary;
    if (statement_summarize(statement, &summary)) report_sql("INFO", &summary, shell->place);
    shell->destination->has_written = false;
    shell->progress = progress_bar_start();
    return true;
}

// The bar must not be drawn over rows that stream by or are being typed, or over a pager.
static bool may_show_progress(const Shell *shell) {
    const Destination *destination = shell->destination;
    if (!shell->connection->progress || (shell->copy.is_reading && shell->copy.input->editor))
        return false;
    return destination->is_terminal ? !destination->has_written : !destination_is_pipe(destination);
}

static bool watch(ResultSink *sink, Error *err) {
    Shell *shell = (Shell *)sink;
    TRY(shell->connection->is_past_commit || interrupt_check(err));
    TRY(destination_check_open(shell->destination, err) &&
        destination_flush(shell->destination, err));
    if (shell->pager.child)
        return (destination_check_open(&shell->pager.destination, err) &&
                destination_flush(&shell->pager.destination, err)) ||
               bear_with_pager(shell, err);
    if (may_show_progress(shell)) progress_bar_update(&shell->progress);
    return true;
}

bool shell_init(Shell *shell, Database *database, Arena *arena, Error *err) {
    *shell = (Shell){.sink = {begin_result, take_rows, end_result, watch},
                     .arena = arena,
                     .null_text = buffer_new(arena),
                     .standard_output = destination_new(STDOUT_FILENO, arena),
                     .destination = &shell->standard_output,
                     .standard_input = input_new(STDIN_FILENO, "stdin", arena),
                     .last_statement = buffer_new(arena),
                     .variables = {.arena = arena},
                     .pager = pager_new(arena),
                     .copy = copy_streams_new()};
    TRY(local_connection_open(database, arena, &shell->connection, err));
    shell->connection->copy_channel = &shell->copy.channel;
    if (terminal_is_capable(STDERR_FILENO)) shell->connection->progress = &shell->progress.fraction;
    return true;
}

// ---- Running

bool shell_report(Shell *shell, const char *sql, Error *err) {
    Destination *destination = shell->destination;
    bool is_closed =
        error_is(err, SQLSTATE_CONNECTION_FAILURE) && destination == &shell->standard_output;
    destination_discard(destination);
    if (is_closed)
        shell->is_done = shell->has_lost_reader = true;
    else if (*err->sqlstate)
        report_sql("ERROR", err, (Place){sql, shell->place.file, shell->place.line});
    *err = (Error){0};
    return false;
}

static void set_copy_ends(Shell *shell, CopyEnds ends) {
    Input *usual =
        shell->input && shell->input->descriptor >= 0 ? shell->input : &shell->standard_input;
    shell->copy.input = ends.input ? ends.input : usual;
    shell->copy.is_inline = shell->copy.input == shell->input || shell->copy.input->editor;
    shell->copy.destination = ends.destination ? ends.destination : shell->destination;
    shell->copy.file = ends.file;
}

// The terminal has echoed ^C, and what comes next should have a line of its own.
static void leave_echo(const Shell *shell) {
    if (!interrupt_is_pending() || !isatty(STDERR_FILENO)) return;
    if (terminal_is_capable(STDERR_FILENO) && !shell->destination->has_written)
        terminal_show_status("");
    else
        (void)fputc('\n', stderr);
}

// `ok` is how the statement has fared. The pager's own failure comes second to its error.
static bool leave_pager(Shell *shell, bool ok, Error *err) {
    ok |= shell->has_left_pager && !*err->sqlstate;
    shell->has_left_pager = false;
    Error ignored;
    return pager_finish(&shell->pager, ok ? err : &ignored) && ok;
}

bool shell_run_copy(Shell *shell, const char *sql, CopyEnds ends, Error *err) {
    set_copy_ends(shell, ends);
    shell->place.sql = sql;
    shell->destination->has_written = false;
    shell->progress = progress_bar_start();
    uint64_t start_ns = clock_now_ns();
    bool ok =
        interrupt_check(err) && script_run(shell->connection, sql, strlen(sql), &shell->sink, err);
    double milliseconds = (double)(clock_now_ns() - start_ns) / NS_PER_MS;
    shell->place.sql = NULL;
    shell->copy.is_reading = false;
    ok = leave_pager(shell, ok, err);
    leave_echo(shell);
    terminal_clear_status();
    if (!ok) shell_report(shell, sql, err);
    if (shell->shows_time && !shell->is_done)
        (void)fprintf(stderr, "Time: %.3f ms\n", milliseconds);
    return ok;
}

bool shell_run(Shell *shell, const char *sql, Error *err) {
    Arena arena;
    arena_init(&arena, shell->arena->account);
    bool ok = variables_expand(&shell->variables, &sql, &arena, err) &&
              shell_run_copy(shell, sql, (CopyEnds){0}, err);
    arena_release(&arena);
    return ok;
}
