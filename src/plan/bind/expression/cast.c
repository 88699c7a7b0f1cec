// Binds casts and typed literals.
#include "base/transient.h"
#include "expr/cast/functions.h"
#include "expr/functions/nested/build.h"
#include "plan/bind/expression/interval_literal.h"
#include "plan/bind/expression/type_name.h"
#include "vector/text/nested_text.h"

// In PostgreSQL an array type does not say how many dimensions a value has, so the value decides.
static bool take_dimensions(const ExprBuilder *builder, const Expr *arg, Type *type) {
    uint32_t depth = type_list_depth(arg->type);
    if (arg->kind == EXPR_CONSTANT && !arg->value.is_null &&
        (arg->type.id == TYPE_UNKNOWN || type_is_text(arg->type))) {
        const char *text = string_text(&arg->value.as.string);
        TextCursor cursor = cursor_trim((TextCursor){text, text + arg->value.as.string.length});
        if (!cursor_is_word(cursor, "{}")) depth = array_text_dimensions(cursor);
    }
    bool is_open = arg->type.id == TYPE_LIST && type_leaf(arg->type).id == TYPE_UNKNOWN;
    if (type->system) return true;
    if (type->id != TYPE_LIST || depth == 0 || (is_open && depth < type_list_depth(*type)))
        return true;
    return type_lists(type_leaf(*type), depth, builder->arena, type, builder->err);
}

static bool convert(const Binder *binder, const AstExpr *cast, Type type, const Expr **value) {
    // A literal that does not parse is to blame itself; otherwise the cast is.
    bool is_literal = (*value)->type.id == TYPE_UNKNOWN;
    ExprBuilder builder = builder_at(binder, is_literal ? (*value)->position : cast->position);
    TRY(take_dimensions(&builder, *value, &type) && build_closed_type(&builder, *value, &type));
    *value = cast->try_cast ? build_try_cast(&builder, *value, type)
                            : build_cast(&builder, *value, type, CAST_EXPLICIT);
    return *value != NULL;
}

static bool bind_converted(const Clause *clause, const AstExpr *cast, const AstExpr *ast, Type type,
                           const Expr **out) {
    const Binder *binder = clause->binder;
    TRY(bind_expr(clause, ast, out));
    const Expr *value = *out;
    if (convert(binder, cast, type, out)) return true;
    // As text, a bad literal fails only when it is reached, where TRY can catch that.
    TRY(clause->is_within_try && value->type.id == TYPE_UNKNOWN &&
        error_is_about_data(binder->err));
    *out = value;
    return default_to_text(binder, out) && convert(binder, cast, type, out);
}

// The items of ARRAY[...] are cast one by one, so they need no common type of their own.
static bool bind_as(const Clause *clause, const AstExpr *cast, const AstExpr *ast, Type type,
                    const Expr **out) {
    const Binder *binder = clause->binder;
    if (ast->kind != AST_ARRAY || type.id != TYPE_LIST || ast->args.count == 0)
        return bind_converted(clause, cast, ast, type, out);
    ExprList items = {0};
    for (uint32_t i = 0; i < ast->args.count; i++) {
        const AstExpr *item = ast->args.items[i];
        const Expr *bound = NULL;
        if (item->kind == AST_ARRAY) {
            TRY(bind_as(clause, cast, item, type_list_depth(type) > 1 ? type_element(type) : type,
                        &bound));
        } else {
            TRY(bind_expr(clause, item, &bound));
            bool is_list = bound->type.id == TYPE_LIST;
            if (item->kind != AST_NULL)
                TRY(convert(binder, cast, is_list ? type : type_leaf(type), &bound));
        }
        TRY(PLAN_PUSH(binder->planner, &items, bound));
    }
    ExprBuilder builder = builder_at(binder, ast->position);
    TRY(*out = build_list(&builder, items.items, items.count));
    return convert(binder, cast, type, out);
}

// The fields also say what a number without a unit counts.
static bool bind_interval_literal(const Binder *binder, const AstExpr *ast, const Expr **out) {
    const AstExpr *literal = ast->args.items[0];
    ExprBuilder builder = builder_at(binder, literal->position);
    Value value = {.type = type_of(TYPE_INTERVAL)};
    if (!interval_literal_parse(literal->text, ast->type, session_style(builder.session),
                                builder.arena, &value.as.interval, builder.err)) {
        builder.err->position = literal->position;
        TRY(ast->try_cast && !error_is_transient(builder.err));
        value = value_null(value.type);
    }
    *out = build_constant(&builder, value);
    return *out != NULL;
}

static bool cut_interval(const ExprBuilder *builder, AstIntervalField field, const Expr **value) {
    static const char *const units[] = {[AST_FIELD_YEAR] = "year",
                                        [AST_FIELD_MONTH] = "month",
                                        [AST_FIELD_DAY] = "day",
                                        [AST_FIELD_HOUR] = "hour",
                                        [AST_FIELD_MINUTE] = "minute"};
    if (field == AST_FIELD_NONE || field == AST_FIELD_SECOND) return true;
    const Expr *args[] = {build_text(builder, units[field]), *value};
    return args[0] && (*value = build_call(builder, "date_trunc", args, 2));
}

bool bind_cast(const Clause *clause, const AstExpr *ast, const Expr **out) {
    const Binder *binder = clause->binder;
    ExprBuilder builder = builder_at(binder, ast->position);
    Type type;
    TRY(bind_type(binder, ast->type, &type));
    if (ast->type->last_field != AST_FIELD_NONE && ast->args.items[0]->kind == AST_STRING) {
        TRY(bind_interval_literal(binder, ast, out));
    } else {
        TRY(bind_as(clause, ast, ast->args.items[0], type, out));
        TRY(cut_interval(&builder, ast->type->last_field, out));
    }
    if (type_has_seconds(type) && ast->type->modifier_count > 0)
        *out = build_rounded_seconds(&builder, *out, ast->type->modifiers[0]);
    return *out != NULL;
}
