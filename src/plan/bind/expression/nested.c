#include "plan/bind/expression/nested.h"

#include "expr/functions/nested/build.h"
#include "plan/bind/select/columns.h"

static bool is_untyped_null(const Expr *expr) {
    return expr->type.id == TYPE_UNKNOWN && expr_is_null_constant(expr);
}

// An element or field that is only ever a bare NULL keeps its type open, so [NULL] meets [1]. It is
// held just as the text that it would otherwise be.
static const Expr *leave_nulls_open(const ExprBuilder *builder, ExprList parts, const Expr *built) {
    if (!built || parts.count == 0) return built;
    Expr node = *built;
    Field *children = arena_copy(builder->arena, node.type.children,
                                 node.type.child_count * sizeof *children, builder->err);
    if (!children) return NULL;
    bool are_all_null = true;
    for (uint32_t i = 0; i < parts.count; i++) {
        are_all_null &= is_untyped_null(parts.items[i]);
        if (node.type.id == TYPE_STRUCT && is_untyped_null(parts.items[i]))
            children[i].type = type_of(TYPE_UNKNOWN);
    }
    if (are_all_null) children[0].type = type_of(TYPE_UNKNOWN);
    node.type.children = children;
    return expr_new(node, builder->arena, builder->err);
}

static const Expr *build_named_struct(const ExprBuilder *builder, AstNameList names,
                                      ExprList fields) {
    const char **texts = arena_array(builder->arena, names.count, sizeof *texts, builder->err);
    if (!texts) return NULL;
    for (uint32_t i = 0; i < names.count; i++) {
        texts[i] = names.items[i].spelling;
        for (uint32_t earlier = 0; earlier < i; earlier++) {
            if (strcmp(texts[earlier], texts[i]) != 0) continue;
            error_set(builder->err, names.items[i].position, SQLSTATE_DUPLICATE_COLUMN,
                      "field \"%s\" specified more than once", texts[i]);
            return NULL;
        }
    }
    return build_struct(builder, texts, fields.items, fields.count);
}

static const Expr *build_map_of_pairs(const ExprBuilder *builder, ExprList parts) {
    const Expr **sorted = arena_array(builder->arena, parts.count, sizeof(Expr *), builder->err);
    if (!sorted) return NULL;
    uint32_t count = parts.count / 2;
    for (uint32_t i = 0; i < parts.count; i++)
        sorted[i % 2 * count + i / 2] = parts.items[i];
    return build_map(builder, sorted, sorted + count, count);
}

bool bind_constructor(const Clause *clause, const AstExpr *ast, const Expr **out) {
    ExprBuilder builder = builder_at(clause->binder, ast->position);
    ExprList parts = {0};
    TRY(ast->kind == AST_ROW     ? bind_fields(clause, ast, &parts)
        : ast->kind == AST_ARRAY ? bind_unpacking(clause, &ast->args, &parts)
                                 : bind_exprs(clause, &ast->args, &parts));
    switch (ast->kind) {
    case AST_MAP: return (*out = build_map_of_pairs(&builder, parts)) != NULL;
    case AST_ARRAY: *out = build_list(&builder, parts.items, parts.count); break;
    case AST_STRUCT: *out = build_named_struct(&builder, ast->names, parts); break;
    default: *out = build_struct(&builder, NULL, parts.items, parts.count); break;
    }
    return (*out = leave_nulls_open(&builder, parts, *out)) != NULL;
}

static bool is_brackets(const AstExpr *ast) {
    return ast->kind == AST_SUBSCRIPT || ast->kind == AST_SLICE;
}

static bool bind_brackets(const Clause *clause, const AstExpr *ast, Subscript *out) {
    out->is_slice = ast->kind == AST_SLICE;
    if (ast->has_low) TRY(bind_expr(clause, ast->args.items[1], &out->lower));
    if (out->is_slice && !ast->has_high) return true;
    return bind_expr(clause, ast->args.items[ast->args.count - 1], &out->upper);
}

bool bind_subscripts(const Clause *clause, const AstExpr *ast, const Expr **out) {
    ExprBuilder builder = builder_at(clause->binder, ast->position);
    uint32_t count = 1;
    const AstExpr *base = ast->args.items[0];
    for (; is_brackets(base) && !base->parenthesised; base = base->args.items[0])
        count++;
    Subscript *subscripts = arena_array(builder.arena, count, sizeof *subscripts, builder.err);
    TRY(subscripts && bind_expr(clause, base, out));
    for (uint32_t i = count; i-- > 0; ast = ast->args.items[0])
        TRY(bind_brackets(clause, ast, &subscripts[i]));
    return (*out = build_subscripts(&builder, *out, subscripts, count)) != NULL;
}

bool bind_field_of(const Binder *binder, const Expr *record, const AstName *field,
                   const Expr **out) {
    ExprBuilder builder = builder_at(binder, field->position);
    const char *name = type_has_keys(record->type) ? field->spelling : field->text;
    return (*out = build_field(&builder, record, name)) != NULL;
}

static const Expr *build_symbol(const ExprBuilder *builder, const void *symbol, const Expr *left,
                                const Expr *right) {
    const Expr *result = NULL;
    return build_operator(builder, symbol, (const Expr *[]){left, right}, 2, &result) ? result
                                                                                      : NULL;
}

bool bind_quantified_elements(const Clause *clause, const AstExpr *ast, const Expr **out) {
    ExprBuilder builder = builder_at(clause->binder, ast->position);
    ExprList args = {0};
    TRY(bind_exprs(clause, &ast->args, &args));
    *out = build_quantified(&builder, args.items[0], build_symbol, ast->text,
                            ast->kind == AST_ALL_ELEMENTS, args.items[1]);
    return *out != NULL;
}
