// Builds, rewrites and tests parts of a plan for decorrelation.
#include "plan/decorrelate/edit.h"

#include "expr/simplify/simplify.h"
#include "plan/share.h"

bool add_conditions(const Planner *planner, ExprList more, ExprList *list) {
    for (uint32_t i = 0; i < more.count; i++)
        TRY(add_conjuncts(planner, more.items[i], list));
    return true;
}

bool column_exprs(const Planner *planner, ColumnList columns, ExprList *out) {
    *out = (ExprList){0};
    for (uint32_t i = 0; i < columns.count; i++) {
        const Expr *expr = column_expr(planner, columns.items[i], 0);
        TRY(expr && PLAN_PUSH(planner, out, expr));
    }
    return true;
}

bool only_if(const Planner *planner, const Expr *condition, const Expr **expr) {
    ExprBuilder builder = planner_builder(planner, condition->position);
    Type type = (*expr)->type;
    const Expr *args[] = {condition, *expr, build_constant(&builder, value_null(type))};
    TRY(args[2]);
    *expr = build_node(&builder, (Expr){.kind = EXPR_CASE, .type = type}, args, COUNT_OF(args));
    return *expr != NULL;
}

bool stack_filter(const Planner *planner, ExprList conditions, PlanNode **node) {
    if (conditions.count == 0) return true;
    TRY(node_wrap(planner, PLAN_FILTER, node));
    (*node)->filter.conditions = conditions;
    return true;
}

bool stack_limit(const Planner *planner, uint64_t limit, PlanNode **node) {
    TRY(node_wrap(planner, PLAN_LIMIT, node));
    (*node)->limit.limit = limit;
    return true;
}

bool stack_join(const Planner *planner, JoinPlan join, PlanNode *right, PlanNode **node) {
    TRY(node_wrap(planner, PLAN_JOIN, node));
    PlanNode *above = *node;
    above->join = join;
    TRY(PLAN_PUSH(planner, &above->inputs, right));
    if (join.kind == JOIN_MARK) return PLAN_PUSH(planner, &above->outputs, join.mark);
    if (join.kind == JOIN_SEMI || join.kind == JOIN_ANTI) return true;
    for (uint32_t i = 0; i < right->outputs.count; i++)
        TRY(PLAN_PUSH(planner, &above->outputs, right->outputs.items[i]));
    return true;
}

static bool add_output(const Planner *planner, PlanNode *node, ColumnId column, const Expr **out) {
    TRY(*out = column_expr(planner, column, 0));
    return PLAN_PUSH(planner, &node->outputs, column);
}

bool aggregate_add_call(const Planner *planner, PlanNode *node, const char *name, const Expr *arg,
                        const Expr **output) {
    ExprBuilder builder = planner_builder(planner, 0);
    PlanAggregate aggregate = {0};
    TRY(build_aggregate(&builder, name, &arg, arg ? 1 : 0, &aggregate.call));
    TRY(column_new(planner, name, aggregate.call.type, &aggregate.output));
    TRY(PLAN_PUSH(planner, &node->aggregate.aggregates, aggregate));
    return add_output(planner, node, aggregate.output, output);
}

bool aggregate_add_key(const Planner *planner, PlanNode *node, const Expr *key,
                       const Expr **output) {
    GroupKey group_key = {.expr = key};
    TRY(key->kind == EXPR_COLUMN
            ? column_like(planner, key->column, &group_key.output)
            : column_new(planner, UNNAMED_COLUMN, key->type, &group_key.output));
    TRY(PLAN_PUSH(planner, &node->aggregate.keys, group_key));
    return add_output(planner, node, group_key.output, output);
}

bool hand_on(const Planner *planner, PlanNode *node, ColumnList columns) {
    ColumnSet own, offered[2] = {0};
    TRY(column_set_of(planner, node->outputs, &own));
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(column_set_of(planner, node->inputs.items[i]->outputs, &offered[i]));
    for (uint32_t i = 0; i < columns.count; i++) {
        ColumnId column = columns.items[i];
        bool is_offered = column_set_has(offered[0], column) || column_set_has(offered[1], column);
        if (!is_offered || column_set_has(own, column)) continue;
        TRY(node->kind == PLAN_PROJECT
                ? project_column(planner, node, column, column_expr(planner, column, 0))
                : PLAN_PUSH(planner, &node->outputs, column));
    }
    return true;
}

