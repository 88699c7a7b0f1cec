// Binds a query and stacks its clauses in SQL's order: FROM, WHERE, GROUP BY, HAVING, the select
// list, DISTINCT, ORDER BY, LIMIT.
#include "plan/bind/binder.h"
#include "plan/decorrelate/decorrelate.h"

typedef struct OrderKey {
    const Expr *expr;
    const AstSortKey *ast;
} OrderKey;

// One SELECT on its way to a plan.
typedef struct Select {
    Binder *binder;
    Scope scope;
    Grouping grouping;
    PlanNode *node; // The top of the plan so far.
    NamedColumns list;
    const Expr *having;
    ARRAY(OrderKey) order;
    BoundLimit limit;
    HashIndex input_columns;      // Those of `node` below the projection, each its own hash.
    ExprSet projected;            // What the select list and ORDER BY compute, each once.
    ColumnList projected_columns; // The columns that hold them at the top of the plan.
} Select;

static Clause clause_with_aggregates(Select *select) {
    return (Clause){
        .binder = select->binder, .scope = &select->scope, .grouping = &select->grouping};
}

static Clause clause_without_aggregates(Select *select, const char *name) {
    return (Clause){.binder = select->binder, .scope = &select->scope, .name = name};
}

static bool add_filter(Select *select, const Expr *condition) {
    const Planner *planner = select->binder->planner;
    TRY(node_wrap(planner, PLAN_FILTER, &select->node));
    return PLAN_PUSH(planner, &select->node->filter.conditions, condition);
}

static bool bind_where(Select *select, const AstExpr *where) {
    if (!where) return true;
    Clause clause = clause_without_aggregates(select, "WHERE");
    const Expr *condition = NULL;
    TRY(bind_condition(&clause, where, "WHERE", &condition));
    return add_filter(select, condition);
}

static bool bind_order_by(Select *select, const AstSortList *keys) {
    Clause clause = clause_with_aggregates(select);
    for (uint32_t i = 0; i < keys->count; i++) {
        OrderKey key = {.ast = &keys->items[i]};
        TRY(bind_order_item(&clause, key.ast->expr, &select->list, &key.expr));
        TRY(PLAN_PUSH(select->binder->planner, &select->order, key));
    }
    return true;
}

static bool bind_group_by(Select *select, const AstExprList *items) {
    Clause clause = clause_without_aggregates(select, "GROUP BY");
    for (uint32_t i = 0; i < items->count; i++) {
        const Expr *key = NULL;
        TRY(bind_group_item(&clause, items->items[i], &select->list, &key));
        TRY(grouping_add_key(select->binder, &select->grouping, key));
    }
    return true;
}

static bool bind_clauses(Select *select, const AstSelect *ast, const AstQuery *query) {
    Clause clause = clause_with_aggregates(select);
    select->grouping.first_output = select->binder->planner->plan->columns.count;
    TRY(bind_select_list(&clause, &ast->items, &select->list));
    TRY(bind_where(select, ast->where));
    if (ast->having) TRY(bind_condition(&clause, ast->having, "HAVING", &select->having));
    TRY(bind_order_by(select, &query->order_by));
    TRY(bind_group_by(select, &ast->group_by));
    return bind_limit(select->binder, &select->scope, query, select->node, &select->limit);
}

static bool check_readable(const NamedColumns *list, Error *err) {
    for (uint32_t i = 0; i < list->columns.count; i++)
        TRY(column_check_readable(&list->columns.items[i], 0, err));
    return true;
}

static bool add_grouping(Select *select) {
    Clause clause = clause_with_aggregates(select);
    TRY(check_readable(&select->list, select->binder->err));
    for (uint32_t i = 0; i < select->list.columns.count; i++)
        TRY(grouping_lift(&clause, &select->list.columns.items[i].expr));
    for (uint32_t i = 0; i < select->order.count; i++)
        TRY(grouping_lift(&clause, &select->order.items[i].expr));
    if (select->having) TRY(grouping_lift(&clause, &select->having));
    TRY(grouping_add_node(select->binder->planner, &select->grouping, &select->node));
    return !select->having || add_filter(select, select->having);
}

