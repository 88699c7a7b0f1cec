// Stacks the clauses of a bound SELECT in SQL's order: WHERE, GROUP BY, HAVING, windows, QUALIFY,
// DISTINCT ON, the select list, DISTINCT, ORDER BY, LIMIT.
#include "plan/bind/select/select.h"

// What the select list and ORDER BY compute, each once.
typedef struct Projection {
    HashIndex inputs; // The columns below it, each its own hash.
    ExprSet exprs;
    ColumnList columns; // Those that hold them at the top of the plan.
} Projection;

bool check_list_readable(const NamedColumns *list, Error *err) {
    for (uint32_t i = 0; i < list->columns.count; i++)
        TRY(column_check_readable(&list->columns.items[i], 0, err));
    return true;
}

// The places of the expressions that are computed above HAVING.
static bool find_result_slots(Select *select, ExprSlots *out) {
    const Planner *planner = select->binder->planner;
    *out = (ExprSlots){0};
    for (uint32_t i = 0; i < select->list.columns.count; i++)
        if (select->list.columns.items[i].expr)
            TRY(PLAN_PUSH(planner, out, &select->list.columns.items[i].expr));
    for (uint32_t i = 0; i < select->order.count; i++)
        TRY(PLAN_PUSH(planner, out, &select->order.items[i].expr));
    for (uint32_t i = 0; i < select->distinct_on.count; i++)
        TRY(PLAN_PUSH(planner, out, &select->distinct_on.items[i].expr));
    return !select->qualify || PLAN_PUSH(planner, out, &select->qualify);
}

static bool add_filter(Select *select, const Expr *condition) {
    if (!condition) return true;
    const Planner *planner = select->binder->planner;
    const Expr **slot = &condition;
    ExprSlots slots = {.items = &slot, .count = 1};
    TRY(compute_windows(planner, &select->computed, slots, &select->node));
    TRY(compute_deferred(planner, &select->computed, slots, &select->node));
    return stack_condition(planner, condition, &select->node);
}

// ---- Groups

// An alias that was computed once for each row has no value for a group, unless it is a key.
static bool check_not_per_row(const Select *select, const Expr *expr) {
    const Deferred *deferred = deferred_of(expr);
    ExprList per_row = select->computed.exprs.exprs;
    for (uint32_t i = 0; deferred && deferred->kind == DEFERRED_ONCE && i < per_row.count; i++)
        if (deferred_of(per_row.items[i]) == deferred)
            return FAIL_AT(select->binder->err, expr->position, SQLSTATE_GROUPING_ERROR,
                           "column \"%s\" must appear in the GROUP BY clause or be used in an "
                           "aggregate function",
                           deferred->function.name);
    for (uint32_t i = 0; i < expr->arg_count; i++)
        TRY(check_not_per_row(select, expr->args[i]));
    return true;
}

static bool add_grouping(Select *select, ExprSlots results) {
    const Planner *planner = select->binder->planner;
    TRY(check_list_readable(&select->list, planner->err));
    PlanNode aggregate = {.kind = PLAN_AGGREGATE, .aggregate = select->grouping.plan};
    ExprSlots inputs = {0};
    TRY(slots_add_node(planner, &aggregate, &inputs));
    TRY(compute_deferred(planner, &select->computed, inputs, &select->node));

    Clause clause = {
        .binder = select->binder, .scope = &select->scope, .grouping = &select->grouping};
    if (select->having) TRY(PLAN_PUSH(planner, &results, &select->having));
    for (uint32_t i = 0; i < results.count; i++) {
        TRY(grouping_lift(&clause, results.items[i]));
        TRY(check_not_per_row(select, *results.items[i]));
    }
    select->computed = (Computed){0};
    TRY(add_grouping_sets(planner, &select->grouping, &select->node));
    return add_filter(select, select->having);
}

// ---- DISTINCT ON and WITH TIES, which keep the first rows of a window

static bool add_distinct_on(Select *select, ExprSlots results) {
    const Planner *planner = select->binder->planner;
    if (!select->sets_follow_distinct_on)
        TRY(compute_deferred(planner, &select->computed, results, &select->node));
    BoundWindow window = {.order = select->order};
    for (uint32_t i = 0; i < select->distinct_on.count; i++)
        TRY(PLAN_PUSH(planner, &window.partition, select->distinct_on.items[i].expr));
    ExprBuilder builder = planner_builder(planner, 0);
    const Expr *number = NULL, *one = build_number(&builder, "1");
    Windows own = {0}; // QUALIFY has dropped rows since the query's own calls were computed.
    TRY(one && build_ranking(select->binder, &own, "row_number", window, &number));
    const Expr *is_first = build_compare(&builder, COMPARE_LESS_EQUAL, number, one);
    return is_first && add_filter(select, is_first);
}

static bool keep_ties(Select *select) {
    const Expr *rank = NULL, *is_wanted = NULL;
    Windows own = {0};
    TRY(build_ranking(select->binder, &own, "rank", (BoundWindow){.order = select->order}, &rank));
    TRY(limit_by_rank(select->binder->planner, &select->limit, rank, &select->node, &is_wanted));
    select->computed = (Computed){0}; // The projection has dropped those columns.
    return add_filter(select, is_wanted);
}

// ---- The result

