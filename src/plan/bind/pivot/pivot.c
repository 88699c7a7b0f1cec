// Binds PIVOT as two groupings. The first is by the groups and the keys, so a row of the input
// costs the same however many columns there are. The second is by the groups alone, and has one
// aggregate for each cell, which picks the row with that cell's keys.
#include "plan/bind/pivot/pivot.h"

#include "expr/simplify/simplify.h"
#include "plan/subquery.h"

// A choice of one value for each key so far.
typedef struct Heading {
    const char *name;
    ExprList conditions; // Over the first grouping.
} Heading;

typedef ARRAY(Heading) Headings;

typedef struct Pivot {
    const AstPivot *ast;
    Binder *binder;
    const Planner *planner;
    ExprBuilder builder;
    PivotInput *input;
    Grouping first, second;
    ExprList aggregates; // Over the first grouping's aggregates.
    Headings headings;
    const Expr *condition; // Of the heading in hand.
    NamedColumns result;
} Pivot;

static bool bind_aggregates(Pivot *pivot) {
    Clause clause = pivot->input->clause;
    clause.grouping = &pivot->first;
    pivot->first.first_output = pivot->planner->plan->columns.count;
    for (uint32_t i = 0; i < pivot->ast->aggregates.count; i++) {
        const AstExpr *ast = pivot->ast->aggregates.items[i].expr;
        const Expr *expr = NULL;
        TRY(bind_value(&clause, ast, &expr) && grouping_lift(&clause, &expr));
        if (!expr_find_column(expr, pivot->first.first_output))
            return FAIL_AT(pivot->binder->err, ast_start(ast), SQLSTATE_GROUPING_ERROR,
                           "a PIVOT expression must contain an aggregate");
        TRY(PLAN_PUSH(pivot->planner, &pivot->aggregates, expr));
    }
    for (uint32_t i = 0; i < pivot->first.plan.aggregates.count; i++) {
        const PlanAggregate *aggregate = &pivot->first.plan.aggregates.items[i];
        for (uint32_t arg = 0; arg < aggregate->call.arg_count; arg++)
            TRY(pivot_input_use(pivot->input, aggregate->call.args[arg]));
        if (aggregate->filter) TRY(pivot_input_use(pivot->input, aggregate->filter));
    }
    return true;
}

// Replaces `*key` with the grouping's column for it.
static bool group_by(const Pivot *pivot, Grouping *grouping, const Expr **key) {
    uint32_t number;
    TRY(grouping_add_key(pivot->planner, grouping, *key, &number));
    *key = column_expr(pivot->planner, grouping->plan.keys.items[number].output, (*key)->position);
    return *key != NULL;
}

// ---- Keys and their values

static bool require_constant(const Pivot *pivot, const Expr **value) {
    int32_t position = (*value)->position;
    if (expr_is_variable(*value))
        return FAIL_AT(pivot->binder->err, position, SQLSTATE_SYNTAX_ERROR,
                       "a value in the IN list of PIVOT must be a constant");
    TRY(check_has_value(&pivot->builder, *value));
    if ((*value)->kind == EXPR_CONSTANT) return true;
    Value result;
    TRY(expr_evaluate_constant(*value, pivot->planner->arena, &result, pivot->binder->err));
    return (*value = build_constant(&pivot->builder, result)) != NULL;
}

static const char *value_text(const Pivot *pivot, const Expr *value) {
    if (value->value.is_null) return "NULL";
    value = build_cast(&pivot->builder, value, type_of(TYPE_TEXT), CAST_EXPLICIT);
    if (!value || !require_constant(pivot, &value)) return NULL;
    const String *text = &value->value.as.string;
    return arena_text(pivot->planner->arena, string_text(text), text->length, pivot->binder->err);
}

