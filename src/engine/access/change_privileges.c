// A change that looks at its target's rows needs SELECT too, since its count or its errors would
// tell what they hold.
#include "engine/access/access.h"

// NULL stands for DEFAULT, or for no condition. Any name might be a column of the target.
static bool may_read_row(const AstExpr *expr) {
    if (!expr) return false;
    if (expr->kind == AST_COLUMN || expr->kind == AST_STAR) return true;
    bool is_plain = expr->kind == AST_OPERATOR || expr->kind == AST_CAST;
    bool is_bare_call = expr->kind == AST_CALL && expr->args.count == 0;
    for (uint32_t i = 0; is_plain && i < expr->args.count; i++)
        if (may_read_row(expr->args.items[i])) return true;
    return !is_plain && !is_bare_call && expr->kind > AST_PARAMETER; // The literals come first.
}

static bool reads_target(const AstStatement *ast) {
    if (ast->returning.count > 0) return true;
    if (ast->kind == AST_STATEMENT_INSERT || ast->kind == AST_STATEMENT_COPY_FROM) return false;
    if (ast->from.count > 0 || may_read_row(ast->where)) return true;
    for (uint32_t i = 0; i < ast->values.count; i++)
        if (may_read_row(ast->values.items[i])) return true;
    return false;
}

Privileges privileges_for_change(const AstStatement *ast) {
    static const Privileges of_action[] = {[AST_MERGE_NOTHING] = 0,
                                           [AST_MERGE_INSERT] = PRIVILEGE_INSERT,
                                           [AST_MERGE_UPDATE] = PRIVILEGE_UPDATE,
                                           [AST_MERGE_DELETE] = PRIVILEGE_DELETE};
    Privileges needed = reads_target(ast) ? PRIVILEGE_SELECT : 0;
    for (uint32_t i = 0; i < ast->merge_clauses.count; i++)
        needed |= of_action[ast->merge_clauses.items[i].action];
    switch (ast->kind) {
    case AST_STATEMENT_MERGE: return needed;
    case AST_STATEMENT_UPDATE: return needed | PRIVILEGE_UPDATE;
    case AST_STATEMENT_DELETE: return needed | PRIVILEGE_DELETE;
    default: return needed | PRIVILEGE_INSERT;
    }
}