static bool project(Select *select, const char *name, const Expr *expr) {
    const Planner *planner = select->binder->planner;
    ColumnId output = 0;
    // A column of an enclosing query gets a new id, since an outer join may make it NULL here.
    if (expr->kind == EXPR_COLUMN &&
        hash_index_first(&select->input_columns, expr->column) != NO_ITEM)
        output = expr->column;
    else
        TRY(column_new(planner, name, expr->type, &output));
    TRY(PLAN_PUSH(planner, &select->projected_columns, output));
    return expr_set_append(planner, &select->projected, expr);
}

// Gives, for each column of the select list, its number among the projected expressions.
static bool project_list(Select *select, uint32_t *slots) {
    const Planner *planner = select->binder->planner;
    ColumnList inputs = select->node->outputs;
    for (uint32_t i = 0; i < inputs.count; i++)
        TRY(hash_index_add(&select->input_columns, inputs.items[i], planner->arena, planner->err));
    for (uint32_t i = 0; i < select->list.columns.count; i++) {
        const NamedColumn *column = &select->list.columns.items[i];
        if (!column->expr) continue;
        bool can_share = !expr_is_volatile(column->expr);
        slots[i] = can_share ? expr_set_find(&select->projected, column->expr) : NO_ITEM;
        if (slots[i] != NO_ITEM) continue;
        slots[i] = select->projected.exprs.count;
        TRY(project(select, column->name, column->expr));
    }
    return true;
}

static bool project_order(Select *select, bool distinct) {
    for (uint32_t i = 0; i < select->order.count; i++) {
        OrderKey key = select->order.items[i];
        if (expr_set_find(&select->projected, key.expr) != NO_ITEM) continue;
        if (distinct)
            return FAIL_AT(select->binder->err, ast_start(key.ast->expr),
                           SQLSTATE_INVALID_COLUMN_REFERENCE,
                           "for SELECT DISTINCT, ORDER BY expressions must appear in select list");
        TRY(project(select, UNNAMED_COLUMN, key.expr));
    }
    return true;
}

static bool add_projection(Select *select) {
    const Planner *planner = select->binder->planner;
    select->node = node_new(planner, PLAN_PROJECT, select->node);
    TRY(select->node);
    select->node->project.exprs = select->projected.exprs;
    return node_set_outputs(planner, select->node, select->projected_columns);
}

static bool add_distinct(Select *select) {
    const Planner *planner = select->binder->planner;
    TRY(check_readable(&select->list, planner->err));
    Grouping grouping = {.first_output = planner->plan->columns.count};
    for (uint32_t i = 0; i < select->projected_columns.count; i++) {
        ColumnId *column = &select->projected_columns.items[i];
        const Expr *key = column_expr(planner, *column, 0);
        TRY(key);
        TRY(grouping_add_key(select->binder, &grouping, key));
        *column = grouping.plan.keys.items[i].output;
    }
    return grouping_add_node(planner, &grouping, &select->node);
}

static bool add_sort(Select *select) {
    const Planner *planner = select->binder->planner;
    bool *is_key =
        arena_array(planner->arena, select->projected.exprs.count, sizeof(bool), planner->err);
    TRY(is_key);
    TRY(node_wrap(planner, PLAN_SORT, &select->node));
    SortPlan *sort = &select->node->sort;
    sort->limit = NO_LIMIT;
    for (uint32_t i = 0; i < select->order.count; i++) {
        const AstSortKey *ast = select->order.items[i].ast;
        uint32_t slot = expr_set_find(&select->projected, select->order.items[i].expr);
        if (is_key[slot]) continue; // A second use of a key breaks no tie.
        is_key[slot] = true;
        SortKey key = {.column = select->projected_columns.items[slot],
                       .descending = ast->descending,
                       .nulls_first = ast->nulls == AST_NULLS_DEFAULT
                                          ? ast->descending
                                          : ast->nulls == AST_NULLS_FIRST};
        TRY(PLAN_PUSH(planner, &sort->keys, key));
    }
    return true;
}

