// Turns INSERT, UPDATE, DELETE and CREATE TABLE into the queries whose rows they write.
#include "plan/bind/temp.h"

#define NO_VALUE UINT32_MAX

typedef struct Change {
    Binder *binder;
    const AstStatement *ast;
    const char *table_name;
    TargetColumn *columns;
    uint32_t column_count;
    uint32_t *value_of; // For each column, which of the statement's values it gets, or NO_VALUE.
    BoundQuery *out;
} Change;

static bool make_columns(Change *change, uint32_t count) {
    const Planner *planner = change->binder->planner;
    change->column_count = count;
    TRY(change->columns = arena_array(planner->arena, count, sizeof(TargetColumn), planner->err));
    TRY(change->value_of = arena_array(planner->arena, count, sizeof(uint32_t), planner->err));
    for (uint32_t i = 0; i < count; i++)
        change->value_of[i] = NO_VALUE;
    return true;
}

static bool open_target(Change *change) {
    const TempRelation *table = find_temp_relation(change->binder, &change->ast->target->names);
    change->table_name = table->name;
    TRY(make_columns(change, table->rows->column_count));
    for (uint32_t i = 0; i < change->column_count; i++) {
        const TableColumn *column = &table->rows->columns[i];
        change->columns[i] =
            (TargetColumn){column->name, column->type, temp_column_definition(table, i)};
    }
    return true;
}

static bool name_target(const Change *change, const AstName *name, uint32_t value) {
    Error *err = change->binder->err;
    uint32_t best = 0;
    NameMatch best_match = MATCH_NONE;
    for (uint32_t i = 0; i < change->column_count; i++) {
        NameMatch match = match_name(change->columns[i].name, name);
        if (match < best_match) best = i;
        best_match = MIN(best_match, match);
    }
    if (best_match == MATCH_NONE)
        return FAIL_AT(err, name->position, SQLSTATE_UNDEFINED_COLUMN,
                       "column \"%s\" of relation \"%s\" does not exist", name->text,
                       change->table_name);
    if (change->value_of[best] != NO_VALUE && change->ast->kind == AST_STATEMENT_UPDATE)
        return FAIL_AT(err, name->position, SQLSTATE_SYNTAX_ERROR,
                       "multiple assignments to same column \"%s\"", name->text);
    if (change->value_of[best] != NO_VALUE)
        return FAIL_AT(err, name->position, SQLSTATE_DUPLICATE_COLUMN,
                       "column \"%s\" specified more than once", name->text);
    change->value_of[best] = value;
    return true;
}

// Shares `count` values out among the columns that the statement names, or else the first ones.
static bool place_values(const Change *change, uint32_t count) {
    AstNameList names = change->ast->names;
    for (uint32_t i = 0; i < names.count; i++)
        TRY(name_target(change, &names.items[i], i));
    if (count > (names.count > 0 ? names.count : change->column_count))
        return FAIL(change->binder->err, SQLSTATE_SYNTAX_ERROR,
                    "INSERT has more expressions than target columns");
    if (count < names.count)
        return FAIL_AT(change->binder->err, names.items[count].position, SQLSTATE_SYNTAX_ERROR,
                       "INSERT has more target columns than expressions");
    for (uint32_t i = 0; names.count == 0 && i < count; i++)
        change->value_of[i] = i;
    return true;
}

static bool add_result(const Change *change, const char *name, const Expr *column) {
    NamedColumn result = {.name = name, .expr = column};
    return column && named_columns_add(change->binder->planner, &change->out->columns, result);
}

static bool compute_result(const Change *change, const char *name, const Expr *value) {
    return add_computed(change->binder->planner, change->out->node, name, &value) &&
           add_result(change, name, value);
}

// ---- INSERT and CREATE TABLE

