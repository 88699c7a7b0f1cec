// Binds UPDATE and DELETE, and what all changes have in common: the table, its columns and
// RETURNING.
#include "plan/bind/change/change.h"

#include "catalog/schema.h"
#include "plan/bind/expression/whole_row.h"
#include "plan/bind/select/select.h"

// ---- Columns

bool place_value(const Change *change, const AstName *name, uint32_t value, bool is_update) {
    const ChangeSubject *subject = change->subject;
    Error *err = change->binder->err;
    uint32_t best = target_find_column(subject, &change->names, name);
    if (best == subject->column_count)
        return FAIL_AT(err, name->position, SQLSTATE_UNDEFINED_COLUMN,
                       "column \"%s\" of relation \"%s\" does not exist", name->text,
                       subject->name);
    if (change->value_of[best] != NO_VALUE && is_update)
        return FAIL_AT(err, name->position, SQLSTATE_SYNTAX_ERROR,
                       "multiple assignments to same column \"%s\"", name->text);
    if (change->value_of[best] != NO_VALUE)
        return FAIL_AT(err, name->position, SQLSTATE_DUPLICATE_COLUMN,
                       "column \"%s\" specified more than once", name->text);
    change->value_of[best] = value;
    return true;
}

bool place_values(const Change *change, AstNameList names, uint32_t count, bool is_update) {
    uint32_t column_count = change->subject->column_count;
    for (uint32_t i = 0; i < column_count; i++)
        change->value_of[i] = names.count == 0 && i < count ? i : NO_VALUE;
    for (uint32_t i = 0; i < names.count; i++)
        TRY(place_value(change, &names.items[i], i, is_update));
    if (count > (names.count > 0 ? names.count : column_count))
        return FAIL(change->binder->err, SQLSTATE_SYNTAX_ERROR,
                    "INSERT has more expressions than target columns");
    return count >= names.count ||
           FAIL_AT(change->binder->err, names.items[count].position, SQLSTATE_SYNTAX_ERROR,
                   "INSERT has more target columns than expressions");
}

bool bind_column_value(const Clause *clause, TargetColumn *column, const AstExpr *ast,
                       const Expr **out) {
    return bind_assigned(clause, column, ast, out) && target_meet(clause->binder, column, *out) &&
           target_assign(clause->binder, column, out);
}

bool compute_row(Change *change) {
    const Planner *planner = change->binder->planner;
    ExprBuilder builder = builder_at(change->binder, 0);
    TRY(add_pass_through(planner, &change->node));
    for (uint32_t i = 0; i < change->subject->column_count; i++) {
        const TargetColumn *column = &change->subject->columns[i];
        TRY(change->row[i] = build_cast(&builder, change->row[i], column->type, CAST_ASSIGNMENT));
        TRY(add_computed(planner, change->node, column->name, &change->row[i]));
    }
    return true;
}

// ---- The table

void drop_hidden_columns(Source *source) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < source->columns.count; i++)
        if (!source->columns.items[i].hidden)
            source->columns.items[kept++] = source->columns.items[i];
    source->columns.count = kept;
}

// The scan lacks a hidden column whose name the table uses for one of its own.
static bool scan_hidden(const Planner *planner, PlanNode *node, uint32_t position,
                        const Expr **out) {
    ScanPlan *scan = &node->scan;
    uint32_t at = 0;
    while (at < scan->positions.count && scan->positions.items[at] != position)
        at++;
    if (at == scan->positions.count) {
        const TableColumn *column = &scan->table->columns[position];
        ColumnId id = 0;
        TRY(column_new(planner, column->name, column->type, &id));
        TRY(PLAN_PUSH(planner, &node->outputs, id) && PLAN_PUSH(planner, &scan->columns, id));
        TRY(PLAN_PUSH(planner, &scan->positions, position));
    }
    return (*out = column_expr(planner, scan->columns.items[at], 0)) != NULL;
}

bool scan_addressed(const Planner *planner, AddressedTable table, Source *source, const Expr **file,
                    const Expr **position) {
    TRY(source_scan_table(planner, table.table, source));
    drop_hidden_columns(source);
    for (uint32_t i = 0; i < source->columns.count; i++)
        TRY(column_check_readable(&source->columns.items[i], 0, planner->err));
    return scan_hidden(planner, source->node, table.file_column, file) &&
           scan_hidden(planner, source->node, table.position_column, position);
}

static bool add_target_source(const Change *change, Source *source, Scope *scope) {
    const ChangeSubject *subject = change->subject;
    const Planner *planner = change->binder->planner;
    const AstTable *ast = change->ast->target;
    if (subject->datastore) {
        TRY(PLAN_PUSH(planner, &source->path, name_quoted(subject->datastore)));
        TRY(PLAN_PUSH(planner, &source->path, name_quoted(subject->schema)));
        TRY(PLAN_PUSH(planner, &source->path, *name_last(&ast->names)));
    }
    return add_source(change->binder, ast, source, scope);
}

bool scan_target(Change *change, PlanNode **out) {
    Source source = {.name = change->subject->name};
    TRY(scan_addressed(change->binder->planner, change->subject->rows, &source, &change->file,
                       &change->position));
    for (uint32_t i = 0; i < change->subject->column_count; i++)
        change->row[i] = source.columns.items[i].expr;
    *out = source.node;
    change->target = change->scope.relations.count;
    return add_target_source(change, &source, &change->scope);
}