static bool bind_heading(const Pivot *pivot, ExprList keys, const AstSelectItem *ast,
                         Heading *out) {
    ExprList values = {0};
    TRY(bind_fields(&pivot->input->clause, ast->expr, &values));
    if (values.count != keys.count)
        return FAIL_AT(pivot->binder->err, ast_start(ast->expr), SQLSTATE_SYNTAX_ERROR,
                       "PIVOT expects %u values here, not %u", keys.count, values.count);
    ExprBuilder builder = builder_at(pivot->binder, ast_start(ast->expr));
    for (uint32_t i = 0; i < keys.count; i++) {
        const Expr *value = values.items[i];
        TRY(require_constant(pivot, &value));
        const char *text = value_text(pivot, value);
        TRY(text && (out->name = pivot_join_names(pivot->planner, out->name, text)));
        const Expr *same = build_compare(&builder, COMPARE_NOT_DISTINCT, keys.items[i], value);
        TRY(same && PLAN_PUSH(pivot->planner, &out->conditions, same));
    }
    if (ast->alias.text) out->name = ast->alias.text;
    return true;
}

static bool add_combination(const Planner *planner, Heading first, Heading second, Headings *out) {
    Heading both = {.name = pivot_join_names(planner, first.name, second.name)};
    for (uint32_t i = 0; i < first.conditions.count; i++)
        TRY(PLAN_PUSH(planner, &both.conditions, first.conditions.items[i]));
    for (uint32_t i = 0; i < second.conditions.count; i++)
        TRY(PLAN_PUSH(planner, &both.conditions, second.conditions.items[i]));
    return both.name && PLAN_PUSH(planner, out, both);
}

// Splits each heading into one for each of the key's values.
static bool add_key(Pivot *pivot, const AstPivotKey *ast) {
    PivotInput *input = pivot->input;
    ExprList keys = {0};
    TRY(bind_fields(&input->clause, ast->expr, &keys));
    for (uint32_t i = 0; i < keys.count; i++)
        TRY(default_to_text(pivot->binder, &keys.items[i]) &&
            pivot_input_use(input, keys.items[i]) &&
            group_by(pivot, &pivot->first, &keys.items[i]));

    AstSelectList values;
    TRY(pivot_key_values(pivot->binder, ast, pivot->ast->input, &input->scope, &values));
    if ((double)pivot->headings.count * values.count * pivot->aggregates.count > MAX_PIVOT_COLUMNS)
        return fail_pivot_too_wide(pivot->binder, ast->expr->position);
    Headings own = {0}, all = {0};
    for (uint32_t i = 0; i < values.count; i++) {
        Heading heading = {0};
        TRY(bind_heading(pivot, keys, &values.items[i], &heading));
        TRY(PLAN_PUSH(pivot->planner, &own, heading));
    }
    for (uint32_t i = 0; i < pivot->headings.count; i++)
        for (uint32_t k = 0; k < own.count; k++)
            TRY(add_combination(pivot->planner, pivot->headings.items[i], own.items[k], &all));
    pivot->headings = all;
    return true;
}

// ---- The result

static bool add_groups(Pivot *pivot) {
    const PivotInput *input = pivot->input;
    NamedColumns groups = {0};
    for (uint32_t i = 0; i < pivot->ast->group_by.count; i++) {
        AstSelectItem item = {.expr = pivot->ast->group_by.items[i]};
        if (item.expr->kind != AST_COLUMN)
            return FAIL_AT(pivot->binder->err, ast_start(item.expr), SQLSTATE_SYNTAX_ERROR,
                           "the GROUP BY of PIVOT takes only names of columns");
        TRY(bind_select_list(&input->clause, &(AstSelectList){.items = &item, .count = 1},
                             &groups));
    }
    bool is_implied = pivot->ast->group_by.count == 0;
    if (is_implied) groups = input->columns;
    for (uint32_t i = 0; i < groups.columns.count; i++) {
        NamedColumn column = groups.columns.items[i];
        if (is_implied && pivot_input_is_used(input, &column)) continue;
        TRY(column_check_readable(&column, pivot->builder.position, pivot->binder->err));
        TRY(group_by(pivot, &pivot->first, &column.expr));
        TRY(group_by(pivot, &pivot->second, &column.expr));
        TRY(pivot_add_result(pivot->planner, column, &pivot->result));
    }
    return true;
}

