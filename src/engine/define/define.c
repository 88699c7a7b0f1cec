#include "engine/define/define.h"

#include "engine/change.h"

bool start_definition(Statement *statement, Error *err) {
    const AstStatement *ast = statement->ast;
    if (ast->kind == AST_STATEMENT_CREATE_TABLE || ast->kind == AST_STATEMENT_CREATE_VIEW)
        return start_create(statement, err);
    if (ast->kind == AST_STATEMENT_DROP && ast->object <= AST_OBJECT_VIEW)
        return run_drop(statement, err);
    if (ast->kind == AST_STATEMENT_TRUNCATE) return run_truncate(statement, err);
    if (ast->kind == AST_STATEMENT_ANALYZE) return run_analyze(statement, err);
    return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "this statement is not supported yet");
}
