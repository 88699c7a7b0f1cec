// What GROUP BY does once its input has ended: the tasks' tables become one, or go to partitions.
#include "base/machine.h"
#include "exec/aggregate/group_by.h"

static bool flush_last_table(Op *op, uint64_t index, Error *err) {
    GroupBy *group_by = op->global;
    GroupTask *task = group_by->tasks[index];
    bool may_move;
    TRY(group_gate_give_way(&group_by->gates, &task->gate, &task->table, op, &may_move, err));
    assert(may_move);
    TRY(group_task_flush(op, task, err));
    group_table_release(&task->table);
    return group_task_relieve(op, task, err);
}

// Some of the tasks, next to each other.
typedef struct Tasks {
    GroupTask *const *items;
    uint32_t count;
} Tasks;

static Tasks all_tasks(const GroupBy *group_by) {
    return (Tasks){group_by->tasks, group_by->task_count};
}

static GroupTable *largest_table(Tasks tasks) {
    GroupTable *largest = &tasks.items[0]->table;
    for (uint32_t i = 1; i < tasks.count; i++)
        if (group_count(&tasks.items[i]->table) > group_count(largest))
            largest = &tasks.items[i]->table;
    return largest;
}

// Moves all their groups to the largest table.
static bool merge_tables(Op *op, Tasks tasks, Error *err) {
    const GroupHeap *heap = &((const GroupTask *)op->local)->heap;
    GroupTable *into = largest_table(tasks);
    for (uint32_t i = 0; i < tasks.count; i++) {
        GroupTable *from = &tasks.items[i]->table;
        if (from == into) continue;
        for (size_t first = 0; first < group_count(from); first += BATCH_MAX_ROWS) {
            arena_reset(op->scratch);
            RowSpan rows = group_rows(from, first, MIN(BATCH_MAX_ROWS, group_count(from) - first));
            TRY(group_by_merge(op->global, into, rows, heap, op->scratch, err));
        }
        group_table_release(from);
    }
    return true;
}

static bool run_job(Op *op, uint64_t part, Error *err) {
    return aggregate_jobs_run(((const GroupBy *)op->global)->jobs, part, op->arena, err);
}

// With too few groups to keep the workers busy, they share the work on each.
static bool plan_jobs(Op *op, FinishPhase *phase, Error *err) {
    GroupBy *group_by = op->global;
    const GroupTable *table = group_by->only_table;
    if (group_count(table) > 2 * op->shared->max_tasks || group_count(table) == 0) return true;
    TRY(aggregate_set_plan_jobs(&group_by->aggregates, group_states(table, table->view.rows),
                                group_count(table), op->arena, &group_by->jobs, err));
    *phase = (FinishPhase){.count = aggregate_jobs_part_count(group_by->jobs), .run = run_job};
    return true;
}

static bool prepare_second_pass(Op *const *ops, FinishPhase *phase, Error *err) {
    GroupBy *group_by = ops[0]->global;
    GroupGates *gates = &group_by->gates;
    if (gates->stage == GATES_ABANDONED) gates->stage = GATES_UNUSED;
    for (uint32_t i = 0; i < group_by->task_count; i++) {
        GroupTask *task = group_by->tasks[i];
        group_task_release(task);
        task->next_position = 0;
        task->counts = (GroupCounts){0};
        if (gates->stage == GATES_UNUSED)
            task->gate = (GroupGate){0};
        else
            TRY(group_gate_follow(gates, &task->gate, task->arena, err));
    }
    group_by->only_table = NULL;
    group_by->tasks = NULL;
    group_by->read_input_twice = phase->repeats_input = true;
    return true;
}

// ---- Behind gates

// NULL if their input ended before any trial did.
static GroupGate *first_closed_gate(Tasks tasks) {
    for (uint32_t i = 0; i < tasks.count; i++)
        if (tasks.items[i]->gate.tallies) return &tasks.items[i]->gate;
    return NULL;
}

