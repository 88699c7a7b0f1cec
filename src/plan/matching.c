#include "plan/matching.h"

#include "plan/replace.h"
#include "plan/share.h"
#include "plan/sides.h"
#include "plan/stack.h"

bool matching_begin(const Planner *planner, JoinKind kind, PlanNode **node, MatchedSide *out) {
    *out = (MatchedSide){.shared = (*node)->inputs.items[SIDE_RIGHT]};
    ColumnId number = 0;
    TRY(stack_numbering(planner, &out->shared, &number));
    TRY(begin_share(planner, out->shared, &out->reader));
    PlanNode *candidates = reuse_new(planner, out->reader->reuse.id, out->shared->outputs);
    TRY(candidates);
    Replacements columns = {.planner = planner};
    for (uint32_t i = 0; i < out->reader->outputs.count; i++)
        TRY(replacements_add(&columns, out->reader->outputs.items[i],
                             column_expr(planner, candidates->outputs.items[i], 0)));
    TRY(out->number = column_expr(planner, number, 0));
    out->matched_number = replacement_of(&columns, number);

    JoinPlan join = {.kind = kind, .conditions = (*node)->join.conditions};
    *node = node_input(*node);
    return stack_join(planner, join, candidates, node) && replace_in_node(&columns, *node);
}

bool matching_end(const Planner *planner, const MatchedSide *side, JoinKind kind, PlanNode **node) {
    ExprBuilder builder = planner_builder(planner, 0);
    JoinPlan join = {.kind = kind};
    const Expr *same = build_compare(&builder, COMPARE_EQUAL, side->matched_number, side->number);
    TRY(same && PLAN_PUSH(planner, &join.conditions, same));
    TRY(stack_join(planner, join, side->reader, node));
    return share_wrap(planner, side->reader->reuse.id, side->shared, node);
}
