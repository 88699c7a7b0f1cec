// The values that become a PIVOT's columns, and their names. Where no list gives them, a query of
// their own is planned and run while the statement is bound.
#include "expr/cast/cast.h"
#include "plan/bind/pivot/pivot.h"
#include "plan/runner.h"

// That query binds the pivots within it again. Without this list each would run its own query
// again, which doubles the work at every level.
typedef struct PivotValues {
    const AstPivotKey *key;
    AstSelectList values;
    const Binder *binder;
    struct PivotValues *next;
} PivotValues;

bool fail_pivot_too_wide(const Binder *binder, int32_t position) {
    error_set(binder->err, position, SQLSTATE_TOO_MANY_COLUMNS, "PIVOT can make at most %d columns",
              MAX_PIVOT_COLUMNS);
    error_hint(binder->err, "List the wanted values with IN, or filter the input.");
    return false;
}

static void *copy_of(const Planner *planner, const void *node, size_t bytes) {
    void *copy = arena_alloc(planner->arena, bytes, planner->err);
    return copy ? memcpy(copy, node, bytes) : NULL;
}

#define NEW_NODE(planner, Node, ...) (Node *)copy_of(planner, &(Node){__VA_ARGS__}, sizeof(Node))

// SELECT item FROM table
static bool new_select(const Planner *planner, AstExpr *item, AstTable *table, AstQuery **out) {
    TRY(item && table);
    TRY(*out = NEW_NODE(planner, AstQuery, .kind = AST_QUERY_SELECT, .position = table->position,
                        .height = table->height));
    return PLAN_PUSH(planner, &(*out)->select.items, (AstSelectItem){.expr = item}) &&
           PLAN_PUSH(planner, &(*out)->select.from, table);
}

static bool select_from(const Planner *planner, AstExpr *item, AstQuery **query) {
    AstTable *table = NEW_NODE(planner, AstTable, .kind = AST_TABLE_SUBQUERY, .query = *query,
                               .position = (*query)->position, .height = (*query)->height);
    return new_select(planner, item, table, query);
}

// SELECT value FROM (query) AS t(value)
static bool select_value(const Planner *planner, AstQuery **query) {
    AstName name = {.text = "value", .spelling = "value"};
    AstExpr *value = NEW_NODE(planner, AstExpr, .kind = AST_COLUMN);
    TRY(value && PLAN_PUSH(planner, &value->names, name) && select_from(planner, value, query));
    return PLAN_PUSH(planner, &(*query)->select.from.items[0]->column_aliases, name);
}

// As in DuckDB, the columns are in the order of their names.
static bool select_distinct(const Planner *planner, AstExpr *key, AstTable *input, AstQuery **out) {
    TRY(new_select(planner, key, input, out));
    (*out)->select.distinct = true;
    TRY(select_value(planner, out));
    AstType *text = NEW_NODE(planner, AstType, .name = "text");
    AstExpr *name = NEW_NODE(planner, AstExpr, .kind = AST_CAST, .type = text);
    TRY(text && name && PLAN_PUSH(planner, &name->args, (*out)->select.items.items[0].expr));
    return PLAN_PUSH(planner, &(*out)->order_by, (AstSortKey){.expr = name});
}

static bool enclose_in_withs(const Planner *planner, const Scope *scope, AstQuery **query) {
    for (; scope; scope = scope->parent) {
        if (!scope->with) continue;
        TRY(select_from(planner, NEW_NODE(planner, AstExpr, .kind = AST_STAR), query));
        TRY(with_list_bound(planner, scope->with, *query));
    }
    return true;
}

static bool has_value(const PivotValues *found, const String *text) {
    for (uint32_t i = 0; i < found->values.count; i++) {
        const char *value = found->values.items[i].expr->text;
        if (strncmp(value, string_text(text), text->length) == 0 && !value[text->length])
            return true;
    }
    return false;
}

// The session's styles could round a float, or write a date that they read as another.
static bool to_exact_text(const Planner *planner, const Batch *batch, Vector *out, Error *err) {
    const TextStyle *exact = TEXT_STYLE_IN(session_style(planner->session)->zone);
    Vector values;
    return vector_flatten(&batch->columns[0], batch->row_count, planner->arena, &values, err) &&
           cast_vector(&values, type_of(TYPE_TEXT), exact, planner->arena, out, err);
}

