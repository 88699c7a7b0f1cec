// Whether a statement may write, and how it replaces a temporary relation.
#include "engine/change.h"

// Transactions that only read their snapshots are serializable. Writers would need more than that.
static bool check_not_serializable(const Settings *settings, Error *err) {
    if (settings_number(settings, SETTING_TRANSACTION_ISOLATION) != ISOLATION_SERIALIZABLE)
        return true;
    error_set(err, 0, SQLSTATE_FEATURE_NOT_SUPPORTED, "a serializable transaction cannot write");
    error_hint(err, "Use REPEATABLE READ, which gives snapshot isolation.");
    return false;
}

bool check_may_define(const Statement *statement, Error *err) {
    const Settings *settings = &statement->connection->settings;
    if (!settings_number(settings, SETTING_TRANSACTION_READ_ONLY))
        return check_not_serializable(settings, err);
    // The tag of an INSERT has a number in it.
    bool is_insert = statement->ast->kind == AST_STATEMENT_INSERT;
    return FAIL(err, SQLSTATE_READ_ONLY_TRANSACTION, "cannot execute %s in a read-only transaction",
                is_insert ? "INSERT" : statement->command);
}

bool statement_hold_temp(Statement *statement, Error *err) {
    const TempSchema *temp = statement->catalog.temp = statement->connection->temp;
    return !temp || shared_hold(temp->shared, statement->arena, err);
}

bool statement_store(Statement *statement, const char *name, const TempRelation *relation,
                     Error *err) {
    Arena holder;
    arena_init(&holder, statement->arena->account);
    const TempSchema *schema = statement->connection->temp;
    bool is_made = temp_schema_set(&schema, name, relation, &holder, err);
    if (is_made) connection_set_temp(statement->connection, schema);
    arena_release(&holder);
    return is_made && statement_hold_temp(statement, err);
}
