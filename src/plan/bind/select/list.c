// Binds a select list, names its columns, and resolves references to them by position or name.
#include <stdlib.h>

#include "plan/bind/select/columns.h"

typedef struct DerivedName {
    const char *text;
    bool is_firm; // A cast or a CASE around the expression keeps the name.
} DerivedName;

static const char *cast_name(const AstType *type) {
    while (strcmp(type->name, "[]") == 0)
        type = type->members.items[0];
    return type->name;
}

// The name that the kind of expression gives it, or NULL.
static const char *own_name(const Binder *binder, const AstExpr *ast) {
    switch (ast->kind) {
    case AST_CALL: return ast->call->name.text;
    case AST_STAR:
    case AST_FIELD: return ast->names.items[ast->names.count - 1].text;
    case AST_SUBQUERY: return binder->last_subquery_name;
    case AST_EXISTS: return "exists";
    case AST_ARRAY:
    case AST_ARRAY_QUERY: return "array";
    case AST_ROW:
    case AST_STRUCT: return "row";
    case AST_MAP: return "map";
    case AST_GROUPING: return "grouping";
    default: return NULL;
    }
}

// `ast` has been bound, so its names resolve.
static bool derive_name(const Clause *clause, const AstExpr *ast, DerivedName *out) {
    NamedColumn column;
    switch (ast->kind) {
    case AST_COLUMN:
        TRY(resolve_reference(clause, ast, &column));
        *out = (DerivedName){.text = column.name, .is_firm = true};
        return true;
    case AST_SUBSCRIPT:
    case AST_SLICE:
    case AST_COLLATE: return derive_name(clause, ast->args.items[0], out);
    case AST_CAST:
    case AST_CASE:
        TRY(derive_name(clause, ast->args.items[ast->args.count - 1], out));
        if (!out->is_firm) out->text = ast->kind == AST_CAST ? cast_name(ast->type) : "case";
        return true;
    default: break;
    }
    const char *name = own_name(clause->binder, ast);
    *out = (DerivedName){.text = name ? name : UNNAMED_COLUMN, .is_firm = name != NULL};
    return true;
}

// A parameter's type is decided only once the whole query is bound: see settle_literals.
static bool hold_as_text(const Binder *binder, const Expr **expr) {
    if (!(*expr)->placeholder || (*expr)->type.id != TYPE_UNKNOWN)
        return default_to_text(binder, expr);
    ExprBuilder builder = builder_at(binder, (*expr)->position);
    *expr = build_placeholder_as(&builder, *expr, type_of(TYPE_TEXT));
    return *expr != NULL;
}

bool settle_literals(const Binder *binder, const NamedColumns *list) {
    ExprBuilder builder = builder_at(binder, 0);
    for (uint32_t i = 0; i < list->columns.count; i++) {
        const Expr *literal = list->columns.items[i].literal;
        if (literal) TRY(placeholder_expect(&builder, literal, type_of(TYPE_TEXT)));
    }
    return true;
}

static bool add_value(const Clause *clause, const AstSelectItem *item, const Expr *expr,
                      NamedColumns *out) {
    const AstExpr *ast = item->expr;
    const ColumnsLoop *loop = clause->scope->columns_loop;
    const Expr *literal = expr->type.id == TYPE_UNKNOWN ? expr : NULL;
    TRY(hold_as_text(clause->binder, &expr) && check_set_calls(clause->binder, ast, expr));
    DerivedName name = {.text = item->alias.text};
    if (loop->columns.columns.count > 0)
        TRY(columns_loop_name(clause->binder, loop, &item->alias, &name.text));
    if (!name.text) TRY(derive_name(clause, ast, &name));
    NamedColumn column = {
        .name = name.text, .expr = expr, .literal = literal, .is_alias = item->alias.text != NULL};
    if (ast->kind == AST_COLUMN) {
        NamedColumn read;
        TRY(resolve_reference(clause, ast, &read));
        column.source = read.source;
    }
    return select_list_add(clause->binder, column, ast_start(ast), out);
}

static bool bind_item_once(const Clause *clause, const AstSelectItem *item, NamedColumns *out) {
    const AstExpr *ast = item->expr;
    if (ast->kind == AST_STAR || ast->kind == AST_ALL_FIELDS) return expand_star(clause, ast, out);
    const Expr *expr = NULL;
    Spread spread = SPREAD_NONE;
    TRY(is_unnest_item(ast) ? bind_unnest_item(clause, ast, &expr, &spread)
                            : bind_expr(clause, ast, &expr));
    if (spread == SPREAD_NONE) return add_value(clause, item, expr, out);
    return spread_fields(clause, expr, spread, ast->position, out);
}

