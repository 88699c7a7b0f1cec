#include "engine/vacuum.h"

#include <inttypes.h>

#include "catalog/vacuum.h"
#include "engine/change.h"
#include "vector/datetime_text.h"
#include "vector/json_scan.h"

enum { MS_PER_DAY = 24 * 60 * 60 * 1000, DAYS_PER_MONTH = 30, CONFIGURED_RETENTION = -1 };

typedef struct VacuumOptions {
    int64_t retention_ms;
    bool is_full, is_verbose, analyzes;
} VacuumOptions;

static bool read_retention(const AstOption *option, int64_t *out, Error *err) {
    Interval interval;
    TRY(interval_parse(cursor_over(option->value ? option->value : ""), &interval, err));
    int64_t days = (int64_t)interval.months * DAYS_PER_MONTH + interval.days;
    *out = days * MS_PER_DAY + interval.microseconds / 1000;
    return *out >= 0 || FAIL_AT(err, option->name.position, SQLSTATE_INVALID_PARAMETER_VALUE,
                                "RETAIN cannot be negative");
}

static bool read_option(const AstOption *option, VacuumOptions *options, Error *err) {
    static const char *const without_effect[] = {"freeze",        "disable_page_skipping",
                                                 "skip_locked",   "index_cleanup",
                                                 "process_toast", "truncate",
                                                 "parallel"};
    const char *name = option->name.text;
    if (strcmp(name, "retain") == 0) return read_retention(option, &options->retention_ms, err);
    for (size_t i = 0; i < COUNT_OF(without_effect); i++)
        if (strcmp(name, without_effect[i]) == 0) return true;
    bool *flag = NULL;
    if (strcmp(name, "full") == 0) flag = &options->is_full;
    if (strcmp(name, "verbose") == 0) flag = &options->is_verbose;
    if (strcmp(name, "analyze") == 0) flag = &options->analyzes;
    int32_t position = option->name.position;
    if (!flag)
        return FAIL_AT(err, position, SQLSTATE_SYNTAX_ERROR, "unrecognized VACUUM option \"%s\"",
                       name);
    *flag = true;
    return !option->value || boolean_parse(option->value, flag) ||
           FAIL_AT(err, position, SQLSTATE_SYNTAX_ERROR, "%s requires a Boolean value", name);
}

static bool vacuum_datastore(Statement *statement, CatalogLog *log, const VacuumOptions *options,
                             VacuumResult *result, Error *err) {
    VacuumRequest request = {.retention_ms = options->retention_ms,
                             .cancelled = &statement->connection->cancelled};
    if (request.retention_ms == CONFIGURED_RETENTION)
        request.retention_ms = options->is_full ? 0 : vacuum_retention_ms(log);
    return catalog_vacuum(log, &request, statement->arena, result, err);
}

bool run_vacuum(Statement *statement, bool in_script, Error *err) {
    const AstStatement *ast = statement->ast;
    Connection *connection = statement->connection;
    statement->command = "VACUUM";
    if (in_script || connection->status != TRANSACTION_IDLE)
        return FAIL(err, SQLSTATE_ACTIVE_TRANSACTION,
                    "VACUUM cannot run inside a transaction block");
    if (settings_number(&connection->settings, SETTING_TRANSACTION_READ_ONLY))
        return FAIL(err, SQLSTATE_READ_ONLY_TRANSACTION,
                    "cannot execute VACUUM in a read-only transaction");
    VacuumOptions options = {.retention_ms = CONFIGURED_RETENTION};
    for (uint32_t i = 0; i < ast->options.count; i++)
        TRY(read_option(&ast->options.items[i], &options, err));

    VacuumResult result = {0};
    CatalogLog *log = catalog_default_log(connection->database->catalog).log;
    if (log) TRY(vacuum_datastore(statement, log, &options, &result, err));
    Error notice;
    error_set(&notice, 0, SQLSTATE_SUCCESSFUL_COMPLETION,
              "expired %" PRIu64 " snapshots and removed %" PRIu64 " files",
              result.expired_snapshots, result.removed_files);
    return !options.is_verbose || statement_notify(statement, &notice, err);
}