bool show_row(const Change *change, Scope *scope) {
    Source source = {.name = change->subject->name};
    for (uint32_t i = 0; i < change->subject->column_count; i++) {
        NamedColumn column = {.name = change->subject->columns[i].name,
                              .expr = change->row[i],
                              .source = column_source(change->subject->oid, (int32_t)i + 1)};
        TRY(PLAN_PUSH(change->binder->planner, &source.columns, column));
    }
    TRY(add_target_source(change, &source, scope));
    if (change->file)
        scope->relations.items[change->target] = scope->relations.items[--scope->relations.count];
    return true;
}

// ---- UPDATE and DELETE

static bool join_other_tables(Change *change) {
    Binder *binder = change->binder;
    Scope *scope = &change->scope;
    PlanNode *others = NULL;
    scope->relations.items[0].bars_lateral = true;
    TRY(bind_from(binder, &change->ast->from, scope, &others));
    scope->relations.items[0].bars_lateral = false;
    return scope_check_names(scope, 0, 1, binder->err) &&
           stack_join(binder->planner, (JoinPlan){.kind = JOIN_INNER}, others, &change->node);
}

static bool bind_chosen_rows(Change *change) {
    TRY(scan_target(change, &change->node));
    if (change->ast->from.count > 0) TRY(join_other_tables(change));
    if (!change->ast->where) return true;
    Clause clause = {.binder = change->binder, .scope = &change->scope, .name = "WHERE"};
    const Expr *condition = NULL;
    return bind_condition(&clause, change->ast->where, "WHERE", &condition) &&
           stack_condition(change->binder->planner, condition, &change->node);
}

static bool bind_update(Change *change) {
    AstExprList values = change->ast->values;
    TRY(bind_chosen_rows(change) && place_values(change, change->ast->names, values.count, true));
    Clause clause = {.binder = change->binder, .scope = &change->scope, .name = "UPDATE"};
    for (uint32_t i = 0; i < change->subject->column_count; i++)
        if (change->value_of[i] != NO_VALUE)
            TRY(bind_column_value(&clause, &change->subject->columns[i],
                                  values.items[change->value_of[i]], &change->row[i]));
    return compute_row(change);
}

// ---- The result

static bool bind_returning(const Change *change, Select *select) {
    for (uint32_t i = 0; i < change->scope.relations.count; i++)
        TRY(PLAN_PUSH(change->binder->planner, &select->scope.relations,
                      change->scope.relations.items[i]));
    TRY(show_row(change, &select->scope));
    Clause clause = {.binder = change->binder, .scope = &select->scope, .name = "RETURNING"};
    return bind_select_list(&clause, &change->ast->returning, &select->list) &&
           settle_literals(change->binder, &select->list);
}

static bool add_result(const Planner *planner, const char *name, const Expr *column,
                       NamedColumns *list) {
    return !column || named_columns_add(planner, list, (NamedColumn){.name = name, .expr = column});
}

static bool bind_result(const Change *change, BoundQuery *out) {
    const Planner *planner = change->binder->planner;
    ChangeSubject *subject = change->subject;
    Select select = {
        .binder = change->binder, .scope = {.parent = &change->outer}, .node = change->node};
    if (change->ast->returning.count > 0) TRY(bind_returning(change, &select));
    subject->returned_count = select.list.columns.count;
    TRY(add_row_marks(planner, &change->scope, select.node));

    uint32_t width = change->ast->kind == AST_STATEMENT_DELETE ? 0 : subject->column_count;
    for (uint32_t i = 0; i < width; i++)
        TRY(add_result(planner, subject->columns[i].name, change->row[i], &select.list));
    TRY(add_result(planner, "file", change->file, &select.list));
    TRY(add_result(planner, "position", change->position, &select.list));
    TRY(add_result(planner, "has_row", change->has_row, &select.list));
    if (subject->returned_count > 0) TRY(stack_select(&select));
    *out = (BoundQuery){.node = select.node, .columns = select.list};
    return separate_repeats(planner, out);
}

static bool bind_rows_of_kind(Change *change) {
    switch (change->ast->kind) {
    case AST_STATEMENT_INSERT: return bind_insert(change);
    case AST_STATEMENT_UPDATE: return bind_update(change);
    case AST_STATEMENT_DELETE: return bind_chosen_rows(change);
    case AST_STATEMENT_MERGE: return bind_merge(change);
    default: return bind_copy_from(change);
    }
}

bool bind_change(Binder *binder, const AstStatement *ast, BoundQuery *out) {
    Arena *arena = binder->planner->arena;
    Change change = {.binder = binder, .ast = ast, .subject = binder->options->subject};
    uint32_t count = change.subject->column_count;
    TRY(target_index_names(change.subject, arena, &change.names, binder->err));
    TRY(change.value_of = arena_array(arena, count, sizeof(uint32_t), binder->err));
    TRY(change.row = (const Expr **)arena_array(arena, count, sizeof(Expr *), binder->err));

    AstQuery with = {.with = ast->with, .recursive = ast->recursive};
    if (ast->with.count > 0) TRY(bind_with(binder, &with, &change.outer));
    change.scope.parent = &change.outer;
    return bind_rows_of_kind(&change) && bind_result(&change, out);
}
