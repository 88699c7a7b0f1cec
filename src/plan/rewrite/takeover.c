#include "plan/rewrite/takeover.h"

#include "plan/stack.h"

bool takeover_begin(const Planner *planner, PlanNode **slot, Takeover *out) {
    TRY(add_pass_through(planner, slot));
    *out = (Takeover){.project = *slot};
    return column_list_index(planner, out->project->outputs, &out->places);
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
