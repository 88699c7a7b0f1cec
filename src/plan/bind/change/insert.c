// Binds the statements that only add rows: INSERT and COPY FROM.
#include "plan/bind/change/change.h"

// ---- VALUES

static bool bind_cells(Change *change, AstExprList rows, ExprList *cells) {
    Binder *binder = change->binder;
    const ChangeSubject *subject = change->subject;
    Clause clause = {.binder = binder, .scope = &change->outer, .name = "VALUES"};
    for (uint32_t row = 0; row < rows.count; row++) {
        AstExprList values = rows.items[row]->args;
        if (values.count != rows.items[0]->args.count)
            return FAIL_AT(binder->err, rows.items[row]->position, SQLSTATE_SYNTAX_ERROR,
                           "VALUES lists must all be the same length");
        for (uint32_t i = 0; i < subject->column_count; i++) {
            uint32_t value = change->value_of[i];
            const Expr *cell = NULL;
            TRY(bind_assigned(&clause, &subject->columns[i],
                              value == NO_VALUE ? NULL : values.items[value], &cell));
            TRY(target_meet(binder, &subject->columns[i], cell));
            TRY(PLAN_PUSH(binder->planner, cells, cell));
        }
    }
    return true;
}

static bool bind_rows(Change *change, AstExprList rows) {
    const Planner *planner = change->binder->planner;
    const ChangeSubject *subject = change->subject;
    PlanNode *node = change->node = node_new(planner, PLAN_VALUES, NULL);
    TRY(node);
    node->values.row_count = rows.count;
    ExprList *cells = &node->values.cells;
    TRY(bind_cells(change, rows, cells));
    for (uint32_t i = 0; i < subject->column_count; i++) {
        const TargetColumn *column = &subject->columns[i];
        for (size_t cell = i; cell < cells->count; cell += subject->column_count)
            TRY(target_assign(change->binder, column, &cells->items[cell]));
        ColumnId id = 0;
        TRY(column_new(planner, column->name, column->type, &id));
        TRY(PLAN_PUSH(planner, &node->outputs, id));
        TRY(change->row[i] = column_expr(planner, id, 0));
    }
    return true;
}

// ---- Queries

static bool place_by_name(const Change *change, const NamedColumn *values, uint32_t count) {
    TRY(place_values(change, (AstNameList){0}, 0, false));
    for (uint32_t i = 0; i < count; i++) {
        AstName name = {.text = values[i].name, .spelling = values[i].name};
        TRY(place_value(change, &name, i, false));
    }
    return true;
}

static bool bind_inserted_query(Change *change) {
    Binder *binder = change->binder;
    const AstStatement *ast = change->ast;
    BoundQuery query;
    TRY(bind_query_with_literals(binder, ast->query, &change->outer, &query));
    const NamedColumn *values = query.columns.columns.items;
    uint32_t width = query.columns.columns.count;
    TRY(ast->by_name ? place_by_name(change, values, width)
                     : place_values(change, ast->names, width, false));
    change->node = query.node;

    Clause clause = {.binder = binder, .scope = &change->outer, .name = "INSERT"};
    for (uint32_t i = 0; i < change->subject->column_count; i++) {
        TargetColumn *column = &change->subject->columns[i];
        uint32_t at = change->value_of[i];
        if (at == NO_VALUE) {
            TRY(bind_column_value(&clause, column, NULL, &change->row[i]));
            continue;
        }
        TRY(column_check_readable(&values[at], 0, binder->err));
        // A literal takes the type of the target instead of text.
        change->row[i] = values[at].literal ? values[at].literal : values[at].expr;
        TRY(target_meet(binder, column, change->row[i]));
        TRY(target_assign(binder, column, &change->row[i]));
    }
    return compute_row(change);
}

bool bind_insert(Change *change) {
    const AstStatement *ast = change->ast;
    if (ast->query) return bind_inserted_query(change);
    return place_values(change, ast->names, ast->rows.items[0]->args.count, false) &&
           bind_rows(change, ast->rows);
}

// ---- COPY FROM

// A listed column that the input lacks gets its default.
static bool place_listed_by_name(const Change *change, const Source *input) {
    AstNameList names = change->ast->names;
    TRY(place_values(change, names, names.count, false));
    for (uint32_t i = 0; i < change->subject->column_count; i++) {
        if (change->value_of[i] == NO_VALUE) continue;
        const char *text = change->subject->columns[i].name;
        AstName name = {.text = text, .spelling = text};
        NameMatch best = MATCH_NONE;
        change->value_of[i] = NO_VALUE;
        for (uint32_t value = 0; value < input->columns.count; value++) {
            NameMatch match = match_name(input->columns.items[value].name, &name);
            if (match < best) change->value_of[i] = value;
            best = MIN(best, match);
        }
    }
    return true;
}

static bool place_input(const Change *change, const Source *input) {
    AstNameList names = change->ast->names;
    uint32_t width = input->columns.count;
    if (change->subject->input_is_by_name)
        return names.count > 0 ? place_listed_by_name(change, input)
                               : place_by_name(change, input->columns.items, width);
    uint32_t wanted = names.count > 0 ? names.count : change->subject->column_count;
    if (width == wanted) return place_values(change, names, width, false);
    return FAIL(change->binder->err, SQLSTATE_BAD_COPY_FILE_FORMAT,
                "\"%s\" has %u column%s, but COPY expects %u", change->subject->input->label, width,
                width == 1 ? "" : "s", wanted);
}

// A file's types are only what its format could say, so any cast will do.
static bool convert_input(const Binder *binder, TargetColumn *column, const Expr **value) {
    ExprBuilder builder = builder_at(binder, 0);
    if (cast_context((*value)->type, column->type) == CAST_EXPLICIT)
        TRY(*value = target_takes_scale(column)
                         ? build_numeric_cast(&builder, *value)
                         : build_cast(&builder, *value, column->type, CAST_EXPLICIT));
    return target_meet(binder, column, *value) && target_assign(binder, column, value);
}

bool bind_copy_from(Change *change) {
    Binder *binder = change->binder;
    Source input = {0};
    TRY(source_scan_table(binder->planner, change->subject->input, &input));
    drop_hidden_columns(&input);
    TRY(place_input(change, &input));
    change->node = input.node;

    Clause clause = {
        .binder = binder, .scope = &change->scope, .name = "COPY FROM WHERE conditions"};
    for (uint32_t i = 0; i < change->subject->column_count; i++) {
        TargetColumn *column = &change->subject->columns[i];
        uint32_t at = change->value_of[i];
        if (at == NO_VALUE) {
            TRY(bind_column_value(&clause, column, NULL, &change->row[i]));
            continue;
        }
        TRY(column_check_readable(&input.columns.items[at], 0, binder->err));
        change->row[i] = input.columns.items[at].expr;
        TRY(convert_input(binder, column, &change->row[i]));
    }
    TRY(compute_row(change));
    if (!change->ast->where) return true;
    const Expr *condition = NULL;
    TRY(show_row(change, &change->scope));
    TRY(bind_condition(&clause, change->ast->where, "WHERE", &condition));
    if (binder->subquery_count == 0)
        return stack_condition(change->binder->planner, condition, &change->node);
    return FAIL_AT(binder->err, ast_start(change->ast->where), SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "cannot use subquery in COPY FROM WHERE condition");
}
