#include "engine/transaction.h"

#include "engine/change.h"

static bool run_begin(Statement *statement, Error *err) {
    const AstStatement *ast = statement->ast;
    Connection *connection = statement->connection;
    statement->command = ast->start_transaction ? "START TRANSACTION" : "BEGIN";
    if (connection->status != TRANSACTION_IDLE)
        TRY(statement_warn(statement, SQLSTATE_ACTIVE_TRANSACTION,
                           "there is already a transaction in progress", err));
    for (uint32_t i = 0; i < ast->options.count; i++) {
        const AstOption *mode = &ast->options.items[i];
        TRY(connection_set(connection, mode->name.text, mode->value, true, err));
    }
    connection->status = TRANSACTION_OPEN;
    return true;
}

static bool run_commit_or_rollback(Statement *statement, Error *err) {
    Connection *connection = statement->connection;
    if (connection->status == TRANSACTION_IDLE)
        TRY(statement_warn(statement, SQLSTATE_NO_ACTIVE_TRANSACTION,
                           "there is no transaction in progress", err));
    bool commit =
        statement->ast->kind == AST_STATEMENT_COMMIT && connection->status != TRANSACTION_FAILED;
    statement->command = commit ? "COMMIT" : "ROLLBACK";
    connection_end_transaction(connection, commit);
    return true;
}

bool run_transaction_statement(Statement *statement, bool in_script, Error *err) {
    UNUSED(in_script);
    const AstStatement *ast = statement->ast;
    if (ast->kind == AST_STATEMENT_BEGIN) return run_begin(statement, err);
    if (!ast->chain && (ast->kind == AST_STATEMENT_COMMIT || ast->kind == AST_STATEMENT_ROLLBACK))
        return run_commit_or_rollback(statement, err);
    return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "this statement is not supported yet");
}