// Stacks everything from the select list up, and points the list at the columns that result.
static bool add_result(Select *select, bool distinct) {
    const Planner *planner = select->binder->planner;
    uint32_t width = select->list.columns.count;
    uint32_t *slots = arena_array(planner->arena, width, sizeof *slots, planner->err);
    TRY(slots);
    TRY(project_list(select, slots));
    TRY(project_order(select, distinct));
    TRY(add_projection(select));
    if (distinct) TRY(add_distinct(select));
    if (select->order.count > 0) TRY(add_sort(select));
    TRY(add_limit(planner, &select->limit, &select->node));

    for (uint32_t i = 0; i < width; i++) {
        NamedColumn *column = &select->list.columns.items[i];
        if (!column->expr) continue;
        column->expr = column_expr(planner, select->projected_columns.items[slots[i]], 0);
        TRY(column->expr);
    }
    return true;
}

static bool check_supported(const Binder *binder, const AstQuery *query) {
    static const char *const set_names[] = {
        [AST_UNION] = "UNION", [AST_INTERSECT] = "INTERSECT", [AST_EXCEPT] = "EXCEPT"};
    if (query->kind == AST_QUERY_SET)
        return fail_unsupported(binder, query->position, set_names[query->set.kind]);
    if (query->kind == AST_QUERY_SELECT && query->select.distinct_on.count > 0)
        return fail_unsupported(binder, ast_start(query->select.distinct_on.items[0]),
                                "DISTINCT ON");
    if (query->with_ties) return fail_unsupported(binder, query->position, "FETCH ... WITH TIES");
    return true;
}

// Not inlined, so that its variables stay out of the frames that nested subqueries stack up.
NO_INLINE static bool bind_above_input(Select *select, const AstQuery *query) {
    // The clauses after VALUES mean what they would after SELECT * FROM (VALUES ...).
    AstExpr star = {.kind = AST_STAR, .position = query->position};
    AstSelectItem item = {.expr = &star};
    AstSelect select_all = {.items = {.items = &item, .count = 1}};
    const AstSelect *ast = query->kind == AST_QUERY_VALUES ? &select_all : &query->select;

    TRY(bind_clauses(select, ast, query));
    if (ast->grouped || ast->having || select->grouping.plan.aggregates.count > 0)
        TRY(add_grouping(select));
    return add_result(select, ast->distinct);
}

bool bind_query(Binder *binder, const AstQuery *query, const Scope *outer, BoundQuery *out) {
    TRY(check_supported(binder, query));
    Select select = {.binder = binder, .scope = {.parent = outer}};
    if (query->with.count > 0) TRY(bind_with(binder, query, &select.scope));
    TRY(query->kind == AST_QUERY_VALUES
            ? bind_values(binder, &query->rows, &select.scope, &select.node)
            : bind_from(binder, &query->select.from, &select.scope, &select.node));
    TRY(bind_above_input(&select, query));
    *out = (BoundQuery){.node = select.node, .columns = select.list};
    return true;
}

// The root gives exactly the result's columns, and one that comes twice gets a second id.
static bool add_root(const Planner *planner, const BoundQuery *query) {
    Plan *plan = planner->plan;
    uint32_t width = query->columns.columns.count;
    bool *is_output = planner_column_table(planner, sizeof(bool));
    TRY(is_output);
    plan->result_names = arena_array(planner->arena, width, sizeof(char *), planner->err);
    TRY(plan->result_names);
    plan->root = node_new(planner, PLAN_PROJECT, query->node);
    TRY(plan->root);

    for (uint32_t i = 0; i < width; i++) {
        const NamedColumn *column = &query->columns.columns.items[i];
        ColumnId output = column->expr->column;
        if (is_output[output]) TRY(column_new(planner, column->name, column->expr->type, &output));
        is_output[column->expr->column] = true;
        plan->result_names[i] = column->name;
        TRY(PLAN_PUSH(planner, &plan->root->outputs, output));
        TRY(PLAN_PUSH(planner, &plan->root->project.exprs, column->expr));
    }
    return true;
}

bool bind_statement(const Planner *planner, const AstQuery *query, const CatalogSession *catalog,
                    const PlanOptions *options) {
    Binder binder = {
        .planner = planner, .catalog = catalog, .options = options, .err = planner->err};
    BoundQuery bound;
    TRY(bind_query(&binder, query, NULL, &bound));
    TRY(check_readable(&bound.columns, planner->err));
    TRY(decorrelate(planner, &bound.node));
    TRY(ctes_resolve(planner, &binder.ctes, &bound.node));
    return add_root(planner, &bound);
}
