#include "engine/dispatch.h"

#include "engine/access/access.h"
#include "engine/copy/copy.h"
#include "engine/define/define.h"
#include "engine/explain/explain.h"
#include "engine/portal/cursor.h"
#include "engine/portal/fetch.h"
#include "engine/prepare/statements.h"
#include "engine/query.h"
#include "engine/settings/commands.h"
#include "engine/transaction.h"
#include "engine/write/compact.h"
#include "engine/write/insert_buffer.h"
#include "engine/write/modify.h"
#include "engine/write/vacuum.h"

bool dispatch_by_kind(Statement *statement, bool in_script, Error *err) {
    if (statement->ast->executed.text) return start_execution(statement, in_script, err);
    TRY(insert_buffer_prepare_for(statement->connection, statement->ast, err));
    if (statement->is_only_planned || statement->recording)
        TRY(explain_check_subject(statement->ast, err));
    switch (statement->ast->kind) {
    case AST_STATEMENT_QUERY: return start_query(statement, err);
    case AST_STATEMENT_EXPLAIN: return start_explain(statement, err);
    case AST_STATEMENT_SHOW: return run_show(statement, err);
    case AST_STATEMENT_SET:
    case AST_STATEMENT_RESET: return run_set(statement, in_script, err);
    case AST_STATEMENT_BEGIN:
    case AST_STATEMENT_SET_TRANSACTION:
    case AST_STATEMENT_COMMIT:
    case AST_STATEMENT_ROLLBACK:
    case AST_STATEMENT_SAVEPOINT:
    case AST_STATEMENT_RELEASE:
    case AST_STATEMENT_LOCK:
    case AST_STATEMENT_ROLLBACK_TO: return run_transaction_statement(statement, in_script, err);
    case AST_STATEMENT_PREPARE: return run_prepare(statement, err);
    case AST_STATEMENT_EXECUTE: break; // It has given way to the prepared statement.
    case AST_STATEMENT_DEALLOCATE: return run_deallocate(statement, err);
    case AST_STATEMENT_DISCARD: return run_discard(statement, in_script, err);
    case AST_STATEMENT_DECLARE: return run_declare(statement, in_script, err);
    case AST_STATEMENT_FETCH: return start_fetch(statement, err);
    case AST_STATEMENT_CLOSE: return run_close(statement, err);
    case AST_STATEMENT_CREATE_TABLE:
    case AST_STATEMENT_CREATE_VIEW:
    case AST_STATEMENT_CREATE_SCHEMA:
    case AST_STATEMENT_CREATE_INDEX:
    case AST_STATEMENT_ALTER:
    case AST_STATEMENT_COMMENT:
    case AST_STATEMENT_DROP:
    case AST_STATEMENT_TRUNCATE:
    case AST_STATEMENT_ANALYZE: return start_definition(statement, err);
    case AST_STATEMENT_USER: return run_user_change(statement, err);
    case AST_STATEMENT_GRANT: return run_grant(statement, err);
    case AST_STATEMENT_NO_OP: statement->command = statement->ast->value; return true;
    case AST_STATEMENT_VACUUM: return run_vacuum(statement, in_script, err);
    case AST_STATEMENT_COMPACT: return start_compact(statement, err);
    case AST_STATEMENT_INSERT:
    case AST_STATEMENT_UPDATE:
    case AST_STATEMENT_DELETE:
    case AST_STATEMENT_MERGE: return start_change(statement, err);
    case AST_STATEMENT_COPY_TO:
    case AST_STATEMENT_COPY_FROM: return start_copy(statement, err);
    }
    return FAIL(err, SQLSTATE_INTERNAL_ERROR, "unknown kind of statement");
}
