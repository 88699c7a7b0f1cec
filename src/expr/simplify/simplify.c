// Simplifies from the leaves up. Every function here that returns an expression returns NULL on
// failure, and takes arguments that are simplified already.
#include "expr/simplify/simplify.h"

#include "base/transient.h"
#include "expr/evaluator/evaluator.h"
#include "expr/function.h"
#include "expr/parameters.h"
#include "expr/simplify/compare.h"

static bool evaluate_constant(const Expr *expr, Arena *scratch, Arena *arena, Value *out,
                              Error *err) {
    Evaluator *evaluator;
    Vector vector;
    TRY(evaluator_new(&expr, 1, (ColumnList){0}, scratch, &evaluator, err));
    TRY(evaluator_run(evaluator, &(Batch){.row_count = 1}, scratch, &vector, err));
    *out = vector_get(&vector, 0);
    if (out->is_null || type_storage(out->type) != STORAGE_STRING) return true;
    return string_keep(&out->as.string, arena, err);
}

bool expr_evaluate_constant(const Expr *expr, Arena *arena, Value *out, Error *err) {
    if (expr->kind == EXPR_CONSTANT) {
        *out = expr->value;
        return true;
    }
    if (expr_has_placeholder(expr)) {
        *out = value_null(expr->type);
        return true;
    }
    Arena scratch;
    arena_init(&scratch, arena->account);
    bool ok = evaluate_constant(expr, &scratch, arena, out, err);
    arena_release(&scratch);
    return ok;
}

static bool is_foldable(const Expr *expr) {
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (expr->args[i]->kind != EXPR_CONSTANT || expr->args[i]->placeholder) return false;
    return !expr_node_is_volatile(expr);
}

static NO_INLINE const Expr *fold(const ExprBuilder *builder, const Expr *expr) {
    Value value;
    Error err;
    if (expr_evaluate_constant(expr, builder->arena, &value, &err))
        return build_constant(builder, value);
    if (!error_is_transient(&err)) return expr;
    *builder->err = err;
    return NULL;
}

static bool has_strict_null(const Expr *expr) {
    if (expr->kind == EXPR_IN) return expr_is_null_constant(expr->args[0]);
    bool is_strict = (expr->kind == EXPR_COMPARE && !compare_op_handles_nulls(expr->op)) ||
                     (expr->kind == EXPR_CALL && !(expr->function->flags & FUNCTION_HANDLES_NULLS));
    for (uint32_t i = 0; is_strict && i < expr->arg_count; i++)
        if (expr_is_null_constant(expr->args[i])) return true;
    return false;
}

static bool is_boolean_constant(const Expr *expr, bool value) {
    return expr->kind == EXPR_CONSTANT && expr->type.id == TYPE_BOOL && !expr->value.is_null &&
           expr->value.as.boolean == value;
}

// Whether `term` tests a value that can be computed just once against constants.
static bool is_membership(const Expr *term) {
    bool is_equality = term->kind == EXPR_COMPARE && term->op == COMPARE_EQUAL &&
                       term->args[1]->kind == EXPR_CONSTANT;
    return (is_equality || term->kind == EXPR_IN) && !expr_is_volatile(term->args[0]);
}

// The end of the neighbouring terms from `first` on that test the same value against constants.
static uint32_t membership_end(ExprList terms, uint32_t first) {
    uint32_t end = first + 1;
    while (end < terms.count && is_membership(terms.items[first]) &&
           is_membership(terms.items[end]) &&
           expr_equal(terms.items[first]->args[0], terms.items[end]->args[0]))
        end++;
    return end;
}

// x = 1 OR x = 2 is x IN (1, 2).
static bool merge_memberships(const ExprBuilder *builder, ExprList *terms) {
    uint32_t kept = 0;
    for (uint32_t first = 0, end = 0; first < terms->count; first = end) {
        const Expr *term = terms->items[first];
        end = membership_end(*terms, first);
        if (end - first > 1) {
            ExprList args = {0};
            for (uint32_t i = first; i < end; i++)
                for (uint32_t arg = i == first ? 0 : 1; arg < terms->items[i]->arg_count; arg++)
                    TRY(ARRAY_PUSH(builder->arena, &args, terms->items[i]->args[arg],
                                   builder->err));
            Expr node = {.kind = EXPR_IN, .type = term->type};
            TRY(term = build_node(builder, node, args.items, args.count));
        }
        terms->items[kept++] = term;
    }
    terms->count = kept;
    return true;
}

static const Expr *simplify_junction(const ExprBuilder *builder, ExprKind kind,
                                     const Expr *const *args, uint32_t count) {
    ExprList terms = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (is_boolean_constant(args[i], kind == EXPR_OR)) return args[i];
        if (is_boolean_constant(args[i], kind == EXPR_AND)) continue;
        if (!ARRAY_PUSH(builder->arena, &terms, args[i], builder->err)) return NULL;
    }
    if (kind == EXPR_OR && !merge_memberships(builder, &terms)) return NULL;
    return build_junction(builder, kind, terms.items, terms.count);
}

