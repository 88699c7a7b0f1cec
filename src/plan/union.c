// Makes and edits unions.
#include "plan/union.h"

bool union_add_input(const Planner *planner, PlanNode *node, PlanNode *input, ColumnList sources) {
    bool makes_outputs = node->inputs.count == 0 && node->outputs.count == 0;
    ColumnList own = {0};
    for (uint32_t i = 0; i < sources.count; i++) {
        TRY(PLAN_PUSH(planner, &own, sources.items[i]));
        if (!makes_outputs) continue;
        ColumnId output = 0;
        TRY(column_like(planner, sources.items[i], &output));
        TRY(PLAN_PUSH(planner, &node->outputs, output));
    }
    assert(own.count == node->outputs.count);
    TRY(PLAN_PUSH(planner, &node->union_all.sources, own));
    return PLAN_PUSH(planner, &node->inputs, input);
}

static bool only_renames(const PlanNode *node) {
    if (node->kind != PLAN_PROJECT) return false;
    for (uint32_t i = 0; i < node->outputs.count; i++)
        if (node->project.exprs.items[i]->kind != EXPR_COLUMN) return false;
    return true;
}

static bool add_flattened(const Planner *planner, PlanNode *node, PlanNode *input,
                          ColumnList sources) {
    for (; only_renames(input); input = node_input(input))
        for (uint32_t i = 0; i < sources.count; i++)
            sources.items[i] = node_definition(input, sources.items[i])->column;
    if (input->kind != PLAN_UNION) return union_add_input(planner, node, input, sources);

    for (uint32_t branch = 0; branch < input->inputs.count; branch++) {
        const ColumnId *lower = input->union_all.sources.items[branch].items;
        ColumnList picked = {0};
        for (uint32_t i = 0; i < sources.count; i++) {
            uint32_t output = column_list_find(input->outputs, sources.items[i]);
            TRY(PLAN_PUSH(planner, &picked, lower[output]));
        }
        TRY(union_add_input(planner, node, input->inputs.items[branch], picked));
    }
    return true;
}

bool union_flatten(const Planner *planner, PlanNode *node) {
    PlanNode old = *node;
    *node = (PlanNode){
        .kind = PLAN_UNION, .outputs = old.outputs, .estimated_rows = old.estimated_rows};
    for (uint32_t i = 0; i < old.inputs.count; i++)
        TRY(add_flattened(planner, node, old.inputs.items[i], old.union_all.sources.items[i]));
    return true;
}

bool union_drop_empty_inputs(const Planner *planner, PlanNode *node) {
    ColumnList *sources = node->union_all.sources.items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        if (node_gives_no_rows(node->inputs.items[i])) continue;
        sources[kept] = sources[i];
        node->inputs.items[kept++] = node->inputs.items[i];
    }
    node->inputs.count = node->union_all.sources.count = kept;
    if (kept == 0) node_become_values(node, 0);
    if (kept != 1) return true;

    TRY(node_become_project(planner, node, node_input(node)));
    for (uint32_t i = 0; i < node->outputs.count; i++)
        TRY(node->project.exprs.items[i] = column_expr(planner, sources->items[i], 0));
    return true;
}
