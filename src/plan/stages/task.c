// What one task of a stage runs and reads.
#include "plan/stages/part.h"

// Whether the task runs that input of the node. If so, `*task` becomes its number there.
static bool enter_input(const PlanStage *stage, const PlanNode *node, uint32_t input,
                        uint32_t *task) {
    const TaskRange *branches = stage->layouts[node->number].branches;
    if (!branches) return true;
    *task -= branches[input].first;
    return *task < branches[input].count;
}

// NULL if the task does not run it.
static const PlanNode *find_receive(const PlanStage *stage, const PlanNode *node, uint32_t input,
                                    uint32_t *task) {
    if (node->kind == PLAN_RECEIVE) return node->receive.input == input ? node : NULL;
    for (uint32_t i = 0, own = *task; i < node->inputs.count; i++) {
        *task = own;
        if (!enter_input(stage, node, i, task)) continue;
        const PlanNode *found = find_receive(stage, node->inputs.items[i], input, task);
        if (found) return found;
    }
    return NULL;
}

TaskInput stage_task_input(const PlanStages *stages, uint32_t stage, uint32_t task,
                           uint32_t input) {
    const PlanStage *reader = &stages->items[stage];
    if (reader->exchange == EXCHANGE_RANGE && input == reader->plan->exchange.sample_input)
        return (TaskInput){.stage = reader->sample_stage, .task_count = reader->task_count};
    const PlanNode *receive = find_receive(reader, reader->plan->root, input, &task);
    if (!receive) return (TaskInput){0};
    uint32_t number = receive->receive.stage;
    if (reader->layouts[receive->number].reads_own_task)
        return (TaskInput){.stage = number, .first_task = task, .task_count = 1};
    const PlanStage *sender = &stages->items[number];
    return (TaskInput){.stage = number,
                       .task_count = sender->task_count,
                       .output = sender->output_count > 1 ? task : 0};
}

static bool copy_for_task(const Planner *planner, const PlanStage *stage, const PlanNode *node,
                          uint32_t task, PlanNode **out) {
    const NodeLayout *layout = &stage->layouts[node->number];
    PlanNode *copy = *out = copy_node(planner, node);
    TRY(copy);
    copy->estimated_rows /= layout->task_count;
    if (layout->shares.count > 0) copy->scan.table = layout->shares.items[task];
    if (layout->branches) copy->union_all = (UnionPlan){0};
    copy->inputs.count = 0;
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        uint32_t within = task;
        if (!enter_input(stage, node, i, &within)) continue;
        PlanNode **input = &copy->inputs.items[copy->inputs.count++];
        TRY(copy_for_task(planner, stage, node->inputs.items[i], within, input));
        if (layout->branches)
            TRY(PLAN_PUSH(planner, &copy->union_all.sources, node->union_all.sources.items[i]));
    }
    return true;
}

bool stage_task_plan(const PlanStage *stage, uint32_t task, Arena *arena, const Plan **out,
                     Error *err) {
    Plan *plan = arena_copy(arena, stage->plan, sizeof *plan, err);
    TRY(*out = plan);
    plan->exchange.task = task;
    Planner planner = {plan, arena, plan->session, err};
    return copy_for_task(&planner, stage, stage->plan->root, task, &plan->root);
}