// Puts the heading's cell in the place of an aggregate of the first grouping.
static bool pick_cell(void *context, const Expr *node, const Expr **out, Error *err) {
    UNUSED(err);
    Pivot *pivot = context;
    for (uint32_t i = 0; node->kind == EXPR_COLUMN && i < pivot->first.plan.aggregates.count; i++) {
        const PlanAggregate *source = &pivot->first.plan.aggregates.items[i];
        if (source->output != node->column) continue;
        PlanAggregate cell = {.filter = pivot->condition};
        TRY(build_aggregate(&pivot->builder, "any_value", &node, 1, &cell.call));
        TRY(column_new(pivot->planner, source->call.name, cell.call.type, &cell.output));
        TRY(PLAN_PUSH(pivot->planner, &pivot->second.plan.aggregates, cell));
        TRY(*out = column_expr(pivot->planner, cell.output, node->position));
        if (source->call.range == RANGE_OF_COUNT) {
            const Expr *pair[] = {*out,
                                  build_constant(&pivot->builder, value_integer(node->type, 0))};
            TRY(pair[1] && (*out = build_coalesce(&pivot->builder, pair, 2)));
        }
        TRY(*out = build_cast(&pivot->builder, *out, node->type, CAST_EXPLICIT));
    }
    return true;
}

static bool add_cells(Pivot *pivot, Heading heading) {
    const Planner *planner = pivot->planner;
    if (heading.conditions.count > 0)
        TRY(pivot->condition = build_junction(&pivot->builder, EXPR_AND, heading.conditions.items,
                                              heading.conditions.count));
    for (uint32_t i = 0; i < pivot->aggregates.count; i++) {
        const AstSelectItem *ast = &pivot->ast->aggregates.items[i];
        NamedColumn column = {.name = heading.name};
        if (!heading.name || ast->alias.text || pivot->aggregates.count > 1) {
            const char *label = pivot_label(planner, ast);
            TRY(label && (column.name = pivot_join_names(planner, heading.name, label)));
        }
        TRY(expr_rewrite(pivot->aggregates.items[i], pick_cell, pivot, planner->arena, &column.expr,
                         planner->err));
        TRY(pivot_add_result(planner, column, &pivot->result));
    }
    return true;
}

static bool stack_nodes(Pivot *pivot, Source *out) {
    const Planner *planner = pivot->planner;
    PlanNode *node = pivot->input->node;
    TRY(grouping_add_node(planner, &pivot->first, &node));
    TRY(grouping_add_node(planner, &pivot->second, &node));
    TRY(node = node_new(planner, PLAN_PROJECT, node));
    for (uint32_t i = 0; i < pivot->result.columns.count; i++) {
        NamedColumn *column = &pivot->result.columns.items[i];
        TRY(add_computed(planner, node, column->name, &column->expr));
    }
    pivot_give_result(&pivot->result, node, out);
    return true;
}

// Not inlined, so that its variables stay out of the frames that nested queries stack up.
NO_INLINE static bool bind_above(PivotInput *input, const AstTable *ast, Source *out) {
    Binder *binder = input->clause.binder;
    Pivot pivot = {.ast = ast->pivot,
                   .binder = binder,
                   .planner = binder->planner,
                   .builder = builder_at(binder, ast->position),
                   .input = input};
    TRY(bind_aggregates(&pivot));
    TRY(PLAN_PUSH(pivot.planner, &pivot.headings, (Heading){0}));
    for (uint32_t i = 0; i < pivot.ast->keys.count; i++)
        TRY(add_key(&pivot, &pivot.ast->keys.items[i]));
    TRY(add_groups(&pivot));
    for (uint32_t i = 0; i < pivot.headings.count; i++)
        TRY(add_cells(&pivot, pivot.headings.items[i]));
    return stack_nodes(&pivot, out);
}

bool bind_pivot(Binder *binder, const AstTable *ast, const Scope *scope, Source *out) {
    PivotInput *input;
    return pivot_input_bind(binder, ast->pivot->input, scope, "PIVOT", &input) &&
           bind_above(input, ast, out);
}
