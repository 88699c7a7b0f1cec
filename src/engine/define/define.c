#include "engine/define/define.h"

#include "engine/define/parts.h"
#include "engine/notices.h"
#include "engine/query.h"
#include "engine/transaction.h"

static const char *command_of(const AstStatement *ast) {
    static const char *const commands[][AST_OBJECT_COLUMN] = {
        {"CREATE TABLE", "CREATE VIEW", "CREATE SCHEMA", "CREATE INDEX"},
        {"DROP TABLE", "DROP VIEW", "DROP SCHEMA", "DROP INDEX"},
        {"ALTER TABLE", "ALTER VIEW", "ALTER SCHEMA", "ALTER INDEX"}};
    switch (ast->kind) {
    case AST_STATEMENT_DROP: return commands[1][ast->object];
    case AST_STATEMENT_ALTER: return commands[2][ast->object];
    case AST_STATEMENT_ANALYZE: return "ANALYZE";
    case AST_STATEMENT_COMMENT: return "COMMENT";
    case AST_STATEMENT_TRUNCATE: return "TRUNCATE TABLE";
    case AST_STATEMENT_CREATE_TABLE: return ast->query ? "CREATE TABLE AS" : "CREATE TABLE";
    default: return commands[0][ast->object];
    }
}

// Loaders send indexes, which change no answer.
static bool skip_index(Statement *statement, Error *err) {
    const AstStatement *ast = statement->ast;
    if (ast->kind == AST_STATEMENT_DROP)
        return statement_notify(statement, err, "tarn keeps no indexes, so there is none to drop");
    AstQuery keys = {.kind = AST_QUERY_SELECT, .select.where = ast->where};
    TRY(ARRAY_PUSH(statement->arena, &keys.select.from, ast->target, err));
    for (uint32_t i = 0; i < ast->values.count; i++) {
        AstSelectItem key = {.expr = ast->values.items[i]};
        TRY(ARRAY_PUSH(statement->arena, &keys.select.items, key, err));
    }
    Definer definer = statement_definer(statement, err);
    TRY(define_query(&definer, &keys, &(LakeColumns){0}));
    return statement_notify(statement, err,
                            "tarn builds no indexes: scans skip rows by their statistics");
}

static bool ignore_key(Statement *statement, const AstKey *key, Error *err) {
    if (!settings_number(&statement->connection->settings, SETTING_IGNORE_KEYS)) {
        error_set(err, key->position, SQLSTATE_FEATURE_NOT_SUPPORTED, "%s is not supported yet",
                  key->kind);
        error_hint(err, "SET ignore_keys = on accepts keys without enforcing them.");
        return false;
    }
    const char *warning =
        arena_format(statement->arena, err, "%s is ignored: tarn does not enforce keys", key->kind);
    return warning && statement_warn(statement, SQLSTATE_WARNING, warning, err);
}

bool start_definition(Statement *statement, Error *err) {
    const AstStatement *ast = statement->ast;
    if (statement->is_only_planned) return statement_plan(statement, NULL, err);
    statement->command = command_of(ast);
    if (ast->kind == AST_STATEMENT_ANALYZE) return run_analyze(statement, err);
    TRY(check_may_write(statement, err));
    for (uint32_t i = 0; i < ast->keys.count; i++)
        TRY(ignore_key(statement, &ast->keys.items[i], err));
    if (ast->object == AST_OBJECT_INDEX) return skip_index(statement, err);
    if (!ast->temporary) catalog_prepare_scratch(statement->catalog.catalog);
    bool of_schema = ast->object == AST_OBJECT_SCHEMA;
    switch (ast->kind) {
    case AST_STATEMENT_TRUNCATE: return run_truncate(statement, err);
    case AST_STATEMENT_DROP: return (of_schema ? run_drop_schema : run_drop)(statement, err);
    case AST_STATEMENT_ALTER: return (of_schema ? run_alter_schema : run_alter)(statement, err);
    case AST_STATEMENT_COMMENT:
        return (of_schema ? run_comment_on_schema : run_comment)(statement, err);
    default: return (of_schema ? run_create_schema : run_create)(statement, err);
    }
}
