// Makes and edits the nodes and columns of a plan.
#include "plan/node.h"

#include "plan/hash_index.h"

void *planner_column_table(const Planner *planner, size_t item_bytes) {
    return arena_array(planner->arena, planner->plan->columns.count, item_bytes, planner->err);
}

bool column_new(const Planner *planner, const char *name, Type type, ColumnId *out) {
    ColumnInfo info = {.name = name, .type = type, .bounds = bounds_of_type(type)};
    *out = planner->plan->columns.count;
    return PLAN_PUSH(planner, &planner->plan->columns, info);
}

bool column_like(const Planner *planner, ColumnId model, ColumnId *out) {
    ColumnInfo info = planner->plan->columns.items[model];
    return column_new(planner, info.name, info.type, out);
}

const Expr *column_expr(const Planner *planner, ColumnId column, int32_t position) {
    ExprBuilder builder = planner_builder(planner, position);
    return build_column(&builder, column, planner->plan->columns.items[column].type);
}

PlanNode *node_new(const Planner *planner, PlanKind kind, PlanNode *input) {
    PlanNode *node = arena_alloc(planner->arena, sizeof *node, planner->err);
    if (!node || (input && !PLAN_PUSH(planner, &node->inputs, input))) return NULL;
    node->kind = kind;
    return node;
}

bool node_wrap(const Planner *planner, PlanKind kind, PlanNode **node) {
    ColumnList outputs = (*node)->outputs;
    PlanNode *above = node_new(planner, kind, *node);
    TRY(above);
    TRY(node_set_outputs(planner, above, outputs));
    *node = above;
    return true;
}

bool add_pass_through(const Planner *planner, PlanNode **node) {
    TRY(node_wrap(planner, PLAN_PROJECT, node));
    for (uint32_t i = 0; i < (*node)->outputs.count; i++) {
        const Expr *column = column_expr(planner, (*node)->outputs.items[i], 0);
        TRY(column);
        TRY(PLAN_PUSH(planner, &(*node)->project.exprs, column));
    }
    return true;
}

bool node_number_rows(const Planner *planner, PlanNode **node, ColumnId *number) {
    TRY(column_new(planner, "row_number", type_of(TYPE_INT64), number));
    TRY(node_wrap(planner, PLAN_NUMBER, node));
    (*node)->numbering.output = *number;
    return PLAN_PUSH(planner, &(*node)->outputs, *number);
}

bool node_set_outputs(const Planner *planner, PlanNode *node, ColumnList outputs) {
    node->outputs = (ColumnList){0};
    for (uint32_t i = 0; i < outputs.count; i++)
        TRY(PLAN_PUSH(planner, &node->outputs, outputs.items[i]));
    return true;
}

void node_become_values(PlanNode *node, uint32_t row_count) {
    assert(row_count == 0 || node->outputs.count == 0);
    *node = (PlanNode){
        .kind = PLAN_VALUES, .outputs = node->outputs, .values = {.row_count = row_count}};
}

bool node_become_project(const Planner *planner, PlanNode *node, PlanNode *input) {
    ColumnList outputs = node->outputs;
    *node = (PlanNode){.kind = PLAN_PROJECT, .estimated_rows = node->estimated_rows};
    for (uint32_t i = 0; i < outputs.count; i++)
        TRY(project_column(planner, node, outputs.items[i],
                           column_expr(planner, outputs.items[i], 0)));
    return PLAN_PUSH(planner, &node->inputs, input);
}

static bool scan_add_column(const Planner *planner, ScanPlan *scan, const ScanPlan *from,
                            uint32_t index) {
    TRY(PLAN_PUSH(planner, &scan->columns, from->columns.items[index]));
    return PLAN_PUSH(planner, &scan->positions, from->positions.items[index]);
}

bool scan_keep_columns(const Planner *planner, PlanNode *node, const bool *needed) {
    const ScanPlan *old = &node->scan;
    HashIndex index = {0}; // An id serves as its own hash, so a match is exact.
    for (uint32_t i = 0; i < old->columns.count; i++)
        TRY(hash_index_add(&index, old->columns.items[i], planner->arena, planner->err));
    bool *is_output = arena_array(planner->arena, old->columns.count, sizeof(bool), planner->err);
    TRY(is_output);

    ScanPlan scan = {.table = old->table, .filters = old->filters, .threshold = old->threshold};
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        uint32_t at = hash_index_first(&index, node->outputs.items[i]);
        is_output[at] = true;
        TRY(scan_add_column(planner, &scan, old, at));
    }
    for (uint32_t i = 0; i < old->columns.count; i++)
        if (!is_output[i] && (!needed || needed[old->columns.items[i]]))
            TRY(scan_add_column(planner, &scan, old, i));
    node->scan = scan;
    return true;
}

bool node_gives_no_rows(const PlanNode *node) {
    if (node->kind == PLAN_VALUES) return node->values.row_count == 0;
    bool needs_input_rows =
        node->inputs.count == 1 || node->kind == PLAN_SHARE || node->kind == PLAN_RECURSION;
    return needs_input_rows && !node_is_total(node) && node_gives_no_rows(node_input(node));
}

bool node_gives_one_row(const PlanNode *node) {
    switch (node->kind) {
    case PLAN_VALUES: return node->values.row_count == 1;
    case PLAN_WINDOW:
    case PLAN_PROJECT:
    case PLAN_SORT:
    case PLAN_SHARE: return node_gives_one_row(node_input(node));
    case PLAN_JOIN:
        if (!node_gives_one_row(node_input(node))) return false;
        if (node->join.kind == JOIN_LEFT) return node_gives_at_most_one_row(node->inputs.items[1]);
        if (node->join.kind != JOIN_INNER) return node->join.kind == JOIN_MARK;
        return node->join.conditions.count + node->join.keys.count + node->join.ranges.count == 0 &&
               node_gives_one_row(node->inputs.items[1]);
    default: return node_is_total(node);
    }
}

