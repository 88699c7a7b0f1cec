// Binds where a query's rows come from: tables, files, functions, subqueries and VALUES.
#include "plan/bind/from/file.h"
#include "plan/bind/from/relation.h"
#include "plan/bind/from/sample.h"
#include "plan/bind/from/system_table.h"
#include "plan/bind/from/table_function.h"
#include "plan/bind/pivot/pivot.h"

// Names are looked up relation by relation.
enum { MAX_RELATIONS = 4096 };

bool source_add_output(const Planner *planner, Source *source, const char *name, Type type) {
    ColumnId id = 0;
    TRY(column_new(planner, name, type, &id));
    TRY(PLAN_PUSH(planner, &source->node->outputs, id));
    NamedColumn column = {.name = name, .expr = column_expr(planner, id, 0)};
    TRY(column.expr);
    return PLAN_PUSH(planner, &source->columns, column);
}

bool source_scan_table(const Planner *planner, const Table *table, Source *source) {
    PlanNode *node = source->node = node_new(planner, PLAN_SCAN, NULL);
    TRY(node);
    node->scan.table = table;
    for (uint32_t i = 0; i < table->column_count; i++) {
        const TableColumn *column = &table->columns[i];
        if (column->is_twin) continue;
        if (column->unsupported) {
            NamedColumn unreadable = {.name = column->name,
                                      .unsupported = column->unsupported,
                                      .hidden = column->is_hidden};
            TRY(PLAN_PUSH(planner, &source->columns, unreadable));
            continue;
        }
        TRY(source_add_output(planner, source, column->name, column->type));
        source->columns.items[source->columns.count - 1].hidden = column->is_hidden;
        TRY(PLAN_PUSH(planner, &node->scan.columns, node->outputs.items[node->outputs.count - 1]));
        TRY(PLAN_PUSH(planner, &node->scan.positions, i));
    }
    return true;
}

// A WITH query hides a table of its name, unless it takes another case to match.
static bool bind_named(Binder *binder, const AstTable *ast, const Scope *scope, Source *source) {
    const AstName *name = &ast->names.items[ast->names.count - 1];
    source->name = name->text;
    WithMatch match = with_match(ast->names.count == 1 ? scope : NULL, name);
    if (match.quality != MATCH_FOLDED) {
        CatalogRelation relation;
        if (catalog_find_relation(binder->catalog, &ast->names, binder->planner->arena, &relation,
                                  binder->err))
            return bind_relation(binder, ast, &relation, source);
        if (!error_is(binder->err, SQLSTATE_UNDEFINED_TABLE)) return false;
        if (!match.with) return !ast->as_of && bind_file_of_name(binder, ast, source);
    }
    if (ast->as_of)
        return FAIL_AT(binder->err, name->position, SQLSTATE_WRONG_OBJECT_TYPE,
                       "\"%s\" has no history, because it is not a stored table", name->text);
    return bind_with_use(binder, match, name->position, source);
}

static bool bind_subquery(Binder *binder, const AstTable *ast, const Scope *scope, Source *source) {
    Scope outer = *scope;
    if (!ast->lateral) outer.first_visible = scope->relations.count;
    BoundQuery query;
    Clause clause = {
        .binder = binder, .scope = &outer, .name = "FROM clause of their own query level"};
    TRY(bind_nested_query(&clause, ast->query, &query));
    source->node = query.node;
    source->columns.items = query.columns.columns.items;
    source->columns.count = source->columns.capacity = query.columns.columns.count;
    return true;
}

// `scope` holds the items to the left.
static bool bind_source(Binder *binder, const AstTable *ast, const Scope *scope, Source *source) {
    if (is_system_table(ast)) return bind_system_table(binder, ast, scope, source);
    switch (ast->kind) {
    case AST_TABLE_NAMED: return bind_named(binder, ast, scope, source);
    case AST_TABLE_FILE: return bind_file(binder, ast, source);
    case AST_TABLE_FUNCTION:
    case AST_TABLE_ROWS_FROM: return bind_function_item(binder, ast, scope, source);
    case AST_TABLE_PIVOT: return bind_pivot(binder, ast, scope, source);
    case AST_TABLE_UNPIVOT: return bind_unpivot(binder, ast, scope, source);
    default: return bind_subquery(binder, ast, scope, source);
    }
}

static bool apply_aliases(const Binder *binder, const AstTable *ast, Source *source) {
    AstNameList aliases = ast->column_aliases;
    if (ast->alias.text) {
        source->name = ast->alias.text;
        source->name_may_repeat = false;
    }
    uint32_t width = 0;
    for (uint32_t i = 0; i < source->columns.count; i++) {
        NamedColumn *column = &source->columns.items[i];
        if (column->hidden) continue;
        if (width < aliases.count) column->name = aliases.items[width].text;
        width++;
    }
    if (aliases.count > width)
        return FAIL(binder->err, SQLSTATE_INVALID_COLUMN_REFERENCE,
                    "%s \"%s\" has %u columns available but %u columns specified",
                    ast->kind == AST_TABLE_JOIN ? "join expression" : "table", source->name, width,
                    aliases.count);
    if (aliases.count > 0) source->synonym = NULL;
    return true;
}

