// A column's id serves as its own hash, so a match is exact.
#include "plan/rewrite/takeover.h"

bool takeover_begin(const Planner *planner, PlanNode **slot, Takeover *out) {
    TRY(add_pass_through(planner, slot));
    *out = (Takeover){.project = *slot};
    ColumnList outputs = out->project->outputs;
    for (uint32_t i = 0; i < outputs.count; i++)
        TRY(hash_index_add(&out->places, outputs.items[i], planner->arena, planner->err));
    return true;
}

bool takeover_renumber(const Planner *planner, const Takeover *takeover, PlanAggregate *aggregate) {
    uint32_t at = hash_index_first(&takeover->places, aggregate->output);
    TRY(column_like(planner, aggregate->output, &aggregate->output));
    for (; at != NO_ITEM; at = hash_index_next(&takeover->places, at))
        node_input(takeover->project)->outputs.items[at] = aggregate->output;
    return true;
}

void takeover_define(const Takeover *takeover, ColumnId column, const Expr *expr) {
    uint32_t at = hash_index_first(&takeover->places, column);
    for (; at != NO_ITEM; at = hash_index_next(&takeover->places, at))
        takeover->project->project.exprs.items[at] = expr;
}
