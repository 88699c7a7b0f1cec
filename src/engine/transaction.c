#include "engine/transaction.h"

#include "catalog/relation.h"
#include "engine/notices.h"
#include "engine/settings/statement_settings.h"

static bool takes_snapshot(const AstStatement *ast) {
    switch (ast->kind) {
    case AST_STATEMENT_SET:
    case AST_STATEMENT_RESET:
    case AST_STATEMENT_SHOW:
    case AST_STATEMENT_FETCH:
    case AST_STATEMENT_NO_OP:
    case AST_STATEMENT_BEGIN:
    case AST_STATEMENT_SET_TRANSACTION:
    case AST_STATEMENT_COMMIT:
    case AST_STATEMENT_ROLLBACK:
    case AST_STATEMENT_SAVEPOINT:
    case AST_STATEMENT_RELEASE:
    case AST_STATEMENT_ROLLBACK_TO: return false;
    default: return true;
    }
}

bool statement_is_change(const AstStatement *ast) {
    switch (ast->kind) {
    case AST_STATEMENT_CREATE_TABLE:
    case AST_STATEMENT_CREATE_VIEW:
    case AST_STATEMENT_CREATE_SCHEMA:
    case AST_STATEMENT_ALTER:
    case AST_STATEMENT_COMMENT:
    case AST_STATEMENT_DROP:
    case AST_STATEMENT_TRUNCATE:
    case AST_STATEMENT_COMPACT:
    case AST_STATEMENT_EXPLAIN: // With ANALYZE, it may make any of these.
    case AST_STATEMENT_INSERT:
    case AST_STATEMENT_UPDATE:
    case AST_STATEMENT_DELETE:
    case AST_STATEMENT_MERGE: return true;
    default: return false;
    }
}

static bool may_write(const AstStatement *ast) {
    if (ast->kind == AST_STATEMENT_EXPLAIN) return false;
    return statement_is_change(ast) || ast->kind == AST_STATEMENT_COPY_FROM ||
           ast->kind == AST_STATEMENT_GRANT || ast->kind == AST_STATEMENT_ANALYZE ||
           ast->kind == AST_STATEMENT_VACUUM;
}

bool check_not_failed(const Connection *connection, const AstStatement *ast, Error *err) {
    bool ends_failure =
        ast && (ast->kind == AST_STATEMENT_COMMIT || ast->kind == AST_STATEMENT_ROLLBACK ||
                ast->kind == AST_STATEMENT_ROLLBACK_TO);
    if (connection->status != TRANSACTION_FAILED || ends_failure) return true;
    return FAIL(err, SQLSTATE_IN_FAILED_TRANSACTION,
                "current transaction is aborted, commands ignored until end of transaction block");
}

bool enter_transaction(const Statement *statement, Error *err) {
    Connection *connection = statement->connection;
    TRY(check_not_failed(connection, statement->ast, err));
    if (may_write(statement->ast)) transactions_want_newest(connection->transactions);
    if (connection->has_queried || !takes_snapshot(statement->ast)) return true;
    connection->has_queried = true;
    CatalogLog *log = catalog_default_log(connection->database->catalog).log;
    Transaction *transaction;
    return connection->status == TRANSACTION_IDLE || !log ||
           transaction_of(connection->transactions, log, &transaction, err);
}

bool check_in_block(const Statement *statement, const char *what, Error *err) {
    return statement->connection->status != TRANSACTION_IDLE ||
           FAIL(err, SQLSTATE_NO_ACTIVE_TRANSACTION, "%s can only be used in transaction blocks",
                what);
}

static bool set_modes(const Statement *statement, bool local, Error *err) {
    const AstOptionList *modes = &statement->ast->options;
    for (uint32_t i = 0; i < modes->count; i++)
        TRY(connection_set(statement->connection, modes->items[i].name.text, modes->items[i].value,
                           local, err));
    return true;
}

static bool run_begin(Statement *statement, Error *err) {
    Connection *connection = statement->connection;
    statement->command = statement->ast->start_transaction ? "START TRANSACTION" : "BEGIN";
    if (connection->status != TRANSACTION_IDLE)
        TRY(statement_warn(statement, SQLSTATE_ACTIVE_TRANSACTION,
                           "there is already a transaction in progress", err));
    TRY(set_modes(statement, true, err));
    connection->status = TRANSACTION_OPEN;
    return true;
}

