// Finds what varies from one step of a recursion to the next.
#include "plan/recursion.h"

#include "plan/sides.h"

bool varies_with_step(const PlanNode *node, VaryingShares varying) {
    for (uint32_t i = 0; i < node->inputs.count; i++)
        if (varies_with_step(node->inputs.items[i], varying)) return true;
    return node->kind == PLAN_REUSE && varying[node->reuse.id];
}

static void mark_varying(const PlanNode *node, bool *varying) {
    for (uint32_t turn = 0; turn < node->inputs.count; turn++) {
        const PlanNode *input = node->inputs.items[node_input_at_turn(node, turn)];
        mark_varying(input, varying);
        if (node->kind == PLAN_SHARE && turn == 0)
            varying[node->share.id] = varies_with_step(input, varying);
    }
}

bool find_varying_shares(const Plan *plan, const PlanNode *recursion, Arena *arena,
                         VaryingShares *out, Error *err) {
    bool *varying = arena_array(arena, plan->share_count, sizeof(bool), err);
    TRY(*out = varying);
    varying[recursion->recursion.id] = true;
    mark_varying(recursion->inputs.items[RECURSION_STEP], varying);
    return true;
}

bool recursion_is_endless(const PlanNode *recursion) {
    const PlanNode *step = recursion->inputs.items[RECURSION_STEP];
    while (step->kind == PLAN_PROJECT)
        step = node_input(step);
    return !recursion->recursion.distinct && step->kind == PLAN_REUSE &&
           step->reuse.id == recursion->recursion.id;
}

// A join that notes which of its build rows had a match cannot keep them for the next step.
static bool can_keep_build(JoinKind kind) {
    return kind != JOIN_RIGHT_SEMI && !join_keeps_unmatched(kind, SIDE_RIGHT);
}

// Says whether the node varies.
static bool orient_step(PlanNode *node, VaryingShares varying) {
    if (node->kind != PLAN_JOIN) {
        bool varies = node->kind == PLAN_REUSE && varying[node->reuse.id];
        for (uint32_t i = 0; i < node->inputs.count; i++)
            varies |= orient_step(node->inputs.items[i], varying);
        return varies;
    }
    JoinPlan *join = &node->join;
    bool left_varies = orient_step(node->inputs.items[SIDE_LEFT], varying);
    bool right_varies = orient_step(node->inputs.items[SIDE_RIGHT], varying);
    bool swaps = right_varies && !left_varies && join->kind != JOIN_MARK && !join->nearest &&
                 can_keep_build(join_kind_mirror(join->kind));
    if (swaps) join_swap_sides(node);
    join->is_repeated |= left_varies || right_varies;
    return left_varies || right_varies;
}

// Outer recursions go first, since the inner ones take more steps and so have the last word.
static bool orient_below(const Planner *planner, PlanNode *node) {
    if (node->kind == PLAN_RECURSION) {
        VaryingShares varying;
        TRY(find_varying_shares(planner->plan, node, planner->arena, &varying, planner->err));
        orient_step(node->inputs.items[RECURSION_STEP], varying);
    }
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(orient_below(planner, node->inputs.items[i]));
    return true;
}

bool orient_recursive_joins(const Planner *planner) {
    return orient_below(planner, planner->plan->root);
}
