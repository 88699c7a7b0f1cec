// Binds a query's clauses, in the order in which PostgreSQL finds their errors.
#include "plan/bind/change/change.h"
#include "plan/bind/expression/whole_row.h"
#include "plan/bind/select/columns.h"
#include "plan/bind/select/select.h"
#include "plan/bind/set_operation.h"
#include "plan/decorrelate/decorrelate.h"

static Clause row_clause(Select *select, const char *name) {
    return (Clause){.binder = select->binder, .scope = &select->scope, .name = name};
}

static Clause group_clause(Select *select, const char *name) {
    Clause clause = row_clause(select, name);
    clause.grouping = &select->grouping;
    return clause;
}

static Clause having_clause(Select *select) {
    Clause clause = group_clause(select, "HAVING");
    clause.aliases_hide_ungrouped = true;
    return clause;
}

static Clause window_clause(Select *select, const char *name) {
    Clause clause = group_clause(select, name);
    clause.windows = &select->windows;
    return clause;
}

static Clause result_clause(Select *select, const char *name) {
    Clause clause = window_clause(select, name);
    clause.allows_sets = true;
    return clause;
}

// A condition with COLUMNS(...) must hold for each of them.
static bool bind_filter(Select *select, Clause clause, const AstExpr *ast, const Expr **out) {
    if (!ast) return true;
    ColumnsLoop loop = {0};
    ExprList terms = {0};
    select->scope.columns_loop = &loop;
    do {
        TRY(bind_condition(&clause, ast, clause.name, out));
        TRY(PLAN_PUSH(select->binder->planner, &terms, *out));
    } while (columns_loop_next(&loop));
    select->scope.columns_loop = NULL;
    ExprBuilder builder = builder_at(select->binder, ast->position);
    if (terms.count > 1) *out = build_junction(&builder, EXPR_AND, terms.items, terms.count);
    return *out != NULL;
}

static bool order_by_all(Select *select, const AstSortKey *ast) {
    Clause clause = result_clause(select, "ORDER BY");
    OrderKey key = order_key_of(ast);
    key.position = ast->expr->position;
    for (uint32_t i = 0; i < select->list.columns.count; i++) {
        TRY(reuse_list_column(&clause, &select->list.columns.items[i], key.position, &key.expr));
        TRY(check_key(select->binder, key.expr, true));
        TRY(PLAN_PUSH(select->binder->planner, &select->order, key));
    }
    return true;
}

static bool bind_key(Select *select, const char *name, const AstSortKey *ast, OrderKeys *keys) {
    Clause clause = result_clause(select, name);
    OrderKey key = order_key_of(ast);
    key.position = ast_start(ast->expr);
    TRY(bind_order_item(&clause, ast->expr, &select->list, &key.expr));
    TRY(check_key(select->binder, key.expr, keys == &select->order));
    return PLAN_PUSH(select->binder->planner, keys, key);
}

static bool bind_order_by(Select *select, const AstQuery *query) {
    if (query->order_by_all) return order_by_all(select, &query->order_by.items[0]);
    for (uint32_t i = 0; i < query->order_by.count; i++) {
        ColumnsLoop loop = {0};
        select->scope.columns_loop = &loop;
        do {
            TRY(bind_key(select, "ORDER BY", &query->order_by.items[i], &select->order));
        } while (columns_loop_next(&loop));
        select->scope.columns_loop = NULL;
    }
    return true;
}