bool set_counts_aside(const Planner *planner, PlanNode *total, PlanNode **mend) {
    ExprBuilder builder = planner_builder(planner, 0);
    TRY(*mend = node_new(planner, PLAN_PROJECT, NULL));
    total->outputs = (ColumnList){0};
    for (uint32_t i = 0; i < total->aggregate.aggregates.count; i++) {
        PlanAggregate *aggregate = &total->aggregate.aggregates.items[i];
        if (!aggregate_bounds(&aggregate->call, (Bounds){0}, true).may_be_null) {
            ColumnId old = aggregate->output;
            TRY(column_like(planner, old, &aggregate->output));
            const Expr *args[] = {
                column_expr(planner, aggregate->output, 0),
                build_constant(&builder, aggregate_empty_result(&aggregate->call))};
            TRY(args[0] && args[1]);
            TRY(project_column(planner, *mend, old, build_coalesce(&builder, args, 2)));
        }
        TRY(PLAN_PUSH(planner, &total->outputs, aggregate->output));
    }
    return true;
}

bool stack_mend(const Planner *planner, PlanNode *mend, PlanNode **node) {
    if (mend->outputs.count == 0) return true;
    TRY(PLAN_PUSH(planner, &mend->inputs, *node));
    *node = mend;
    return hand_on(planner, mend, node_input(mend)->outputs);
}

// An id serves as its own hash, so a match is exact.
bool replacements_add(Replacements *replacements, ColumnId column, const Expr *expr) {
    const Planner *planner = replacements->planner;
    TRY(expr && PLAN_PUSH(planner, &replacements->exprs, expr));
    return hash_index_add(&replacements->columns, column, planner->arena, planner->err);
}

static const Expr *replacement_of(const Replacements *replacements, ColumnId column) {
    uint32_t item = hash_index_first(&replacements->columns, column);
    return item == NO_ITEM ? NULL : replacements->exprs.items[item];
}

static bool replace_column(void *replacements, const Expr *node, const Expr **out, Error *err) {
    UNUSED(err);
    if (node->kind == EXPR_COLUMN) *out = replacement_of(replacements, node->column);
    return true;
}

bool replace_in_expr(Replacements *replacements, const Expr **expr) {
    const Planner *planner = replacements->planner;
    return expr_rewrite(*expr, replace_column, replacements, planner->arena, expr, planner->err);
}

static bool visit_replacing(void *replacements, const Expr **expr) {
    return replace_in_expr(replacements, expr);
}

bool replace_in_node(Replacements *replacements, PlanNode *node) {
    return node_visit_exprs(replacements->planner, node, visit_replacing, replacements);
}

bool replace_in_tree(Replacements *replacements, PlanNode *node) {
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(replace_in_tree(replacements, node->inputs.items[i]));
    return replace_in_node(replacements, node);
}

static void renumber(const Replacements *ids, ColumnId *column) {
    const Expr *replacement = replacement_of(ids, *column);
    if (replacement) *column = replacement->column;
}

static void renumber_list(const Replacements *ids, ColumnList columns) {
    for (uint32_t i = 0; i < columns.count; i++)
        renumber(ids, &columns.items[i]);
}

static void renumber_own_columns(const Replacements *ids, PlanNode *node) {
    renumber_list(ids, node->outputs);
    switch (node->kind) {
    case PLAN_SCAN: renumber_list(ids, node->scan.columns); break;
    case PLAN_AGGREGATE:
        for (uint32_t i = 0; i < node->aggregate.keys.count; i++)
            renumber(ids, &node->aggregate.keys.items[i].output);
        for (uint32_t i = 0; i < node->aggregate.aggregates.count; i++)
            renumber(ids, &node->aggregate.aggregates.items[i].output);
        break;
    case PLAN_SORT:
        for (uint32_t i = 0; i < node->sort.keys.count; i++)
            renumber(ids, &node->sort.keys.items[i].column);
        break;
    case PLAN_JOIN:
        if (node->join.kind == JOIN_MARK) renumber(ids, &node->join.mark);
        break;
    case PLAN_EXPAND:
        for (uint32_t i = 0; i < node->expand.generators.count; i++)
            renumber(ids, &node->expand.generators.items[i].output);
        break;
    case PLAN_NUMBER: renumber(ids, &node->numbering.output); break;
    case PLAN_WINDOW:
        renumber_list(ids, node->window.partition);
        for (uint32_t i = 0; i < node->window.order.count; i++)
            renumber(ids, &node->window.order.items[i].column);
        for (uint32_t i = 0; i < node->window.calls.count; i++)
            renumber(ids, &node->window.calls.items[i].output);
        break;
    case PLAN_RECURSION: renumber_list(ids, node->recursion.columns); break;
    case PLAN_REUSE: renumber_list(ids, node->reuse.sources); break; // Of a working table.
    case PLAN_UNION:
    case PLAN_RECEIVE:
    case PLAN_VALUES:
    case PLAN_FILTER:
    case PLAN_PROJECT:
    case PLAN_LIMIT:
    case PLAN_SHARE: break;
    }
}