// For EXPLAIN. A column that only passes through a subquery stays with its table.
static void note_relation(const Planner *planner, const Source *source) {
    for (uint32_t i = 0; i < source->columns.count; i++) {
        const Expr *expr = source->columns.items[i].expr;
        if (!expr || expr->kind != EXPR_COLUMN) continue;
        ColumnInfo *column = &planner->plan->columns.items[expr->column];
        if (!column->relation) column->relation = source->name;
    }
}

static bool add_to_scope(const Planner *planner, const Source *source, AstNameList path,
                         Scope *scope) {
    Relation relation = {
        .name = source->name, .name_may_repeat = source->name_may_repeat, .path = path};
    for (uint32_t i = 0; i < source->columns.count; i++)
        TRY(named_columns_add(planner, &relation.columns, source->columns.items[i]));
    if (source->synonym) {
        NamedColumn synonym = {
            .name = source->synonym, .expr = source->columns.items[0].expr, .hidden = true};
        TRY(named_columns_add(planner, &relation.columns, synonym));
    }
    return PLAN_PUSH(planner, &scope->relations, relation);
}

bool add_source(const Binder *binder, const AstTable *ast, Source *source, Scope *scope) {
    if (scope->relations.count >= MAX_RELATIONS)
        return FAIL_AT(binder->err, ast->position, SQLSTATE_STATEMENT_TOO_COMPLEX,
                       "the FROM clause has too many items");
    TRY(apply_aliases(binder, ast, source));
    note_relation(binder->planner, source);
    bool is_file = source->name_may_repeat;
    bool keeps_path = ast->kind == AST_TABLE_NAMED && !ast->alias.text && !is_file;
    AstNameList path = source->path.count > 0 ? source->path : ast->names;
    return add_to_scope(binder->planner, source, keeps_path ? path : (AstNameList){0}, scope);
}

bool bind_from_item(Binder *binder, const AstTable *ast, Scope *scope, PlanNode **out) {
    if (ast->kind == AST_TABLE_JOIN) {
        TRY(bind_join(binder, ast, scope, out));
    } else {
        Source source = {0};
        TRY(bind_source(binder, ast, scope, &source) && add_source(binder, ast, &source, scope));
        *out = source.node;
    }
    return !ast->sample || bind_sample(binder, ast->sample, scope, out);
}

static bool bind_cells(const Clause *clause, const AstExprList *rows, ExprList *cells) {
    for (uint32_t i = 0; i < rows->count; i++) {
        const AstExprList *row = &rows->items[i]->args;
        TRY(bind_exprs(clause, row, cells));
        if (row->count != rows->items[0]->args.count)
            return FAIL_AT(clause->binder->err, ast_start(row->items[0]), SQLSTATE_SYNTAX_ERROR,
                           "VALUES lists must all be the same length");
    }
    return true;
}

// Casts one column's cells to their common type. `scratch` has room for one in each row.
static bool unify_column(const Binder *binder, ValuesPlan *values, uint32_t column,
                         const Expr **scratch) {
    size_t width = values->cells.count / values->row_count;
    const Expr **cells = values->cells.items + column;
    for (uint32_t row = 0; row < values->row_count; row++)
        scratch[row] = cells[row * width];
    ExprBuilder builder = builder_at(binder, cells[0]->position);
    TRY(build_common_type(&builder, scratch, values->row_count, "VALUES"));
    for (uint32_t row = 0; row < values->row_count; row++)
        cells[row * width] = scratch[row];
    return true;
}

bool bind_values(Binder *binder, const AstExprList *rows, Scope *scope, PlanNode **out) {
    const Planner *planner = binder->planner;
    Source source = {.node = node_new(planner, PLAN_VALUES, NULL), .name = "*VALUES*"};
    TRY(source.node);
    ValuesPlan *values = &source.node->values;
    values->row_count = rows->count;
    Clause clause = {.binder = binder, .scope = scope, .name = "VALUES"};
    TRY(bind_cells(&clause, rows, &values->cells));

    const Expr **scratch = arena_array(planner->arena, rows->count, sizeof(Expr *), planner->err);
    TRY(scratch);
    for (uint32_t i = 0; i < rows->items[0]->args.count; i++) {
        TRY(unify_column(binder, values, i, scratch));
        const char *name = arena_format(planner->arena, planner->err, "column%u", i + 1);
        TRY(name);
        TRY(source_add_output(planner, &source, name, values->cells.items[i]->type));
    }
    *out = source.node;
    return add_to_scope(planner, &source, (AstNameList){0}, scope);
}
