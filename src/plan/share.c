// Makes the nodes that share a subplan.
#include "plan/share.h"

#include "plan/replace.h"
#include "plan/stack.h"
#include "plan/visit.h"

static bool add_reused_column(const Planner *planner, PlanNode *node, ColumnId source) {
    ColumnId output = 0;
    TRY(column_like(planner, source, &output));
    TRY(PLAN_PUSH(planner, &node->reuse.sources, source));
    return PLAN_PUSH(planner, &node->outputs, output);
}

PlanNode *reuse_new(const Planner *planner, uint32_t id, ColumnList sources) {
    PlanNode *node = node_new(planner, PLAN_REUSE, NULL);
    if (!node) return NULL;
    node->reuse.id = id;
    for (uint32_t i = 0; i < sources.count; i++)
        if (!add_reused_column(planner, node, sources.items[i])) return NULL;
    return node;
}

static bool renumber(void *ids, ColumnId *column) {
    const Expr *replacement = replacement_of(ids, *column);
    if (replacement) *column = replacement->column;
    return true;
}

static bool renumber_tree(Replacements *ids, PlanNode *node) {
    // What a share keeps is seen only under other ids.
    uint32_t input_count = node->kind == PLAN_SHARE ? 1 : node->inputs.count;
    for (uint32_t i = 0; i < input_count; i++)
        TRY(renumber_tree(ids, node->inputs.items[i]));
    for (uint32_t i = 0; i < node->outputs.count; i++)
        TRY(renumber(ids, &node->outputs.items[i]));
    return node_visit_columns(node, renumber, ids) && replace_in_node(ids, node);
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
    return column_list_append(planner, &(*reader)->reuse.sources, node->outputs);
}

bool share_wrap(const Planner *planner, uint32_t id, PlanNode *shared, PlanNode **node) {
    TRY(node_wrap(planner, PLAN_SHARE, node));
    (*node)->share.id = id;
    return PLAN_PUSH(planner, &(*node)->inputs, shared);
}
