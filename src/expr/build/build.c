// Builds logic and conditionals.
#include "expr/build/build.h"

#include "expr/build/overload.h"

const Expr *build_node(const ExprBuilder *builder, Expr node, const Expr *const *args,
                       uint32_t count) {
    node.position = builder->position;
    if (!node.session) node.session = builder->session;
    node.args = args;
    node.arg_count = count;
    return expr_new(node, builder->arena, builder->err);
}

const Expr *build_bound_call(const ExprBuilder *builder, const struct Function *function, Type type,
                             const Expr *const *args, uint32_t count) {
    Expr node = {.kind = EXPR_CALL, .type = type, .function = function};
    return build_node(builder, node, args, count);
}

static const Expr **copy_args(const ExprBuilder *builder, const Expr *const *args, uint32_t count) {
    return arena_copy(builder->arena, args, count * sizeof(Expr *), builder->err);
}

const Expr *build_column(const ExprBuilder *builder, ColumnId column, Type type) {
    return build_node(builder, (Expr){.kind = EXPR_COLUMN, .type = type, .column = column}, NULL,
                      0);
}

bool build_common_type_at(const ExprBuilder *builder, const Expr **args, const bool *picks,
                          uint32_t count, const char *construct, Type *out) {
    const Expr **picked = copy_args(builder, args, count);
    TRY(picked);
    uint32_t picked_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (picks[i]) picked[picked_count++] = args[i];
    if (picked_count == 0) return true;
    TRY(build_common_type(builder, picked, picked_count, construct));
    *out = picked[0]->type;
    for (uint32_t i = 0; i < count; i++)
        if (picks[i]) args[i] = *picked++;
    return true;
}

static bool flatten_terms(const ExprBuilder *builder, ExprKind kind, const Expr *const *args,
                          uint32_t count, ExprList *terms) {
    for (uint32_t i = 0; i < count; i++) {
        const Expr *term = build_condition(builder, args[i], kind == EXPR_AND ? "AND" : "OR");
        TRY(term);
        if (term->kind == kind)
            TRY(flatten_terms(builder, kind, term->args, term->arg_count, terms));
        else
            TRY(ARRAY_PUSH(builder->arena, terms, term, builder->err));
    }
    return true;
}

const Expr *build_junction(const ExprBuilder *builder, ExprKind kind, const Expr *const *args,
                           uint32_t count) {
    ExprList terms = {0};
    if (!flatten_terms(builder, kind, args, count, &terms)) return NULL;
    if (terms.count == 0) return build_constant(builder, value_bool(kind == EXPR_AND));
    if (terms.count == 1) return terms.items[0];
    return build_node(builder, (Expr){.kind = kind, .type = type_of(TYPE_BOOL)}, terms.items,
                      terms.count);
}

const Expr *build_not(const ExprBuilder *builder, const Expr *arg) {
    arg = build_condition(builder, arg, "NOT");
    if (!arg) return NULL;
    return build_node(builder, (Expr){.kind = EXPR_NOT, .type = arg->type}, &arg, 1);
}

const Expr *build_is_null(const ExprBuilder *builder, const Expr *arg) {
    return build_node(builder, (Expr){.kind = EXPR_IS_NULL, .type = type_of(TYPE_BOOL)}, &arg, 1);
}

const Expr *build_is_not_null(const ExprBuilder *builder, const Expr *arg) {
    const Expr *is_null = build_is_null(builder, arg);
    return is_null ? build_not(builder, is_null) : NULL;
}

// Casts the results of a CASE that are another kind of text.
static bool lead_with_text(const ExprBuilder *builder, TypeId id, const Expr **args,
                           uint32_t count) {
    for (uint32_t i = 1; i < count; i += 2)
        if (type_is_text(args[i]->type) && args[i]->type.id != id)
            TRY(args[i] = build_cast(builder, args[i], type_of(id), CAST_IMPLICIT));
    return true;
}

// CASE and COALESCE: every argument that is not a WHEN is a possible result.
static const Expr *build_choice(const ExprBuilder *builder, ExprKind kind, const Expr *const *args,
                                uint32_t count) {
    const Expr **bound = copy_args(builder, args, count);
    bool *is_result = arena_array(builder->arena, count, sizeof *is_result, builder->err);
    if (!bound || !is_result) return NULL;
    for (uint32_t i = 0; i < count; i++) {
        is_result[i] = kind == EXPR_COALESCE || i % 2 == 1 || i + 1 == count;
        if (!is_result[i]) bound[i] = build_condition(builder, args[i], "CASE/WHEN");
        if (!bound[i]) return NULL;
    }
    Expr node = {.kind = kind};
    const char *construct = kind == EXPR_CASE ? "CASE" : "COALESCE";
    // Of the kinds of text the first one wins, and to PostgreSQL the ELSE comes first.
    Type last = bound[count - 1]->type;
    if (kind == EXPR_CASE && type_is_text(last) && !lead_with_text(builder, last.id, bound, count))
        return NULL;
    if (!build_common_type_at(builder, bound, is_result, count, construct, &node.type)) return NULL;
    return count == 1 ? bound[0] : build_node(builder, node, bound, count);
}

const Expr *build_case(const ExprBuilder *builder, const Expr *const *args, uint32_t count) {
    assert(count % 2 == 1);
    return build_choice(builder, EXPR_CASE, args, count);
}

const Expr *build_null_unless(const ExprBuilder *builder, const Expr *condition,
                              const Expr *value) {
    const Expr *args[] = {condition, value, build_null(builder, value->type)};
    if (!args[2]) return NULL;
    return build_node(builder, (Expr){.kind = EXPR_CASE, .type = value->type}, args,
                      COUNT_OF(args));
}

const Expr *build_coalesce(const ExprBuilder *builder, const Expr *const *args, uint32_t count) {
    if (count > 0) return build_choice(builder, EXPR_COALESCE, args, count);
    overload_error(builder, "coalesce", args, count, false);
    return NULL;
}
