#include "engine/prepare/statements.h"

#include "engine/portal/portal.h"
#include "engine/prepare/set.h"
#include "engine/query.h"
#include "engine/transaction.h"

bool run_prepare(Statement *statement, Error *err) {
    const AstStatement *ast = statement->ast;
    statement->command = "PREPARE";
    AstTypeList names = ast->parameter_types;
    Type *types = arena_array(statement->arena, names.count, sizeof *types, err);
    TRY(types);
    Definer definer = statement_definer(statement, err);
    for (uint32_t i = 0; i < names.count; i++)
        if (strcmp(names.items[i]->name, "unknown") != 0)
            TRY(define_type(&definer, names.items[i], &types[i]));

    PrepareRequest request = {.name = ast->prepared.text,
                              .sql = ast->text,
                              .length = strlen(ast->text),
                              .types = types,
                              .type_count = names.count,
                              .is_from_sql = true};
    const Prepared *prepared;
    if (prepare(statement->connection, &request, &prepared, err)) return true;
    if (err->position > 0) err->position += ast->position - 1; // Others may come before it.
    return false;
}

bool run_deallocate(Statement *statement, Error *err) {
    Connection *connection = statement->connection;
    const char *name = statement->ast->prepared.text;
    statement->command = name ? "DEALLOCATE" : "DEALLOCATE ALL";
    if (!name) {
        prepared_set_close_named(connection->prepared);
        return true;
    }
    const Prepared *prepared;
    TRY(prepared_find(connection, name, &prepared, err));
    prepared_close(connection, name);
    return true;
}

// No plan outlives its run and there are no sequences, so two of the forms have nothing to do.
bool run_discard(Statement *statement, bool in_script, Error *err) {
    static const char *const commands[] = {[AST_DISCARD_ALL] = "DISCARD ALL",
                                           [AST_DISCARD_PLANS] = "DISCARD PLANS",
                                           [AST_DISCARD_SEQUENCES] = "DISCARD SEQUENCES",
                                           [AST_DISCARD_TEMP] = "DISCARD TEMP"};
    Connection *connection = statement->connection;
    AstDiscarded discarded = statement->ast->discarded;
    statement->command = commands[discarded];
    if (discarded == AST_DISCARD_TEMP) connection_set_temp(connection, NULL);
    if (discarded != AST_DISCARD_ALL) return true;

    if (in_script || connection->status != TRANSACTION_IDLE)
        return FAIL(err, SQLSTATE_ACTIVE_TRANSACTION,
                    "DISCARD ALL cannot run inside a transaction block");
    portals_close_all(connection);
    TRY(connection_set(connection, "session_authorization", NULL, false, err));
    TRY(connection_set(connection, "role", NULL, false, err));
    TRY(connection_reset_all(connection, err));
    prepared_set_close_named(connection->prepared);
    connection_set_temp(connection, NULL);
    return true;
}

// ---- EXECUTE

// As in PostgreSQL, a statement without parameters ignores any arguments.
static bool evaluate_arguments(Statement *statement, const Prepared *prepared, Value **out,
                               Error *err) {
    AstExprList arguments = statement->ast->values;
    uint32_t count = prepared->parameter_count;
    if (count > 0 && arguments.count != count)
        return FAIL(err, SQLSTATE_SYNTAX_ERROR,
                    "wrong number of parameters for prepared statement \"%s\": expected %u but "
                    "got %u",
                    prepared->name, count, arguments.count);
    TRY(*out = arena_array(statement->arena, count, sizeof(Value), err));
    Definer definer = statement_definer(statement, err);
    for (uint32_t i = 0; i < count; i++)
        TRY(define_argument(&definer, arguments.items[i], i + 1, prepared->parameter_types[i],
                            &(*out)[i]));
    return true;
}

static bool substitute(Statement *statement, const Prepared *prepared, Error *err) {
    const AstStatement *outer = statement->ast, *inner = prepared->ast;
    if (!inner || inner->executed.text)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "cannot execute prepared statement \"%s\", which is empty or an EXECUTE",
                    prepared->name);
    if (outer->kind == AST_STATEMENT_EXECUTE) {
        statement->ast = inner;
        return true;
    }
    if (inner->kind != AST_STATEMENT_QUERY)
        return FAIL(err, SQLSTATE_WRONG_OBJECT_TYPE, "prepared statement is not a SELECT");
    AstStatement *whole = arena_copy(statement->arena, outer, sizeof *outer, err);
    TRY(statement->ast = whole);
    whole->query = inner->query;
    whole->executed = (AstName){0};
    return true;
}

bool start_execution(Statement *statement, bool in_script, Error *err) {
    bool is_alone = statement->ast->kind == AST_STATEMENT_EXECUTE;
    const Prepared *prepared;
    Value *values;
    TRY(prepared_find(statement->connection, statement->ast->executed.text, &prepared, err));
    TRY(evaluate_arguments(statement, prepared, &values, err));
    TRY(prepared_begin_run(prepared, values, statement->arena, &statement->session.parameters,
                           err));
    TRY(substitute(statement, prepared, err) && enter_transaction(statement, err));
    if (!ast_takes_parameters(statement->ast)) statement->session.parameters = NULL;
    statement->runs_other_text = true;
    if (statement_dispatch(statement, in_script, err))
        return !is_alone || prepared_check_columns(prepared, statement, err);
    err->position = 0;
    return false;
}

bool describe_execution(Statement *statement, Error *err) {
    const AstStatement *ast = statement->ast;
    const Prepared *prepared =
        prepared_set_find(statement->connection->prepared, ast->executed.text);
    if (!prepared) return true; // There may be one by the time that it runs.
    Value *values;
    if (ast->parameter_count > 0) TRY(evaluate_arguments(statement, prepared, &values, err));
    if (ast->kind != AST_STATEMENT_EXECUTE) return true;
    if (prepared->columns_need_values)
        return parameters_fail_without_value(statement->session.parameters, 0, err);
    statement->returns_rows = prepared->returns_rows;
    statement->columns = prepared->columns;
    statement->sources = prepared->sources;
    statement->column_count = prepared->column_count;
    return true;
}