static const Expr *negate(const ExprBuilder *builder, const Expr *expr);

// De Morgan's laws hold for NULL too, and each term still guards the next on the same rows.
static const Expr *negate_junction(const ExprBuilder *builder, const Expr *expr) {
    const Expr **terms = arena_array(builder->arena, expr->arg_count, sizeof(Expr *), builder->err);
    if (!terms) return NULL;
    for (uint32_t i = 0; i < expr->arg_count; i++) {
        terms[i] = negate(builder, expr->args[i]);
        if (!terms[i]) return NULL;
    }
    ExprKind opposite = expr->kind == EXPR_AND ? EXPR_OR : EXPR_AND;
    return simplify_junction(builder, opposite, terms, expr->arg_count);
}

static const Expr *negate(const ExprBuilder *builder, const Expr *expr) {
    Expr node = *expr;
    switch (expr->kind) {
    case EXPR_CONSTANT:
        if (expr->value.is_null) return expr;
        return build_constant(builder, value_bool(!expr->value.as.boolean));
    case EXPR_NOT: return expr->args[0];
    case EXPR_COMPARE:
        node.op = compare_op_negate(expr->op);
        return expr_new(node, builder->arena, builder->err);
    case EXPR_AND:
    case EXPR_OR: return negate_junction(builder, expr);
    default: return build_not(builder, expr);
    }
}

static const Expr *simplify_case(const ExprBuilder *builder, const Expr *expr, const Expr **args) {
    const Expr *otherwise = args[expr->arg_count - 1];
    uint32_t kept = 0;
    for (uint32_t i = 0; i + 1 < expr->arg_count; i += 2) {
        if (is_boolean_constant(args[i], true)) {
            otherwise = args[i + 1];
            break;
        }
        if (args[i]->kind == EXPR_CONSTANT) continue;
        args[kept++] = args[i];
        args[kept++] = args[i + 1];
    }
    args[kept++] = otherwise;
    return kept == 1 ? otherwise : build_node(builder, *expr, args, kept);
}

static const Expr *simplify_coalesce(const ExprBuilder *builder, const Expr *expr,
                                     const Expr **args) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < expr->arg_count; i++) {
        if (expr_is_null_constant(args[i])) continue;
        args[kept++] = args[i];
        if (args[i]->kind == EXPR_CONSTANT) break;
    }
    return kept <= 1 ? args[0] : build_node(builder, *expr, args, kept);
}

static const Expr *simplify_comparison(const ExprBuilder *builder, const Expr *expr) {
    expr = simplify_compare(builder, expr);
    if (!expr || expr->kind != EXPR_COMPARE) return expr;
    const Expr *right = expr->args[1];
    bool is_equality = expr->op == COMPARE_EQUAL;
    if (!is_equality && expr->op != COMPARE_NOT_EQUAL) return expr;
    if (is_boolean_constant(right, is_equality)) return expr->args[0];
    return is_boolean_constant(right, !is_equality) ? negate(builder, expr->args[0]) : expr;
}

// `args` is a scratch copy of the node's simplified arguments.
static NO_INLINE const Expr *simplify_node(const ExprBuilder *builder, const Expr *expr,
                                           const Expr **args) {
    switch (expr->kind) {
    case EXPR_NOT: return negate(builder, args[0]);
    case EXPR_CASE: return simplify_case(builder, expr, args);
    case EXPR_COALESCE: return simplify_coalesce(builder, expr, args);
    case EXPR_AND:
    case EXPR_OR:
        expr = simplify_junction(builder, expr->kind, args, expr->arg_count);
        return expr && expr->arg_count > 0 && is_foldable(expr) ? fold(builder, expr) : expr;
    default: break;
    }
    if (memcmp(args, expr->args, expr->arg_count * sizeof(Expr *)) != 0)
        expr = build_node(builder, *expr, args, expr->arg_count);
    if (!expr) return NULL;
    if (has_strict_null(expr)) return build_null(builder, expr->type);
    if (is_foldable(expr)) return fold(builder, expr);
    if (expr->kind == EXPR_COMPARE) return simplify_comparison(builder, expr);
    return expr->kind == EXPR_IN ? simplify_in(builder, expr) : expr;
}

bool expr_simplify(const Expr *expr, Arena *arena, const Expr **out, Error *err) {
    ExprBuilder builder = {
        .arena = arena, .position = expr->position, .session = expr->session, .err = err};
    if (expr->arg_count == 0) {
        *out = expr->kind == EXPR_CALL && is_foldable(expr) ? fold(&builder, expr) : expr;
        return *out != NULL;
    }
    const Expr **args = arena_array(arena, expr->arg_count, sizeof(Expr *), err);
    TRY(args);
    for (uint32_t i = 0; i < expr->arg_count; i++)
        TRY(expr_simplify(expr->args[i], arena, &args[i], err));
    *out = simplify_node(&builder, expr, args);
    return *out != NULL;
}