static bool bind_rows(const Change *change, AstExprList rows) {
    Binder *binder = change->binder;
    const Planner *planner = binder->planner;
    PlanNode *node = change->out->node = node_new(planner, PLAN_VALUES, NULL);
    TRY(node);
    node->values.row_count = rows.count;
    ExprList *cells = &node->values.cells;
    Scope empty = {0};
    Clause clause = {.binder = binder, .scope = &empty, .name = "VALUES"};
    for (uint32_t row = 0; row < rows.count; row++) {
        AstExprList values = rows.items[row]->args;
        if (values.count != rows.items[0]->args.count)
            return FAIL_AT(binder->err, rows.items[row]->position, SQLSTATE_SYNTAX_ERROR,
                           "VALUES lists must all be the same length");
        for (uint32_t i = 0; i < change->column_count; i++) {
            uint32_t value = change->value_of[i];
            const Expr *cell = NULL;
            TRY(bind_assigned(&clause, &change->columns[i],
                              value == NO_VALUE ? NULL : values.items[value], &cell));
            TRY(target_meet(binder, &change->columns[i], cell) && PLAN_PUSH(planner, cells, cell));
        }
    }
    for (uint32_t i = 0; i < change->column_count; i++) {
        const TargetColumn *column = &change->columns[i];
        for (size_t cell = i; cell < cells->count; cell += change->column_count)
            TRY(target_assign(binder, column, &cells->items[cell]));
        ColumnId id = 0;
        TRY(column_new(planner, column->name, column->type, &id));
        TRY(PLAN_PUSH(planner, &node->outputs, id));
        TRY(add_result(change, column->name, column_expr(planner, id, 0)));
    }
    return true;
}

// The item of the select list that gives this column, if it is a literal that has no type. It then
// takes that of the target instead of text.
static const AstExpr *untyped_item(const AstQuery *query, uint32_t column, uint32_t width) {
    if (query->kind != AST_QUERY_SELECT) return NULL;
    AstSelectList items = query->select.items;
    uint32_t first_star = items.count, after_stars = 0;
    for (uint32_t i = 0; i < items.count; i++) {
        AstExprKind kind = items.items[i].expr->kind;
        if (kind != AST_STAR && kind != AST_ALL_FIELDS) continue;
        first_star = MIN(first_star, i);
        after_stars = items.count - i - 1;
    }
    if (column >= first_star && width - column > after_stars) return NULL;
    const AstExpr *item =
        items.items[column < first_star ? column : items.count - (width - column)].expr;
    return item->kind == AST_STRING || item->kind == AST_NULL ? item : NULL;
}

static bool place_by_name(const Change *change, const NamedColumns *values) {
    for (uint32_t i = 0; i < values->columns.count; i++) {
        const char *text = values->columns.items[i].name;
        TRY(name_target(change, &(AstName){.text = text, .spelling = text}, i));
    }
    return true;
}

static bool bind_inserted_query(const Change *change) {
    Binder *binder = change->binder;
    BoundQuery query;
    TRY(bind_query(binder, change->ast->query, NULL, &query));
    uint32_t width = query.columns.columns.count;
    TRY(change->ast->by_name ? place_by_name(change, &query.columns) : place_values(change, width));
    change->out->node = query.node;
    TRY(add_pass_through(binder->planner, &change->out->node));

    Scope empty = {0};
    Clause clause = {.binder = binder, .scope = &empty, .name = "INSERT"};
    for (uint32_t i = 0; i < change->column_count; i++) {
        TargetColumn *column = &change->columns[i];
        uint32_t at = change->value_of[i];
        const AstExpr *literal =
            at == NO_VALUE ? NULL : untyped_item(change->ast->query, at, width);
        const Expr *value = NULL;
        if (at == NO_VALUE || literal) {
            TRY(bind_assigned(&clause, column, literal, &value));
        } else {
            TRY(column_check_readable(&query.columns.columns.items[at], 0, binder->err));
            value = query.columns.columns.items[at].expr;
        }
        TRY(target_meet(binder, column, value) && target_assign(binder, column, &value));
        TRY(compute_result(change, column->name, value));
    }
    return true;
}

// A row of defaults is bound to find their errors, and then dropped.
static bool bind_definitions(Change *change) {
    AstColumnList definitions = change->ast->columns;
    TRY(make_columns(change, definitions.count));
    for (uint32_t i = 0; i < definitions.count; i++) {
        const AstColumn *definition = &definitions.items[i];
        change->columns[i] =
            (TargetColumn){.name = definition->name.text, .definition = definition};
        TRY(bind_column_type(change->binder, definition, &change->columns[i].type));
    }
    AstExpr row = {.kind = AST_ROW}, *rows[] = {&row};
    TRY(bind_rows(change, (AstExprList){.items = rows, .count = 1}));
    change->out->node->values = (ValuesPlan){0};
    return true;
}