// Leaves them with one table and at most one closed gate.
static bool merge_gated_tasks(Op *op, Tasks tasks, Error *err) {
    GroupGate *into = first_closed_gate(tasks);
    for (uint32_t i = 0; into && i < tasks.count; i++) {
        GroupGate *from = &tasks.items[i]->gate;
        if (from == into) continue;
        group_gate_merge(into, from);
        from->tallies = NULL;
    }
    return merge_tables(op, tasks, err);
}

static bool close_late_gate(Op *op, uint64_t index, Error *err) {
    const GroupBy *group_by = op->global;
    GroupTask *task = group_by->tasks[index];
    return task->gate.tallies || group_gate_close_late(&group_by->gates, group_by->closed_gate,
                                                       &task->gate, &task->table, op, err);
}

static bool merge_neighbours(Op *op, uint64_t index, Error *err) {
    const GroupBy *group_by = op->global;
    uint32_t width = group_by->merged_width, first = (uint32_t)index * width;
    Tasks tasks = {group_by->tasks + first, MIN(width, group_by->task_count - first)};
    return merge_gated_tasks(op, tasks, err);
}

// Each phase merges a few of the last one's results, until one task can merge what is left.
static bool continue_guess(Op *const *ops, FinishPhase *phase, Error *err) {
    GroupBy *group_by = ops[0]->global;
    Tasks all = all_tasks(group_by);
    group_by->merged_width *= FEW_THREADS;
    if (group_by->merged_width < all.count) {
        *phase = (FinishPhase){.count = divide_up(all.count, group_by->merged_width),
                               .run = merge_neighbours};
        return true;
    }
    group_by->merged_width = 0;
    TRY(merge_gated_tasks(ops[0], all, err));
    GroupTable *table = largest_table(all);
    group_by->only_table = table;
    TRY(group_gates_judge(&group_by->gates, first_closed_gate(all), table, ops[0], err));
    if (group_by->gates.stage == GATES_SECOND_PASS) return prepare_second_pass(ops, phase, err);
    return plan_jobs(ops[0], phase, err);
}

// Among many tasks, most may have had too few rows to end their trials, and so hold all their
// groups.
static bool finish_guess(Op *const *ops, FinishPhase *phase, Error *err) {
    GroupBy *group_by = ops[0]->global;
    group_by->merged_width = 1;
    if (group_by->task_count <= FEW_THREADS) return continue_guess(ops, phase, err);
    *phase = (FinishPhase){.count = group_by->task_count, .run = close_late_gate};
    return true;
}

// ---- Choosing

bool group_finish(Op *const *ops, uint32_t task_count, FinishPhase *phase, Error *err) {
    GroupBy *group_by = ops[0]->global;
    if (group_by->merged_width > 0) return continue_guess(ops, phase, err);
    if (group_by->tasks) return true; // Its last phase has run.
    Arena *arena = ops[0]->shared->arena;
    TRY(group_by->tasks = arena_array(arena, task_count, sizeof(GroupTask *), err));
    TRY(group_by->partitions = arena_array(arena, task_count, sizeof(GroupPartitions *), err));
    group_by->task_count = task_count;

    bool partitioned = false;
    size_t total_groups = 0;
    for (uint32_t i = 0; i < task_count; i++) {
        GroupTask *task = group_by->tasks[i] = ops[i]->local;
        group_by->partitions[i] = &task->partitions;
        partitioned |= group_partitions_are_used(&task->partitions);
        total_groups += group_count(&task->table);
    }
    if (group_by->gates.stage == GATES_ABANDONED) return prepare_second_pass(ops, phase, err);
    Tasks all = all_tasks(group_by);
    if (group_by->gates.stage == GATES_GUESSING && !partitioned) {
        group_by->closed_gate = first_closed_gate(all);
        if (group_by->closed_gate) return finish_guess(ops, phase, err);
        group_by->gates.stage = GATES_UNUSED;
    }
    // Merging a few groups on one worker is quicker than partitioning them on all.
    GroupTable *largest = largest_table(all);
    if (!partitioned && total_groups - group_count(largest) <= 2 * group_by->first_check_groups) {
        group_by->only_table = largest;
        return merge_tables(ops[0], all, err) && plan_jobs(ops[0], phase, err);
    }
    *phase = (FinishPhase){.count = task_count, .run = flush_last_table};
    return true;
}