// Gives the number of the expression.
static bool project(const Planner *planner, Projection *projection, const char *name,
                    const Expr *expr, uint32_t *out) {
    ColumnId output = 0;
    // A column of an enclosing query gets a new id, since an outer join may make it NULL here.
    if (expr->kind == EXPR_COLUMN && hash_index_first(&projection->inputs, expr->column) != NO_ITEM)
        output = expr->column;
    else
        TRY(column_new(planner, name, expr->type, &output));
    *out = projection->columns.count;
    TRY(PLAN_PUSH(planner, &projection->columns, output));
    return expr_set_append(planner, &projection->exprs, expr);
}

static bool project_list(const Select *select, Projection *projection, uint32_t *numbers) {
    const Planner *planner = select->binder->planner;
    TRY(column_list_index(planner, select->node->outputs, &projection->inputs));
    for (uint32_t i = 0; i < select->list.columns.count; i++) {
        const NamedColumn *column = &select->list.columns.items[i];
        if (!column->expr) continue;
        bool can_share = !expr_is_volatile(column->expr);
        numbers[i] = can_share ? expr_set_find(&projection->exprs, column->expr) : NO_ITEM;
        if (numbers[i] == NO_ITEM)
            TRY(project(planner, projection, column->name, column->expr, &numbers[i]));
    }
    return true;
}

static bool project_order(const Select *select, Projection *projection, uint32_t *numbers) {
    for (uint32_t i = 0; i < select->order.count; i++) {
        OrderKey key = select->order.items[i];
        numbers[i] = expr_set_find(&projection->exprs, key.expr);
        if (numbers[i] != NO_ITEM) continue;
        if (select->distinct)
            return FAIL_AT(select->binder->err, key.position, SQLSTATE_INVALID_COLUMN_REFERENCE,
                           "for SELECT DISTINCT, ORDER BY expressions must appear in select list");
        TRY(project(select->binder->planner, projection, UNNAMED_COLUMN, key.expr, &numbers[i]));
    }
    return true;
}

static bool add_distinct(Select *select, ColumnList columns) {
    const Planner *planner = select->binder->planner;
    TRY(check_list_readable(&select->list, planner->err));
    Grouping grouping = {0};
    for (uint32_t i = 0; i < columns.count; i++) {
        const Expr *key = column_expr(planner, columns.items[i], 0);
        uint32_t number = 0;
        TRY(key && grouping_add_key(planner, &grouping, key, &number));
        columns.items[i] = grouping.plan.keys.items[number].output;
    }
    return grouping_add_node(planner, &grouping, &select->node);
}

// Afterwards the list and the sort keys are bare columns.
static bool add_projection(Select *select) {
    const Planner *planner = select->binder->planner;
    uint32_t width = select->list.columns.count, count = width + select->order.count;
    uint32_t *numbers = arena_array(planner->arena, count, sizeof *numbers, planner->err);
    TRY(numbers);
    Projection projection = {0};
    TRY(project_list(select, &projection, numbers));
    TRY(project_order(select, &projection, numbers + width));
    TRY(select->node = node_new(planner, PLAN_PROJECT, select->node));
    select->node->project.exprs = projection.exprs.exprs;
    TRY(node_set_outputs(planner, select->node, projection.columns));
    if (select->distinct) TRY(add_distinct(select, projection.columns));

    for (uint32_t i = 0; i < count; i++) {
        const Expr **expr =
            i < width ? &select->list.columns.items[i].expr : &select->order.items[i - width].expr;
        if (!*expr) continue;
        assert(numbers[i] < projection.columns.count && projection.columns.items);
        TRY(*expr = column_expr(planner, projection.columns.items[numbers[i]], 0));
    }
    return true;
}

static bool add_sort(Select *select) {
    const Planner *planner = select->binder->planner;
    TRY(stack_sort(planner, &select->node));
    SortPlan *sort = &select->node->sort;
    HashIndex used = {0}; // An id serves as its own hash, so a match is exact.
    for (uint32_t i = 0; i < select->order.count; i++) {
        OrderKey key = select->order.items[i];
        ColumnId column = key.expr->column;
        if (hash_index_first(&used, column) != NO_ITEM) continue; // It would break no tie.
        TRY(hash_index_add(&used, column, planner->arena, planner->err));
        SortKey sort_key = {
            .column = column, .descending = key.descending, .nulls_first = key.nulls_first};
        TRY(PLAN_PUSH(planner, &sort->keys, sort_key));
    }
    return true;
}

bool stack_select(Select *select) {
    const Planner *planner = select->binder->planner;
    ExprSlots results;
    TRY(find_result_slots(select, &results));
    TRY(add_filter(select, select->where));
    if (select->is_grouped) TRY(add_grouping(select, results));
    TRY(compute_windows(planner, &select->computed, results, &select->node));
    TRY(add_filter(select, select->qualify));
    if (select->qualify) results.count--;
    if (select->distinct_on.count > 0) TRY(add_distinct_on(select, results));
    TRY(compute_deferred(planner, &select->computed, results, &select->node));
    TRY(add_projection(select));
    if (select->with_ties) TRY(keep_ties(select));
    if (select->order.count > 0) TRY(add_sort(select));
    return add_limit(planner, &select->limit, &select->node);
}
