// Making, comparing and walking expressions.
#include "expr/expr.h"

#include "expr/function.h"

const Expr *expr_new(Expr node, Arena *arena, Error *err) {
    uint64_t descendants = 0;
    node.height = 0;
    for (uint32_t i = 0; i < node.arg_count; i++) {
        node.height = MAX(node.height, node.args[i]->height + 1);
        descendants += node.args[i]->descendants + 1;
    }
    if (node.height > EXPR_MAX_HEIGHT || descendants > EXPR_MAX_DESCENDANTS) {
        error_set(err, node.position, SQLSTATE_STATEMENT_TOO_COMPLEX, "expression is too %s",
                  node.height > EXPR_MAX_HEIGHT ? "deeply nested" : "large");
        return NULL;
    }
    node.descendants = (uint32_t)descendants;
    if (node.arg_count > 0) {
        node.args = arena_copy(arena, node.args, node.arg_count * sizeof(Expr *), err);
        if (!node.args) return NULL;
    }
    return arena_copy(arena, &node, sizeof node, err);
}

static bool same_function(const Function *a, const Function *b) {
    return a == b ||
           (a->body && b->body && a->variant == b->variant && expr_equal(a->body, b->body));
}

bool expr_node_equal(const Expr *a, const Expr *b) {
    if (a->kind != b->kind || a->arg_count != b->arg_count || !type_equal(a->type, b->type))
        return false;
    switch (a->kind) {
    case EXPR_COLUMN: return a->column == b->column;
    case EXPR_CONSTANT:
        return a->placeholder == b->placeholder && value_identical(&a->value, &b->value);
    case EXPR_CALL: return same_function(a->function, b->function);
    case EXPR_COMPARE: return a->op == b->op;
    default: return true;
    }
}

bool expr_equal(const Expr *a, const Expr *b) {
    if (a == b) return true;
    if (!expr_node_equal(a, b)) return false;
    for (uint32_t i = 0; i < a->arg_count; i++)
        if (!expr_equal(a->args[i], b->args[i])) return false;
    return true;
}

bool expr_lists_equal(ExprList a, ExprList b) {
    if (a.count != b.count) return false;
    for (uint32_t i = 0; i < a.count; i++)
        if (!expr_equal(a.items[i], b.items[i])) return false;
    return true;
}

static uint64_t hash_constant(const Value *value) {
    if (value->is_null) return 0;
    if (type_storage(value->type) == STORAGE_STRING)
        return string_hash(&value->as.string, hash_process_seed);
    return hash_bytes(&value->as, type_width(value->type), hash_process_seed);
}

uint64_t expr_node_hash(const Expr *expr) {
    uint64_t detail = 0;
    switch (expr->kind) {
    case EXPR_COLUMN: detail = expr->column; break;
    case EXPR_CONSTANT: detail = hash_constant(&expr->value); break;
    case EXPR_CALL:
        detail = hash_bytes(expr->function->name, strlen(expr->function->name), 0);
        break;
    case EXPR_COMPARE: detail = expr->op; break;
    default: break;
    }
    return hash_word(hash_word(detail) + (uint64_t)expr->kind * TYPE_COUNT + expr->type.id);
}

uint64_t expr_hash(const Expr *expr) {
    uint64_t hash = expr_node_hash(expr);
    for (uint32_t i = 0; i < expr->arg_count; i++)
        hash = hash_word(hash) + expr_hash(expr->args[i]);
    return hash_word(hash);
}

bool expr_node_can_fail(const Expr *expr) {
    if (expr->kind == EXPR_CAST)
        return cast_can_fail(expr->args[0]->type, expr->type) ||
               cast_moves_clock(expr->args[0]->type, expr->type, session_zone(expr->session));
    if (expr->kind != EXPR_CALL) return false;
    if (expr->function->can_fail) return expr->function->can_fail(expr);
    return expr->function->flags & FUNCTION_CAN_FAIL;
}

bool expr_node_is_volatile(const Expr *expr) {
    return expr->kind == EXPR_CALL && (expr->function->flags & FUNCTION_VOLATILE);
}

bool expr_any_node(const Expr *expr, bool (*test)(const Expr *node)) {
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (expr_any_node(expr->args[i], test)) return true;
    return test(expr);
}

bool expr_can_fail(const Expr *expr) {
    return expr_any_node(expr, expr_node_can_fail);
}

bool expr_is_volatile(const Expr *expr) {
    return expr_any_node(expr, expr_node_is_volatile);
}

void expr_mark_columns(const Expr *expr, bool *marks) {
    if (expr->kind == EXPR_COLUMN) marks[expr->column] = true;
    for (uint32_t i = 0; i < expr->arg_count; i++)
        expr_mark_columns(expr->args[i], marks);
}

bool expr_collect_columns(const Expr *expr, Arena *arena, ColumnList *columns, Error *err) {
    for (uint32_t i = 0; i < expr->arg_count; i++)
        TRY(expr_collect_columns(expr->args[i], arena, columns, err));
    if (expr->kind != EXPR_COLUMN || column_list_has(*columns, expr->column)) return true;
    return ARRAY_PUSH(arena, columns, expr->column, err);
}

bool expr_rewrite(const Expr *expr, ExprRewriter *rewriter, void *context, Arena *arena,
                  const Expr **out, Error *err) {
    const Expr *replacement = NULL;
    TRY(rewriter(context, expr, &replacement, err));
    const Expr **args = NULL;
    for (uint32_t i = 0; !replacement && i < expr->arg_count; i++) {
        const Expr *arg;
        TRY(expr_rewrite(expr->args[i], rewriter, context, arena, &arg, err));
        if (arg == expr->args[i]) continue;
        if (!args) TRY(args = arena_copy(arena, expr->args, expr->arg_count * sizeof(Expr *), err));
        args[i] = arg;
    }
    if (args) {
        Expr node = *expr;
        node.args = args;
        TRY(replacement = expr_new(node, arena, err));
    }
    *out = replacement ? replacement : expr;
    return true;
}