static bool renumber_tree(Replacements *ids, PlanNode *node) {
    // What a share keeps is seen only under other ids.
    uint32_t input_count = node->kind == PLAN_SHARE ? 1 : node->inputs.count;
    for (uint32_t i = 0; i < input_count; i++)
        TRY(renumber_tree(ids, node->inputs.items[i]));
    renumber_own_columns(ids, node);
    return replace_in_node(ids, node);
}

static bool renumber_outputs(const Planner *planner, PlanNode *node) {
    Replacements ids = {.planner = planner};
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        ColumnId id = 0;
        TRY(column_like(planner, node->outputs.items[i], &id));
        TRY(replacements_add(&ids, node->outputs.items[i], column_expr(planner, id, 0)));
    }
    return renumber_tree(&ids, node);
}

bool begin_share(const Planner *planner, PlanNode *node, PlanNode **reader) {
    TRY(*reader = node_new(planner, PLAN_REUSE, NULL));
    TRY(node_set_outputs(planner, *reader, node->outputs));
    TRY(renumber_outputs(planner, node));
    (*reader)->reuse.id = share_new_id(planner);
    for (uint32_t i = 0; i < node->outputs.count; i++)
        TRY(PLAN_PUSH(planner, &(*reader)->reuse.sources, node->outputs.items[i]));
    return true;
}

bool expr_is_delicate(const Planner *planner, const Expr *expr) {
    if (expr_is_volatile(expr)) return true;
    if (!expr_can_fail(expr)) return false;
    Error ignored; // Without memory to find out, the careful answer will do.
    return !expr_simplify(expr, planner->arena, &expr, &ignored) || expr_can_fail(expr);
}

typedef struct Search {
    const Planner *planner;
    ColumnSet columns;
    bool found;
} Search;

static bool visit_delicate(void *context, const Expr **expr) {
    Search *search = context;
    search->found = search->found || expr_is_delicate(search->planner, *expr);
    return true;
}

static bool visit_reading(void *context, const Expr **expr) {
    Search *search = context;
    search->found = search->found || expr_reads_any(*expr, search->columns);
    return true;
}

bool node_is_delicate(const Planner *planner, PlanNode *node, bool *found) {
    Search search = {.planner = planner,
                     .found = *found || node->kind == PLAN_EXPAND || node->kind == PLAN_RECURSION};
    TRY(node_visit_exprs(planner, node, visit_delicate, &search));
    *found = search.found;
    return true;
}

bool tree_is_delicate(const Planner *planner, PlanNode *node, bool *found) {
    TRY(node_is_delicate(planner, node, found));
    for (uint32_t i = 0; i < node->inputs.count && !*found; i++)
        TRY(tree_is_delicate(planner, node->inputs.items[i], found));
    return true;
}

bool node_reads(const Planner *planner, PlanNode *node, ColumnSet columns, bool *found) {
    Search search = {.columns = columns, .found = *found};
    TRY(node_visit_exprs(planner, node, visit_reading, &search));
    *found = search.found;
    return true;
}

bool tree_reads(const Planner *planner, PlanNode *node, ColumnSet columns, bool *found) {
    TRY(node_reads(planner, node, columns, found));
    for (uint32_t i = 0; i < node->inputs.count && !*found; i++)
        TRY(tree_reads(planner, node->inputs.items[i], columns, found));
    return true;
}
