#include "engine/write/vacuum.h"

#include <inttypes.h>

#include "catalog/users/privileges.h"
#include "catalog/vacuum.h"
#include "engine/define/define.h"
#include "engine/flag_option.h"
#include "engine/notices.h"
#include "vector/json/scan.h"
#include "vector/text/datetime_text.h"

enum { MS_PER_DAY = 24 * 60 * 60 * 1000, DAYS_PER_MONTH = 30, CONFIGURED_RETENTION = -1 };

typedef struct VacuumOptions {
    int64_t retention_ms;
    bool is_full, is_verbose, analyzes;
} VacuumOptions;

typedef struct Target {
    CatalogLog *log;
    VacuumRequest request;
} Target;

typedef ARRAY(Target) Targets;

static bool read_retention(const AstOption *option, int64_t *out, Error *err) {
    Interval interval;
    TRY(interval_parse(cursor_over(option->value ? option->value : ""), INTERVALS_POSTGRES,
                       &interval, err));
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
    return read_flag_option(option, flag, err);
}

// One request for each datastore. Only stored tables have anything to vacuum.
static bool list_targets(const Statement *statement, Targets *out, Error *err) {
    Arena *arena = statement->arena;
    AstTableList names = statement->ast->targets;
    Target whole = {.log = catalog_default_log(statement->catalog.catalog).log};
    if (names.count == 0)
        return session_check_admin(&statement->catalog, "vacuum a whole datastore", err) &&
               (!whole.log || ARRAY_PUSH(arena, out, whole, err));
    for (uint32_t i = 0; i < names.count; i++) {
        CatalogRelation table;
        TRY(catalog_use_relation(&statement->catalog, &names.items[i]->names, PRIVILEGE_OWN, arena,
                                 &table, err));
        if (table.kind != RELATION_TABLE || !table.object) continue;
        Target target = {.log = transaction_log(table.schema.transaction)};
        uint32_t at = 0;
        while (at < out->count && out->items[at].log != target.log)
            at++;
        if (at == out->count) TRY(ARRAY_PUSH(arena, out, target, err));
        TRY(ARRAY_PUSH(arena, &out->items[at].request.table_ids, table.id, err));
    }
    return true;
}

static bool vacuum_target(const Statement *statement, Target *target, const VacuumOptions *options,
                          VacuumResult *result, Error *err) {
    VacuumRequest *request = &target->request;
    request->cancelled = &statement->connection->cancelled;
    request->retention_ms = options->retention_ms;
    if (request->retention_ms == CONFIGURED_RETENTION)
        request->retention_ms = options->is_full ? 0 : vacuum_retention_ms(target->log);
    return catalog_vacuum(target->log, request, statement->arena, result, err);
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
    TRY(transactions_check_may_change(connection->transactions, err));
    VacuumOptions options = {.retention_ms = CONFIGURED_RETENTION};
    for (uint32_t i = 0; i < ast->options.count; i++)
        TRY(read_option(&ast->options.items[i], &options, err));

    Targets targets = {0};
    TRY(list_targets(statement, &targets, err));
    if (options.analyzes) TRY(run_analyze(statement, err));
    TRY(connection_commit(connection, err)); // Its own snapshot would keep the old files.
    VacuumResult result = {0};
    for (uint32_t i = 0; i < targets.count; i++)
        TRY(vacuum_target(statement, &targets.items[i], &options, &result, err));
    return !options.is_verbose ||
           statement_notify(statement, err,
                            "expired %" PRIu64 " snapshots and removed %" PRIu64 " files",
                            result.expired_snapshots, result.removed_files);
}