// The sort keys that are in DISTINCT ON must come first, and any others only after all of them.
static bool match_distinct_on(Select *select) {
    const Planner *planner = select->binder->planner;
    ExprSet wanted = {0}, sorted = {0};
    for (uint32_t i = 0; i < select->distinct_on.count; i++)
        TRY(expr_set_append(planner, &wanted, select->distinct_on.items[i].expr));
    bool has_other_key = false;
    for (uint32_t i = 0; i < select->order.count && !has_other_key; i++) {
        has_other_key = expr_set_find(&wanted, select->order.items[i].expr) == NO_ITEM;
        TRY(expr_set_append(planner, &sorted, select->order.items[i].expr));
    }
    for (uint32_t i = 0; i < select->distinct_on.count; i++) {
        OrderKey key = select->distinct_on.items[i];
        if (has_other_key && expr_set_find(&sorted, key.expr) == NO_ITEM)
            return FAIL_AT(
                planner->err, key.position, SQLSTATE_INVALID_COLUMN_REFERENCE,
                "SELECT DISTINCT ON expressions must match initial ORDER BY expressions");
    }
    return true;
}

static bool has_set_call(OrderKeys keys) {
    for (uint32_t i = 0; i < keys.count; i++)
        if (find_deferred(keys.items[i].expr, DEFERRED_SET)) return true;
    return false;
}

static bool bind_distinct(Select *select, const AstSelect *ast) {
    select->distinct = ast->distinct && ast->distinct_on.count == 0;
    if (ast->distinct_on.count == 0) return true;
    for (uint32_t i = 0; i < ast->distinct_on.count; i++) {
        AstSortKey key = {.expr = ast->distinct_on.items[i]};
        TRY(bind_key(select, "DISTINCT ON", &key, &select->distinct_on));
    }
    select->sets_follow_distinct_on = select->order.count > 0 && !has_set_call(select->order) &&
                                      !has_set_call(select->distinct_on);
    return match_distinct_on(select);
}

static bool bind_clauses(Select *select, const AstSelect *ast, const AstQuery *query) {
    const Planner *planner = select->binder->planner;
    select->scope.list = &select->list;
    select->scope.first_output = select->grouping.first_output = planner->plan->columns.count;
    TRY(windows_init(planner, ast->windows, select->node, &select->windows));
    Clause list = result_clause(select, "SELECT"), keys = row_clause(select, "GROUP BY");
    keys.allows_sets = true;

    TRY(bind_select_list(&list, &ast->items, &select->list));
    TRY(bind_filter(select, row_clause(select, "WHERE"), ast->where, &select->where));
    // Before the clauses that may use a column of the list, since it can change what that is.
    TRY(bind_group_by(&keys, ast, &select->list, &select->grouping));
    TRY(bind_filter(select, having_clause(select), ast->having, &select->having));
    TRY(bind_filter(select, window_clause(select, "QUALIFY"), ast->qualify, &select->qualify));
    TRY(bind_order_by(select, query));
    TRY(bind_distinct(select, ast));
    TRY(bind_limit(select->binder, &select->scope, query, select->node, &select->limit));
    TRY(check_named_windows(&list));
    select->with_ties = query->with_ties;
    select->is_grouped = ast->grouped || ast->having || select->grouping.calls.count > 0 ||
                         select->grouping.plan.aggregates.count > 0;
    return true;
}

static bool bind_input(Binder *binder, const AstQuery *query, Scope *scope, PlanNode **out) {
    if (query->kind == AST_QUERY_SET) return bind_set_operation(binder, query, scope, out);
    if (query->kind == AST_QUERY_VALUES) return bind_values(binder, &query->rows, scope, out);
    return bind_from(binder, &query->select.from, scope, out);
}

static uint32_t height_above(const PlanNode *node, const PlanNode *input) {
    if (node == input) return 0;
    uint32_t below = 0;
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        uint32_t height = height_above(node->inputs.items[i], input);
        below = MAX(below, height);
    }
    return below + 1;
}