// ---- UPDATE and DELETE

// Scans the table, and computes once for each row whether the statement is about it.
static bool bind_chosen(const Change *change, Scope *scope, const Expr **chosen) {
    Binder *binder = change->binder;
    ExprBuilder builder = builder_at(binder, change->ast->position);
    TRY(bind_from_item(binder, change->ast->target, scope, &change->out->node));
    const Expr *args[] = {build_constant(&builder, value_bool(true)),
                          build_constant(&builder, value_bool(false))};
    TRY(args[0] && args[1]);
    Clause clause = {.binder = binder, .scope = scope, .name = "WHERE"};
    if (change->ast->where) TRY(bind_condition(&clause, change->ast->where, "WHERE", &args[0]));
    TRY(*chosen = build_coalesce(&builder, args, COUNT_OF(args)));
    TRY(add_pass_through(binder->planner, &change->out->node));
    return add_computed(binder->planner, change->out->node, "chosen", chosen);
}

static bool bind_delete(const Change *change) {
    const Planner *planner = change->binder->planner;
    ExprBuilder builder = builder_at(change->binder, change->ast->position);
    Scope scope = {0};
    const Expr *chosen = NULL;
    TRY(bind_chosen(change, &scope, &chosen));
    const Expr *stays = build_not(&builder, chosen);
    TRY(stays && node_wrap(planner, PLAN_FILTER, &change->out->node));
    change->out->columns = scope.relations.items[0].columns;
    return PLAN_PUSH(planner, &change->out->node->filter.conditions, stays);
}

static bool bind_updated(const Clause *clause, TargetColumn *column, const AstExpr *ast,
                         const Expr *chosen, const Expr **value) {
    const Binder *binder = clause->binder;
    ExprBuilder builder = builder_at(binder, chosen->position);
    const Expr *args[] = {chosen, NULL, NULL};
    TRY(bind_assigned(clause, column, ast, &args[1]));
    TRY(target_meet(binder, column, args[1]) && target_assign(binder, column, &args[1]));
    TRY(args[2] = build_cast(&builder, *value, column->type, CAST_ASSIGNMENT));
    TRY(*value = build_case(&builder, args, COUNT_OF(args)));
    *value = build_cast(&builder, *value, column->type, CAST_ASSIGNMENT);
    return *value != NULL;
}

static bool bind_update(const Change *change) {
    AstExprList values = change->ast->values;
    Scope scope = {0};
    const Expr *chosen = NULL;
    TRY(bind_chosen(change, &scope, &chosen) && place_values(change, values.count));
    TRY(add_pass_through(change->binder->planner, &change->out->node));
    Clause clause = {.binder = change->binder, .scope = &scope, .name = "UPDATE"};
    for (uint32_t i = 0; i < change->column_count; i++) {
        const Expr *value = scope.relations.items[0].columns.columns.items[i].expr;
        uint32_t at = change->value_of[i];
        if (at != NO_VALUE)
            TRY(bind_updated(&clause, &change->columns[i], values.items[at], chosen, &value));
        TRY(compute_result(change, change->columns[i].name, value));
    }
    return add_result(change, "chosen", chosen);
}

bool bind_change(Binder *binder, const AstStatement *ast, BoundQuery *out) {
    Change change = {.binder = binder, .ast = ast, .out = out};
    *out = (BoundQuery){0};
    if (ast->kind == AST_STATEMENT_CREATE_TABLE) return bind_definitions(&change);
    TRY(open_target(&change));
    if (ast->kind == AST_STATEMENT_DELETE) return bind_delete(&change);
    if (ast->kind == AST_STATEMENT_UPDATE) return bind_update(&change);
    if (ast->query) return bind_inserted_query(&change);
    return place_values(&change, ast->rows.items[0]->args.count) && bind_rows(&change, ast->rows);
}
