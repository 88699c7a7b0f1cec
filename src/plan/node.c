// Makes and edits the nodes and columns of a plan.
#include "plan/node.h"

#include "plan/sides.h"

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

bool column_exprs(const Planner *planner, ColumnList columns, ExprList *out) {
    *out = (ExprList){0};
    for (uint32_t i = 0; i < columns.count; i++) {
        const Expr *expr = column_expr(planner, columns.items[i], 0);
        TRY(expr && PLAN_PUSH(planner, out, expr));
    }
    return true;
}

bool column_list_append(const Planner *planner, ColumnList *list, ColumnList more) {
    for (uint32_t i = 0; i < more.count; i++)
        TRY(PLAN_PUSH(planner, list, more.items[i]));
    return true;
}

bool column_list_index(const Planner *planner, ColumnList columns, HashIndex *out) {
    *out = (HashIndex){0};
    for (uint32_t i = 0; i < columns.count; i++)
        TRY(hash_index_add(out, columns.items[i], planner->arena, planner->err));
    return true;
}

PlanNode *node_new(const Planner *planner, PlanKind kind, PlanNode *input) {
    PlanNode *node = arena_alloc(planner->arena, sizeof *node, planner->err);
    if (!node || (input && !PLAN_PUSH(planner, &node->inputs, input))) return NULL;
    node->kind = kind;
    return node;
}

bool node_set_outputs(const Planner *planner, PlanNode *node, ColumnList outputs) {
    node->outputs = (ColumnList){0};
    return column_list_append(planner, &node->outputs, outputs);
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
    HashIndex index;
    TRY(column_list_index(planner, old->columns, &index));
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

bool node_only_picks_columns(const PlanNode *node) {
    if (node->kind != PLAN_PROJECT) return false;
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        const Expr *expr = node->project.exprs.items[i];
        if (expr->kind != EXPR_COLUMN || expr->column != node->outputs.items[i]) return false;
    }
    return true;
}

bool node_tree_has(const PlanNode *node, PlanKind kind) {
    if (node->kind == kind) return true;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        if (node_tree_has(node->inputs.items[i], kind)) return true;
    return false;
}

bool node_has_branches(const PlanNode *node) {
    while (node->inputs.count == 1)
        node = node_input(node);
    return node->inputs.count > 1;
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

bool add_computed(const Planner *planner, PlanNode *project, const char *name, const Expr **expr) {
    ColumnId output = 0;
    TRY(column_new(planner, name, (*expr)->type, &output));
    TRY(project_column(planner, project, output, *expr));
    *expr = column_expr(planner, output, (*expr)->position);
    return *expr != NULL;
}