static bool run_set_transaction(Statement *statement, bool in_script, Error *err) {
    statement->command = "SET";
    bool local = statement->ast->local;
    if (local && !in_script && statement->connection->status == TRANSACTION_IDLE)
        TRY(statement_warn(statement, SQLSTATE_NO_ACTIVE_TRANSACTION,
                           "SET TRANSACTION can only be used in transaction blocks", err));
    return set_modes(statement, local, err);
}

static bool begin_like(Connection *connection, const Settings *ended, Error *err) {
    for (SettingId id = 0; id < SETTING_COUNT; id++)
        if (setting_table[id].per_transaction)
            TRY(connection_set(connection, setting_table[id].name, settings_text(ended, id), true,
                               err));
    connection->status = TRANSACTION_OPEN;
    return true;
}

static bool run_commit_or_rollback(Statement *statement, Error *err) {
    const AstStatement *ast = statement->ast;
    Connection *connection = statement->connection;
    bool asks_commit = ast->kind == AST_STATEMENT_COMMIT;
    if (ast->chain)
        TRY(check_in_block(statement, asks_commit ? "COMMIT AND CHAIN" : "ROLLBACK AND CHAIN",
                           err));
    if (connection->status == TRANSACTION_IDLE)
        TRY(statement_warn(statement, SQLSTATE_NO_ACTIVE_TRANSACTION,
                           "there is no transaction in progress", err));
    if (asks_commit && connection->status != TRANSACTION_FAILED) {
        statement->command = "COMMIT";
        TRY(connection_commit(connection, err));
    } else {
        statement->command = "ROLLBACK";
        connection_roll_back(connection);
    }
    return !ast->chain || begin_like(connection, statement_settings(statement), err);
}

static bool run_lock(Statement *statement, bool in_script, Error *err) {
    statement->command = "LOCK TABLE";
    if (!in_script) TRY(check_in_block(statement, statement->command, err));
    const AstTableList *tables = &statement->ast->targets;
    for (uint32_t i = 0; i < tables->count; i++) {
        CatalogRelation relation;
        TRY(catalog_find_relation(&statement->catalog, &tables->items[i]->names, statement->arena,
                                  &relation, err));
    }
    return true;
}

bool run_transaction_statement(Statement *statement, bool in_script, Error *err) {
    Connection *connection = statement->connection;
    const char *name = statement->ast->savepoint.text;
    switch (statement->ast->kind) {
    case AST_STATEMENT_LOCK: return run_lock(statement, in_script, err);
    case AST_STATEMENT_BEGIN: return run_begin(statement, err);
    case AST_STATEMENT_SET_TRANSACTION: return run_set_transaction(statement, in_script, err);
    case AST_STATEMENT_SAVEPOINT:
        statement->command = "SAVEPOINT";
        return check_in_block(statement, "SAVEPOINT", err) &&
               connection_add_savepoint(connection, name, err);
    case AST_STATEMENT_RELEASE:
        statement->command = "RELEASE";
        return check_in_block(statement, "RELEASE SAVEPOINT", err) &&
               connection_release(connection, name, err);
    case AST_STATEMENT_ROLLBACK_TO:
        statement->command = "ROLLBACK";
        return check_in_block(statement, "ROLLBACK TO SAVEPOINT", err) &&
               connection_roll_back_to(connection, name, err);
    default: return run_commit_or_rollback(statement, err);
    }
}

// Transactions that only read their snapshots are serializable. Writers would need more than that.
static bool check_not_serializable(const Settings *settings, Error *err) {
    if (settings_number(settings, SETTING_TRANSACTION_ISOLATION) != ISOLATION_SERIALIZABLE)
        return true;
    error_set(err, 0, SQLSTATE_FEATURE_NOT_SUPPORTED, "a serializable transaction cannot write");
    error_hint(err, "Use REPEATABLE READ, which gives snapshot isolation.");
    return false;
}

bool check_may_write(const Statement *statement, Error *err) {
    const Settings *settings = &statement->connection->settings;
    if (!settings_number(settings, SETTING_TRANSACTION_READ_ONLY))
        return check_not_serializable(settings, err);
    // The tag of an INSERT has a number in it.
    bool is_insert = statement->ast->kind == AST_STATEMENT_INSERT;
    return FAIL(err, SQLSTATE_READ_ONLY_TRANSACTION, "cannot execute %s in a read-only transaction",
                is_insert ? "INSERT" : statement->command);
}
