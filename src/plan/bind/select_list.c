// Binds a select list, names its columns, and resolves references to them by position or name.
#include <stdlib.h>

#include "plan/bind/binder.h"

// The protocol counts a row's columns in 16 signed bits.
enum { MAX_SELECT_COLUMNS = INT16_MAX };

typedef struct DerivedName {
    const char *text;
    bool is_firm; // A cast or a CASE around the expression keeps the name.
} DerivedName;

// `ast` has been bound, so its names resolve.
static bool derive_name(const Clause *clause, const AstExpr *ast, DerivedName *out) {
    const Binder *binder = clause->binder;
    const NamedColumn *column = NULL;
    switch (ast->kind) {
    case AST_COLUMN:
        TRY(scope_find_column(clause->scope, ast, binder->catalog->database, &column, binder->err));
        *out = (DerivedName){.text = column->name, .is_firm = true};
        break;
    case AST_CALL: *out = (DerivedName){.text = ast->call->name.text, .is_firm = true}; break;
    case AST_EXISTS: *out = (DerivedName){.text = "exists", .is_firm = true}; break;
    case AST_SUBQUERY:
        *out = (DerivedName){.text = binder->last_subquery_name, .is_firm = true};
        break;
    case AST_CAST:
    case AST_CASE:
        TRY(derive_name(clause, ast->args.items[ast->args.count - 1], out));
        if (!out->is_firm) out->text = ast->kind == AST_CAST ? ast->type->name : "case";
        break;
    default: *out = (DerivedName){.text = UNNAMED_COLUMN};
    }
    return true;
}

static bool add_column(const Binder *binder, NamedColumn column, int32_t position,
                       NamedColumns *out) {
    if (out->columns.count == MAX_SELECT_COLUMNS)
        return FAIL_AT(binder->err, position, SQLSTATE_TOO_MANY_COLUMNS,
                       "target lists can have at most %d entries", MAX_SELECT_COLUMNS);
    return named_columns_add(binder->planner, out, column);
}

static bool add_relation(const Binder *binder, const Relation *relation, int32_t position,
                         NamedColumns *out) {
    for (uint32_t i = 0; i < relation->columns.columns.count; i++) {
        NamedColumn column = relation->columns.columns.items[i];
        if (column.hidden) continue;
        column.merged_from = NULL;
        if (column.expr) {
            column.expr = column_expr(binder->planner, column.expr->column, position);
            TRY(column.expr);
        }
        TRY(add_column(binder, column, position, out));
    }
    return true;
}

static bool expand_star(const Clause *clause, const AstExpr *star, NamedColumns *out) {
    const Binder *binder = clause->binder;
    const Scope *scope = clause->scope;
    if (star->names.count > 0) {
        const Relation *relation = NULL;
        TRY(scope_find_relation(scope, star->names.items, star->names.count,
                                binder->catalog->database, &relation, binder->err));
        return add_relation(binder, relation, star->position, out);
    }
    if (scope->relations.count == 0)
        return FAIL_AT(binder->err, star->position, SQLSTATE_SYNTAX_ERROR,
                       "SELECT * with no tables specified is not valid");
    for (uint32_t i = 0; i < scope->relations.count; i++)
        if (!scope->relations.items[i].hides_columns)
            TRY(add_relation(binder, &scope->relations.items[i], star->position, out));
    return true;
}

static bool bind_item(const Clause *clause, const AstSelectItem *item, NamedColumns *out) {
    if (item->expr->kind == AST_STAR) return expand_star(clause, item->expr, out);
    const Expr *expr = NULL;
    TRY(bind_value(clause, item->expr, &expr));
    DerivedName name = {.text = item->alias.text};
    if (!name.text) TRY(derive_name(clause, item->expr, &name));
    NamedColumn column = {.name = name.text, .expr = expr};
    return add_column(clause->binder, column, ast_start(item->expr), out);
}

bool bind_select_list(const Clause *clause, const AstSelectList *items, NamedColumns *out) {
    for (uint32_t i = 0; i < items->count; i++)
        TRY(bind_item(clause, &items->items[i], out));
    return true;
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
                         const char *construct, bool input_wins, const NamedColumn **out) {
    ColumnMatch output = select_list_match(list, name);
    NameMatch input = scope_match(clause->scope, name).quality;
    if (!output.column || input < output.quality || (input == output.quality && input_wins))
        return true;
    if (output.ambiguous)
        return FAIL_AT(clause->binder->err, name->position, SQLSTATE_AMBIGUOUS_COLUMN,
                       "%s \"%s\" is ambiguous", construct, name->text);
    *out = output.column;
    return true;
}

static bool bind_reference(const Clause *clause, const AstExpr *item, const NamedColumns *list,
                           const char *construct, bool input_wins, const Expr **out) {
    Error *err = clause->binder->err;
    const NamedColumn *column = NULL;
    if (is_literal(item))
        TRY(find_by_position(item, list, construct, &column, err));
    else if (item->kind == AST_COLUMN && item->names.count == 1)
        TRY(find_by_name(clause, &item->names.items[0], list, construct, input_wins, &column));
    if (!column) return bind_value(clause, item, out);
    *out = column->expr;
    return column_check_readable(column, item->position, err);
}

bool bind_group_item(const Clause *clause, const AstExpr *item, const NamedColumns *list,
                     const Expr **out) {
    return bind_reference(clause, item, list, "GROUP BY", true, out);
}

bool bind_order_item(const Clause *clause, const AstExpr *item, const NamedColumns *list,
                     const Expr **out) {
    return bind_reference(clause, item, list, "ORDER BY", false, out);
}
