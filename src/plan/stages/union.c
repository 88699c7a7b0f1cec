// Stages a union. Its branches keep their own tasks, one branch's after another's, so the rows keep
// their order and none is moved. Neighbouring branches that have one task each share it.
#include "plan/stages/part.h"

enum { MAX_UNION_TASKS = 2 * MAX_PARTITIONS };

// Gives the number of tasks in all.
static uint64_t assign_tasks(const Part *branches, uint32_t count, TaskRange *out) {
    uint64_t end = 0;
    for (uint32_t i = 0; i < count; i++) {
        bool shares = i > 0 && !part_is_spread(&branches[i]) && !part_is_spread(&branches[i - 1]);
        out[i] = (TaskRange){(uint32_t)(end - shares), branches[i].task_count};
        end += branches[i].task_count - shares;
    }
    return end;
}

bool stage_union(Stager *stager, const PlanNode *node, Part *branches, Part *out) {
    const Planner *planner = &stager->planner;
    uint32_t count = node->inputs.count;
    TaskRange *ranges = arena_array(planner->arena, count, sizeof *ranges, planner->err);
    PlanNode *copy = copy_node(planner, node);
    TRY(ranges && copy);
    uint64_t task_count = assign_tasks(branches, count, ranges);

    const char *reason = task_count > MAX_UNION_TASKS ? "a union has too many branches" : NULL;
    for (uint32_t i = 0; i < count; i++)
        if (branches[i].may_be_endless) reason = "a limit ends a recursion";
    *out = (Part){.task_count = reason ? 1 : (uint32_t)task_count};
    for (uint32_t i = 0; i < count; i++) {
        if (reason) TRY(part_gather(stager, &branches[i], reason));
        if (part_is_spread(out) && branches[i].is_on_driver)
            TRY(part_forward(stager, &branches[i]));
        part_absorb(out, &branches[i]);
        copy->inputs.items[i] = branches[i].root;
    }
    if (part_is_spread(out)) layout_of(stager, copy)->branches = ranges;
    return part_set_root(stager, out, copy);
}