bool node_gives_at_most_one_row(const PlanNode *node) {
    switch (node->kind) {
    case PLAN_LIMIT: return node->limit.limit <= 1 || node_gives_at_most_one_row(node_input(node));
    case PLAN_FILTER:
    case PLAN_PROJECT:
    case PLAN_SORT:
    case PLAN_SHARE: return node_gives_at_most_one_row(node_input(node));
    default: return node_gives_one_row(node);
    }
}

bool node_has_branches(const PlanNode *node) {
    while (node->inputs.count == 1)
        node = node_input(node);
    return node->inputs.count > 1;
}

uint32_t column_list_find(ColumnList columns, ColumnId column) {
    uint32_t at = 0;
    while (at < columns.count && columns.items[at] != column)
        at++;
    return at;
}

bool node_input_has(const PlanNode *node, ColumnId column) {
    ColumnList columns = node_input(node)->outputs;
    return column_list_find(columns, column) < columns.count;
}

const Expr *node_definition(const PlanNode *node, ColumnId column) {
    if (node->kind == PLAN_PROJECT) {
        uint32_t at = column_list_find(node->outputs, column);
        return at < node->outputs.count ? node->project.exprs.items[at] : NULL;
    }
    for (uint32_t i = 0; node->kind == PLAN_AGGREGATE && i < node->aggregate.keys.count; i++)
        if (node->aggregate.keys.items[i].output == column)
            return node->aggregate.keys.items[i].expr;
    return NULL;
}

bool project_column(const Planner *planner, PlanNode *project, ColumnId output, const Expr *expr) {
    TRY(expr);
    TRY(PLAN_PUSH(planner, &project->outputs, output));
    return PLAN_PUSH(planner, &project->project.exprs, expr);
}

static bool visit_list(ExprList list, ExprVisitor *visitor, void *context) {
    for (uint32_t i = 0; i < list.count; i++)
        TRY(visitor(context, &list.items[i]));
    return true;
}

static bool visit_call(const Planner *planner, AggregateCall *call, ExprVisitor *visitor,
                       void *context) {
    if (call->arg_count == 0) return true;
    ExprList args = {.items = (const Expr **)call->args, .count = call->arg_count};
    if (!planner) return visit_list(args, visitor, context);
    args.items = arena_copy(planner->arena, call->args, args.count * sizeof(Expr *), planner->err);
    TRY(args.items);
    call->args = args.items;
    return visit_list(args, visitor, context);
}

static bool visit_aggregate(const Planner *planner, AggregatePlan *plan, ExprVisitor *visitor,
                            void *context) {
    for (uint32_t i = 0; i < plan->keys.count; i++)
        TRY(visitor(context, &plan->keys.items[i].expr));
    for (uint32_t i = 0; i < plan->aggregates.count; i++) {
        PlanAggregate *aggregate = &plan->aggregates.items[i];
        if (aggregate->filter) TRY(visitor(context, &aggregate->filter));
        TRY(visit_call(planner, &aggregate->call, visitor, context));
    }
    return true;
}

static bool visit_window_call(const Planner *planner, WindowCall *call, ExprVisitor *visitor,
                              void *context) {
    const Expr **optional[] = {&call->aggregate.filter, &call->frame.start.offset,
                               &call->frame.end.offset};
    for (size_t i = 0; i < COUNT_OF(optional); i++)
        if (*optional[i]) TRY(visitor(context, optional[i]));
    TRY(visit_list(call->function.args, visitor, context));
    return visit_call(planner, &call->aggregate.call, visitor, context);
}

static bool visit_join(JoinPlan *join, ExprVisitor *visitor, void *context) {
    for (uint32_t i = 0; i < join->keys.count; i++) {
        TRY(visitor(context, &join->keys.items[i].left));
        TRY(visitor(context, &join->keys.items[i].right));
    }
    for (uint32_t i = 0; i < join->ranges.count; i++) {
        TRY(visitor(context, &join->ranges.items[i].left));
        TRY(visitor(context, &join->ranges.items[i].right));
    }
    TRY(visit_list(join->conditions, visitor, context));
    return !join->test || visitor(context, &join->test);
}

bool node_visit_exprs(const Planner *planner, PlanNode *node, ExprVisitor *visitor, void *context) {
    switch (node->kind) {
    case PLAN_SCAN: return visit_list(node->scan.filters, visitor, context);
    case PLAN_VALUES: return visit_list(node->values.cells, visitor, context);
    case PLAN_FILTER: return visit_list(node->filter.conditions, visitor, context);
    case PLAN_EXPAND:
        for (uint32_t i = 0; i < node->expand.generators.count; i++)
            TRY(visit_list(node->expand.generators.items[i].args, visitor, context));
        return true;
    case PLAN_NUMBER: return visit_list(node->numbering.keys, visitor, context);
    case PLAN_PROJECT: return visit_list(node->project.exprs, visitor, context);
    case PLAN_AGGREGATE: return visit_aggregate(planner, &node->aggregate, visitor, context);
    case PLAN_JOIN: return visit_join(&node->join, visitor, context);
    case PLAN_WINDOW:
        for (uint32_t i = 0; i < node->window.calls.count; i++)
            TRY(visit_window_call(planner, &node->window.calls.items[i], visitor, context));
        return true;
    case PLAN_UNION:
    case PLAN_RECURSION:
    case PLAN_SORT:
    case PLAN_SHARE:
    case PLAN_REUSE:
    case PLAN_RECEIVE:
    case PLAN_LIMIT: break;
    }
    return true;
}