static bool bind_item(const Clause *clause, const AstSelectItem *item, NamedColumns *out) {
    ColumnsLoop loop = {0};
    Scope scope = *clause->scope;
    scope.columns_loop = &loop;
    Clause inner = *clause;
    inner.scope = &scope;
    do {
        TRY(bind_item_once(&inner, item, out));
    } while (columns_loop_next(&loop));
    return true;
}

bool bind_select_list(const Clause *clause, const AstSelectList *items, NamedColumns *out) {
    for (uint32_t i = 0; i < items->count; i++)
        TRY(bind_item(clause, &items->items[i], out));
    if (out->columns.count > 0 || items->count == 0 || !items->items[0].expr->star_options)
        return true;
    return FAIL_AT(clause->binder->err, items->items[0].expr->position, SQLSTATE_SYNTAX_ERROR,
                   "EXCLUDE leaves no columns in the select list");
}

static bool is_literal(const AstExpr *ast) {
    return ast->kind == AST_NULL || ast->kind == AST_BOOLEAN || ast->kind == AST_INTEGER ||
           ast->kind == AST_DECIMAL || ast->kind == AST_STRING;
}

static bool find_by_position(const AstExpr *item, const NamedColumns *list, const char *construct,
                             const NamedColumn **out, Error *err) {
    long long number = item->kind == AST_INTEGER ? strtoll(item->text, NULL, 10) : INT64_MAX;
    if (number < -INT32_MAX || number > INT32_MAX)
        return FAIL_AT(err, item->position, SQLSTATE_SYNTAX_ERROR, "non-integer constant in %s",
                       construct);
    if (number < 1 || number > list->columns.count)
        return FAIL_AT(err, item->position, SQLSTATE_INVALID_COLUMN_REFERENCE,
                       "%s position %lld is not in select list", construct, number);
    *out = &list->columns.items[number - 1];
    return true;
}

// Leaves `*out` alone if the name means a column of the input, or nothing.
static bool find_by_name(const Clause *clause, const AstName *name, const NamedColumns *list,
                         bool input_wins, const NamedColumn **out) {
    ColumnMatch output = select_list_match(list, name);
    NameMatch input = scope_match(clause->scope, name).quality;
    if (!output.column || input < output.quality || (input == output.quality && input_wins))
        return true;
    if (output.ambiguous)
        return FAIL_AT(clause->binder->err, name->position, SQLSTATE_AMBIGUOUS_COLUMN,
                       "%s \"%s\" is ambiguous", clause->name, name->text);
    *out = output.column;
    return true;
}

// Gives NULL unless the item is a position or a name in the select list.
static bool find_item(const Clause *clause, const AstExpr *item, NamedColumns *list,
                      bool input_wins, NamedColumn **out) {
    const NamedColumn *column = NULL;
    if (is_literal(item))
        TRY(find_by_position(item, list, clause->name, &column, clause->binder->err));
    else if (item->kind == AST_COLUMN && item->names.count == 1)
        TRY(find_by_name(clause, &item->names.items[0], list, input_wins, &column));
    *out = column ? list->columns.items + (column - list->columns.items) : NULL;
    return true;
}

static bool bind_found(const Clause *clause, const AstExpr *item, NamedColumn *column,
                       const Expr **out) {
    if (column) return reuse_list_column(clause, column, item->position, out);
    return bind_value(clause, item, out) && check_set_calls(clause->binder, item, *out);
}

bool bind_group_item(const Clause *clause, const AstExpr *item, NamedColumns *list, bool in_sets,
                     const Expr **out) {
    NamedColumn *column = NULL;
    TRY(find_item(clause, item, list, true, &column));
    // A grouping set can make this constant NULL, and must leave equal ones alone.
    if (in_sets && column && column->expr && column->expr->kind == EXPR_CONSTANT) {
        if (column->literal) TRY(default_to_text(clause->binder, &column->literal));
        TRY(defer_once(clause->binder->planner, column->name, &column->expr));
        column->literal = NULL;
    }
    return bind_found(clause, item, column, out);
}

bool bind_order_item(const Clause *clause, const AstExpr *item, NamedColumns *list,
                     const Expr **out) {
    NamedColumn *column = NULL;
    return find_item(clause, item, list, false, &column) && bind_found(clause, item, column, out);
}
