// tarn and tarn open: SQL in this process, from arguments, scripts or a person.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/thread.h"
#include "cli/command/catalog_options.h"
#include "cli/command/commands.h"
#include "cli/interrupt.h"
#include "cli/loop.h"
#include "engine/local.h"
#include "vector/text/text_cursor.h"

typedef struct Runner {
    const Arguments *arguments;
    CatalogOptions catalog;
    Shell shell;
    bool has_failed;
} Runner;

static bool run_argument(Shell *shell, ScriptArgument script, Error *err) {
    if (script.is_file) return loop_run_file(shell, script.value, err);
    TextCursor text = cursor_trim(cursor_over(script.value));
    if (cursor_peek(&text, 0) == '\\' || cursor_peek(&text, 0) == '.')
        return loop_run_text(shell, script.value, err);
    return shell_run(shell, script.value, err);
}

static bool assign(Shell *shell, const char *assignment, Error *err) {
    size_t length = strcspn(assignment, "=");
    const char *name = arena_text(shell->arena, assignment, length, err);
    return name && variables_set(&shell->variables, name, assignment + length + 1, err);
}

static bool run_arguments(Shell *shell, const Arguments *arguments, Error *err) {
    for (uint32_t i = 0; i < arguments->variables.count; i++)
        TRY(assign(shell, arguments->variables.items[i], err));
    if (shell->is_interactive) return loop_run_prompt(shell, arguments->location, err);
    if (arguments->script_count == 0) return loop_run_file(shell, "-", err);
    for (uint32_t i = 0; i < arguments->script_count && !shell->is_done; i++)
        TRY(run_argument(shell, arguments->scripts[i], err));
    return true;
}

static void *run_on_thread(void *context) {
    Runner *runner = context;
    Error err = {0};
    Shell *shell = &runner->shell;
    if (!run_arguments(shell, runner->arguments, &err)) {
        shell_report(shell, NULL, &err);
        runner->has_failed = !shell->has_lost_reader;
    } else if (shell->connection->status != TRANSACTION_IDLE) {
        (void)fputs("The open transaction is rolled back.\n", stderr);
    }
    return NULL;
}

static bool run_in(Runner *runner, Database *database, Arena *arena, Error *err) {
    Shell *shell = &runner->shell;
    TRY(shell_init(shell, database, arena, err));
    shell->print = runner->arguments->print;
    shell->is_interactive = runner->arguments->script_count == 0 && isatty(STDIN_FILENO);
    shell->connection->is_short_lived = runner->arguments->script_count > 0;
    TRY(interrupt_catch(shell->connection, shell->is_interactive, arena, err));

    // The main thread's stack is as small as the user's limit says, so the statements get another.
    pthread_t thread;
    TRY(thread_start(run_on_thread, runner, &thread, err));
    pthread_join(thread, NULL);
    return true;
}

static bool run(Runner *runner, Error *err) {
    const Arguments *arguments = runner->arguments;
    Database *database;
    if (arguments->is_catalog)
        TRY(catalog_options_read(arguments, &runner->catalog, err) &&
            local_catalog_open(&runner->catalog.rest, arguments->database, &database, err));
    else
        TRY(local_database_open(arguments->location, arguments->database, &database, err));
    Arena arena;
    arena_init(&arena, &database->account);
    bool ok = run_in(runner, database, &arena, err);
    arena_release(&arena);
    database_close(database);
    return ok;
}

int command_sql(const Arguments *arguments) {
    Runner runner = {.arguments = arguments};
    Error err = {0};
    bool has_run = run(&runner, &err);
    catalog_options_free(&runner.catalog);
    if (has_run) return runner.has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
    report_failure(&err);
    return EXIT_FAILURE;
}