static bool add_values(void *context, const Batch *batch, Error *err) {
    PivotValues *found = context;
    const Planner *planner = found->binder->planner;
    int32_t position = found->key->expr->position;
    Vector flat;
    TRY(to_exact_text(planner, batch, &flat, err));
    for (uint32_t row = 0; row < batch->row_count; row++) {
        const String *string = (const String *)flat.values + row;
        // The query after IN may repeat a value.
        if (!validity_get(flat.validity, row) || (found->key->query && has_value(found, string)))
            continue;
        if (found->values.count == MAX_PIVOT_COLUMNS)
            return fail_pivot_too_wide(found->binder, position);
        const char *text = arena_text(planner->arena, string_text(string), string->length, err);
        AstSelectItem value = {.expr = NEW_NODE(planner, AstExpr, .kind = AST_STRING, .text = text,
                                                .position = position)};
        TRY(text && value.expr && PLAN_PUSH(planner, &found->values, value));
    }
    return true;
}

static bool run_query(const Binder *binder, const AstQuery *query, PivotValues *found) {
    const Plan *plan;
    Error *err = binder->err;
    PlanRunner *runner = binder->options->runner;
    PlanOptions options = *binder->options;
    options.change = NULL; // This is only a query, whatever the statement around it.
    if (plan_query(query, binder->catalog, &options, binder->planner->arena, &plan, err))
        return runner->run(runner->engine, plan, add_values, found, err);
    // The input has been bound once, so a name that is missing now was an enclosing query's.
    bool lacks_name =
        error_is(err, SQLSTATE_UNDEFINED_COLUMN) || error_is(err, SQLSTATE_UNDEFINED_TABLE);
    if (!lacks_name || found->key->query) return false;
    return fail_unsupported(binder, err->position, "a correlated PIVOT without an IN list");
}

bool pivot_key_values(const Binder *binder, const AstPivotKey *key, AstTable *input,
                      const Scope *scope, AstSelectList *out) {
    *out = key->values;
    if (key->values.count > 0) return true;
    PlanRunner *runner = binder->options->runner;
    if (!runner) return fail_unsupported(binder, key->expr->position, "PIVOT without an IN list");
    if (key->expr->kind == AST_ROW)
        return fail_unsupported(binder, key->expr->position, "PIVOT on a row without an IN list");

    PivotValues *found = runner->found;
    while (found && found->key != key)
        found = found->next;
    if (!found) {
        const Planner *planner = binder->planner;
        AstQuery *query = key->query;
        TRY(query ? select_value(planner, &query)
                  : select_distinct(planner, key->expr, input, &query));
        TRY(enclose_in_withs(planner, scope, &query));
        TRY(found = NEW_NODE(planner, PivotValues, .key = key, .binder = binder));
        TRY(run_query(binder, query, found));
        found->next = runner->found;
        runner->found = found;
    }
    *out = found->values;
    return true;
}

// ---- Names

static void format_expr(const AstExpr *ast, Buffer *out);

static void format_call(const AstExpr *ast, Buffer *out) {
    const AstCall *call = ast->call;
    buffer_format(out, "%s%s(%s", call->name.text, call->star ? "_star" : "",
                  call->distinct ? "DISTINCT " : "");
    for (uint32_t i = 0; i < ast->args.count; i++) {
        if (i > 0) buffer_append_text(out, ", ");
        format_expr(ast->args.items[i], out);
    }
    buffer_append_char(out, ')');
}

static void format_operator(const AstExpr *ast, Buffer *out) {
    bool is_prefix = ast->args.count == 1;
    buffer_format(out, "%s(", is_prefix ? ast->text : "");
    format_expr(ast->args.items[0], out);
    if (!is_prefix) {
        buffer_format(out, " %s ", ast->text);
        format_expr(ast->args.items[1], out);
    }
    buffer_append_char(out, ')');
}

// The everyday expressions, as DuckDB spells them.
static void format_expr(const AstExpr *ast, Buffer *out) {
    switch (ast->kind) {
    case AST_INTEGER:
    case AST_DECIMAL: buffer_append_text(out, ast->text); break;
    case AST_STRING: buffer_format(out, "'%s'", ast->text); break;
    case AST_CALL: format_call(ast, out); break;
    case AST_OPERATOR: format_operator(ast, out); break;
    case AST_COLUMN:
        for (uint32_t i = 0; i < ast->names.count; i++)
            buffer_format(out, "%s%s", i > 0 ? "." : "", ast->names.items[i].spelling);
        break;
    default: buffer_append_text(out, UNNAMED_COLUMN);
    }
}

const char *pivot_label(const Planner *planner, const AstSelectItem *item) {
    if (item->alias.text) return item->alias.text;
    Buffer label = buffer_new(planner->arena);
    format_expr(item->expr, &label);
    return buffer_text(&label, planner->err);
}
