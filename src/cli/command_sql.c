// tarn -c: runs SQL in this process.
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cancel.h"
#include "cli/commands.h"
#include "cli/printer.h"
#include "cli/report.h"
#include "cli/standard_streams.h"
#include "engine/thread.h"

typedef struct Runner {
    ResultSink sink;
    const Arguments *arguments;
    Connection *connection;
    Printer *printer;
    StandardStreams streams;
    const char *sql; // The current script.
    int exit_code;
} Runner;

static atomic_bool interrupted;

static void on_interrupt(int signal_number) {
    UNUSED(signal_number);
    atomic_store(&interrupted, true);
}

static bool check_not_interrupted(Error *err) {
    return cancel_check(&interrupted, err);
}

static bool begin_result(ResultSink *sink, const Statement *statement, Error *err) {
    Runner *runner = (Runner *)sink;
    TRY(check_not_interrupted(err));
    for (uint32_t i = 0; i < statement->notices.count; i++) {
        const Notice *notice = &statement->notices.items[i];
        report_sql(notice->is_warning ? "WARNING" : "NOTICE", &notice->report, runner->sql);
    }
    runner->printer->statement = statement;
    return runner->printer->begin(runner->printer, err);
}

static bool take_rows(ResultSink *sink, const Batch *batch, Error *err) {
    Printer *printer = ((Runner *)sink)->printer;
    return printer->rows(printer, batch, err);
}

static bool end_result(ResultSink *sink, const Statement *statement, Error *err) {
    // A tag would spoil the data.
    if (statement->ast->kind == AST_STATEMENT_COPY_TO && !statement->ast->path) return true;
    const Runner *runner = (Runner *)sink;
    TRY(runner->printer->end(runner->printer, err));
    Error summary;
    if (statement_summarize(statement, &summary)) report_sql("INFO", &summary, runner->sql);
    return true;
}

static bool watch(ResultSink *sink, Error *err) {
    TRY(check_not_interrupted(err));
    struct pollfd output = {.fd = STDOUT_FILENO};
    if (poll(&output, 1, 0) > 0 && (output.revents & POLLERR))
        return FAIL(err, SQLSTATE_CONNECTION_FAILURE, "the output was closed");
    return printer_flush(((Runner *)sink)->printer, err);
}

static void *run_scripts(void *context) {
    Runner *runner = context;
    for (uint32_t i = 0; i < runner->arguments->script_count; i++) {
        runner->sql = runner->arguments->scripts[i];
        Error err = {0};
        if (script_run(runner->connection, runner->sql, strlen(runner->sql), &runner->sink, &err))
            continue;
        // A reader such as `head` that has seen enough is no failure.
        if (error_is(&err, SQLSTATE_CONNECTION_FAILURE)) break;
        report_sql("ERROR", &err, runner->sql);
        runner->exit_code = EXIT_FAILURE;
        break;
    }
    return NULL;
}

static bool run_in(Runner *runner, Database *database, Arena *arena, Error *err) {
    ConnectionOptions options = {
        .user = "tarn", .database_name = "tarn", .file_access = FILE_ACCESS_UNRESTRICTED};
    TRY(connection_open(database, &options, arena, &runner->connection, err));
    if (runner->arguments->format == FORMAT_CSV)
        TRY(csv_printer_create(arena, &runner->printer, err));
    else
        TRY(table_printer_create(arena, &runner->printer, err));
    runner->streams = standard_streams_new(runner->printer);
    runner->connection->copy_channel = &runner->streams.channel;

    // The main thread's stack is as small as the user's limit says, so the scripts get another.
    pthread_t thread;
    TRY(thread_start(run_scripts, runner, &thread, err));
    pthread_join(thread, NULL);
    return true;
}

// A folder that is missing is made when something is first stored in it.
static bool check_location(const char *location, Error *err) {
    if (strstr(location, "://")) return true;
    struct stat status;
    if (stat(location, &status) != 0)
        return errno == ENOENT || FAIL(err, SQLSTATE_UNDEFINED_FILE, "could not open \"%s\": %s",
                                       location, strerror(errno));
    if (S_ISDIR(status.st_mode)) return true;
    error_set(err, 0, SQLSTATE_WRONG_OBJECT_TYPE, "\"%s\" is not a folder", location);
    error_hint(err, "To query one file, name it in the SQL: SELECT * FROM '%s'.", location);
    return false;
}

static bool run(Runner *runner, Error *err) {
    const Arguments *arguments = runner->arguments;
    Datastore datastore = {.name = "default",
                           .location = arguments->location ? arguments->location : ".",
                           .is_default = true,
                           .is_scratch = !arguments->location};
    DatabaseOptions options = {.memory_bytes = arguments->memory_bytes,
                               .workers = arguments->workers,
                               .spill_directory = arguments->spill_directory,
                               .spill_limit_bytes = arguments->spill_limit_bytes,
                               .datastores = &datastore,
                               .datastore_count = 1};
    Database *database;
    TRY(check_location(datastore.location, err) && database_open(&options, &database, err));
    Arena arena;
    arena_init(&arena, &database->account);
    bool ok = run_in(runner, database, &arena, err);
    arena_release(&arena);
    database_close(database);
    return ok;
}

int command_sql(const Arguments *arguments) {
    // A second Ctrl-C ends the process.
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART | SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);

    Runner runner = {.sink = {begin_result, take_rows, end_result, watch}, .arguments = arguments};
    Error err = {0};
    if (run(&runner, &err)) return runner.exit_code;
    report_failure(&err);
    return EXIT_FAILURE;
}
