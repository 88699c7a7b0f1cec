// Resolves a dotted name in an expression. What PostgreSQL would take it for comes first: a column,
// then a table's whole row. Failing that it is a field of a struct, or an alias in the select list.
#include "plan/bind/expression/nested.h"
#include "plan/bind/expression/whole_row.h"
#include "plan/bind/group/aggregate.h"
#include "plan/bind/window/window.h"
#include "plan/sides.h"
#include "plan/subquery.h"

bool count_repeated_nodes(Binder *binder, uint64_t count, int32_t position) {
    // Nested repeats multiply the work of every later pass.
    enum { MAX_NODES = 4 * 1000 * 1000 };
    binder->expr_nodes += count;
    binder->repeated_nodes += count;
    if (binder->repeated_nodes <= MAX_NODES) return true;
    return FAIL_AT(binder->err, position, SQLSTATE_STATEMENT_TOO_COMPLEX,
                   "expression is too complex");
}

bool read_column(const Binder *binder, const NamedColumn *column, int32_t position,
                 NamedColumn *out) {
    TRY(column_check_readable(column, position, binder->err));
    *out = (NamedColumn){.name = column->name,
                         .expr = column_expr(binder->planner, column->expr->column, position),
                         .source = column->source};
    return out->expr != NULL;
}

bool reuse_list_column(const Clause *clause, NamedColumn *column, int32_t position,
                       const Expr **out) {
    TRY(column_check_readable(column, position, clause->binder->err));
    const Expr *expr = column->expr;
    const Expr *aggregate = expr_find_column(expr, clause->scope->first_output);
    const Expr *window = find_deferred(expr, DEFERRED_WINDOW);
    const Expr *set = find_deferred(expr, DEFERRED_SET);
    if (aggregate && !clause->grouping)
        return fail_misplaced_aggregate(clause->binder, clause->name, aggregate->position);
    if (window && !clause->windows) return fail_misplaced_window(clause, window->position);
    if (set && !clause->allows_sets) return fail_misplaced_set(clause, set->position);
    if (expr_is_volatile(expr) || expr_has_subquery(expr))
        TRY(defer_once(clause->binder->planner, column->name, &column->expr));
    *out = column->expr;
    return true;
}

// An enclosing query's alias serves only if it can be computed anew from that query's input.
static bool serves_inner_queries(const Scope *owner, const Expr *expr) {
    return expr && !expr_find_column(expr, owner->first_output) && !expr_is_volatile(expr) &&
           !expr_has_subquery(expr) && !find_deferred(expr, DEFERRED_WINDOW) &&
           !find_deferred(expr, DEFERRED_SET) && !find_deferred(expr, DEFERRED_ONCE);
}

// Leaves `*out` alone if there is no such alias.
static bool find_alias(const Clause *clause, const AstName *name, NamedColumn *out) {
    for (const Scope *scope = clause->scope; scope; scope = scope->parent) {
        NamedColumn *alias = scope->list ? select_list_alias(scope->list, name) : NULL;
        if (!alias) continue;
        if (scope != clause->scope && !serves_inner_queries(scope, alias->expr)) return true;
        *out = (NamedColumn){.name = alias->name, .expr = alias->expr};
        if (scope == clause->scope)
            TRY(reuse_list_column(clause, alias, name->position, &out->expr));
        assert(out->expr);
        return count_repeated_nodes(clause->binder, out->expr->descendants, name->position);
    }
    return true;
}

// In `SELECT sum(x) AS x ... HAVING x > 0` the column could only be an error, so the alias is
// meant.
static bool alias_hides(const Clause *clause, const AstName *name, const NamedColumn *column) {
    const Scope *scope = clause->scope;
    if (!clause->aliases_hide_ungrouped || !scope->list || !select_list_alias(scope->list, name))
        return false;
    if (scope_match(scope, name).column != column || !column->expr || column->merged_from)
        return false;
    const AggregatePlan *plan = &clause->grouping->plan;
    for (uint32_t i = 0; i < plan->keys.count; i++)
        if (expr_reads_any(plan->keys.items[i].expr, column_set_single(column->expr->column)))
            return false;
    return true;
}

static bool is_undefined(const Error *err) {
    return error_is(err, SQLSTATE_UNDEFINED_COLUMN) || error_is(err, SQLSTATE_UNDEFINED_TABLE) ||
           error_is(err, SQLSTATE_SYNTAX_ERROR); // Too many names for a column.
}

// Resolves the first `count` names. Leaves `*out` alone if they mean nothing, as the error says.
static bool resolve_names(const Clause *clause, const AstExpr *ast, uint32_t count,
                          NamedColumn *out, Error *missing) {
    const Binder *binder = clause->binder;
    const AstName *names = ast->names.items;
    const char *database = binder->catalog->database;
    const NamedColumn *column = NULL;
    if (scope_find_named(clause->scope, names, count, database, &column, missing)) {
        if (count == 1 && alias_hides(clause, names, column)) return find_alias(clause, names, out);
        return read_column(binder, column, ast->position, out);
    }
    if (!is_undefined(missing)) {
        *binder->err = *missing;
        scope_suggest(clause->scope, names, count, binder->err);
        return false;
    }
    if (count > 1) return true;
    const Relation *relation = NULL;
    Error ignored = {0};
    if (ast->names.count == 1 &&
        scope_find_relation(clause->scope, names, 1, database, &relation, &ignored))
        return bind_whole_row(binder, relation, ast->position, out);
    return find_alias(clause, names, out);
}

static bool read_fields(const Binder *binder, AstNameList names, uint32_t first,
                        NamedColumn *value) {
    for (uint32_t i = first; i < names.count; i++) {
        TRY(bind_field_of(binder, value->expr, &names.items[i], &value->expr));
        *value = (NamedColumn){.name = names.items[i].text, .expr = value->expr};
    }
    return true;
}

bool resolve_reference(const Clause *clause, const AstExpr *ast, NamedColumn *out) {
    const Binder *binder = clause->binder;
    AstNameList names = ast->names;
    Error missing = {0}, ignored = {0};
    *out = (NamedColumn){0};
    TRY(resolve_names(clause, ast, names.count, out, &missing));
    if (out->expr) return true;
    for (uint32_t count = MIN(names.count - 1, MAX_QUALIFIERS + 1); count > 0; count--) {
        TRY(resolve_names(clause, ast, count, out, &ignored));
        if (out->expr && (out->expr->type.id == TYPE_STRUCT || type_has_keys(out->expr->type)))
            return read_fields(binder, names, count, out);
    }
    *binder->err = missing;
    scope_suggest(clause->scope, names.items, names.count, binder->err);
    return false;
}

bool bind_column_reference(const Clause *clause, const AstExpr *ast, const Expr **out) {
    const Binder *binder = clause->binder;
    NamedColumn value;
    if (ast->kind == AST_COLUMN) {
        TRY(resolve_reference(clause, ast, &value));
    } else {
        if (ast->names.count == 0 || ast->star_options)
            return fail_unsupported(binder, ast->position, "* within an expression");
        const Relation *relation = NULL;
        TRY(scope_find_relation(clause->scope, ast->names.items, ast->names.count,
                                binder->catalog->database, &relation, binder->err));
        TRY(bind_whole_row(binder, relation, ast->position, &value));
    }
    *out = value.expr;
    return true;
}