// Not inlined, so that its variables stay out of the frames that nested subqueries stack up.
NO_INLINE static bool bind_above_input(Select *select, const AstQuery *query) {
    // The clauses after VALUES or a set operation mean what they would after SELECT * FROM (...).
    AstExpr star = {.kind = AST_STAR, .position = query->position};
    AstSelectItem item = {.expr = &star};
    AstSelect select_all = {.items = {.items = &item, .count = 1}};
    const AstSelect *ast = query->kind == AST_QUERY_SELECT ? &query->select : &select_all;

    TRY(bind_clauses(select, ast, query));
    TRY(add_row_marks(select->binder->planner, &select->scope, select->node));
    const PlanNode *input = select->node;
    TRY(stack_select(select));
    select->binder->stacked_height += height_above(select->node, input);
    return select->binder->stacked_height <= MAX_PLAN_DEPTH ||
           FAIL_AT(select->binder->err, query->position, SQLSTATE_STATEMENT_TOO_COMPLEX,
                   "the statement's plan is more than %d operators deep", MAX_PLAN_DEPTH);
}

NO_INLINE bool separate_repeats(const Planner *planner, BoundQuery *query) {
    HashIndex seen = {0}; // An id serves as its own hash, so a match is exact.
    bool has_projection = false;
    for (uint32_t i = 0; i < query->columns.columns.count; i++) {
        NamedColumn *column = &query->columns.columns.items[i];
        if (!column->expr) continue;
        if (hash_index_first(&seen, column->expr->column) == NO_ITEM) {
            TRY(hash_index_add(&seen, column->expr->column, planner->arena, planner->err));
            continue;
        }
        if (!has_projection) TRY(add_pass_through(planner, &query->node));
        has_projection = true;
        TRY(add_computed(planner, query->node, column->name, &column->expr));
    }
    return true;
}

bool bind_query_with_literals(Binder *binder, const AstQuery *query, const Scope *outer,
                              BoundQuery *out) {
    Select select = {.binder = binder, .scope = {.parent = outer}};
    uint32_t height_beside = binder->stacked_height;
    binder->stacked_height = 0;
    if (query->with.count > 0) TRY(bind_with(binder, query, &select.scope));
    TRY(bind_input(binder, query, &select.scope, &select.node));
    TRY(bind_above_input(&select, query));
    binder->stacked_height = MAX(binder->stacked_height, height_beside);
    *out = (BoundQuery){.node = select.node, .columns = select.list};
    return separate_repeats(binder->planner, out);
}

bool bind_query(Binder *binder, const AstQuery *query, const Scope *outer, BoundQuery *out) {
    return bind_query_with_literals(binder, query, outer, out) &&
           settle_literals(binder, &out->columns);
}

// The root gives exactly the result's columns.
static bool add_root(const Planner *planner, const BoundQuery *query) {
    Plan *plan = planner->plan;
    uint32_t width = query->columns.columns.count;
    plan->result_names = arena_array(planner->arena, width, sizeof(char *), planner->err);
    plan->result_sources = arena_array(planner->arena, width, sizeof(ColumnSource), planner->err);
    TRY(plan->result_names && plan->result_sources);
    plan->root = node_new(planner, PLAN_PROJECT, query->node);
    TRY(plan->root);

    for (uint32_t i = 0; i < width; i++) {
        const NamedColumn *column = &query->columns.columns.items[i];
        plan->result_names[i] = column->name;
        plan->result_sources[i] = column->source;
        TRY(PLAN_PUSH(planner, &plan->root->outputs, column->expr->column));
        TRY(PLAN_PUSH(planner, &plan->root->project.exprs, column->expr));
    }
    return true;
}

bool bind_statement(const Planner *planner, const AstQuery *query, const CatalogSession *catalog,
                    const PlanOptions *options) {
    Binder binder = {
        .planner = planner, .catalog = catalog, .options = options, .err = planner->err};
    BoundQuery bound;
    TRY(options->rewrite  ? bind_rewrite(&binder, options->rewrite, &bound)
        : options->change ? bind_change(&binder, options->change, &bound)
                          : bind_query(&binder, query, NULL, &bound));
    TRY(check_list_readable(&bound.columns, planner->err));
    TRY(decorrelate(planner, &bound.node));
    TRY(ctes_resolve(planner, &binder.ctes, &bound.node));
    return add_root(planner, &bound);
}
