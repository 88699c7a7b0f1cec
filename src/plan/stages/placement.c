// Follows the keys by which rows were last hashed, so that they are not shuffled again for nothing.
#include "plan/stages/part.h"

static bool is_plain_integer(Type type) {
    return type_is_integer(type) && type.system == 0;
}

// An integer hashes alike in any width.
bool key_column(const Expr *key, ColumnId *out) {
    while (key->kind == EXPR_CAST && is_plain_integer(key->type) &&
           is_plain_integer(key->args[0]->type))
        key = key->args[0];
    if (key->kind == EXPR_COLUMN) *out = key->column;
    return key->kind == EXPR_COLUMN;
}

uint32_t placement_find(ColumnList placed, ExprList keys) {
    uint32_t at = 0;
    for (ColumnId column; at < keys.count; at++)
        if (key_column(keys.items[at], &column) && column_list_has(placed, column)) break;
    return at;
}

bool part_keeps_together(const Part *part, ExprList keys) {
    for (uint32_t i = 0; i < part->placement.count; i++)
        if (placement_find(part->placement.items[i], keys) == keys.count) return false;
    return part->placement.count > 0 || !part_is_spread(part);
}

// The input's column that output number `index` repeats, if there is one.
static bool source_column(const PlanNode *node, uint32_t index, ColumnId *out) {
    *out = node->outputs.items[index];
    if (node->kind == PLAN_PROJECT) return key_column(node->project.exprs.items[index], out);
    if (node->kind != PLAN_AGGREGATE) return true;
    const Expr *key = node_definition(node, *out);
    return key && key_column(key, out);
}

bool placement_pass(const Planner *planner, const PlanNode *node, Placement *placement) {
    Placement passed = {0};
    for (uint32_t key = 0; key < placement->count; key++) {
        ColumnList holders = {0};
        for (uint32_t i = 0; i < node->outputs.count; i++) {
            ColumnId source;
            if (source_column(node, i, &source) && column_list_has(placement->items[key], source))
                TRY(PLAN_PUSH(planner, &holders, node->outputs.items[i]));
        }
        TRY(PLAN_PUSH(planner, &passed, holders));
    }
    *placement = passed;
    return true;
}
