// Aggregates without GROUP BY. Each task keeps one set of states, and they merge at the end.
// States that keep their rows go to disk when they outgrow the allowance.
#include "exec/aggregate/aggregate_set.h"
#include "exec/aggregate/group_heap.h"
#include "exec/aggregate/row_positions.h"
#include "exec/aggregate/stored_bags.h"
#include "exec/operators.h"
#include "expr/evaluator/evaluator.h"

typedef enum TotalStage { TOTAL_TAKING_ROWS, TOTAL_STORING, TOTAL_MERGED } TotalStage;

typedef struct Total {
    AggregateSet set;
    uint32_t *output_members;
    States states;
    AggregateJobs jobs;
    TotalStage stage;
    struct TotalTask **tasks;
    uint32_t task_count;
} Total;

typedef struct TotalTask {
    Evaluator *evaluator;
    States states;
    GroupHeap heap;
    StoredBags stored;
    uint64_t next_position;
} TotalTask;

static bool init(Operator *shared, Error *err) {
    const AggregatePlan *plan = &shared->node->aggregate;
    Total *total = arena_alloc(shared->arena, sizeof *total, err);
    TRY(shared->global = total);
    ColumnList members = {0};
    for (uint32_t i = 0; i < plan->aggregates.count; i++) {
        const PlanAggregate *aggregate = &plan->aggregates.items[i];
        TRY(aggregate_set_add(&total->set, aggregate, shared->plan, shared->arena, err));
        TRY(ARRAY_PUSH(shared->arena, &members, aggregate->output, err));
    }
    return column_positions(shared->node->outputs, members, shared->arena, &total->output_members,
                            err);
}

static bool init_local(Op *op, Error *err) {
    const AggregateSet *set = &((const Total *)op->global)->set;
    TotalTask *task = arena_alloc(op->arena, sizeof *task, err);
    TRY(op->local = task);
    TRY(task->states.first = arena_array(op->arena, set->state_words, sizeof(uint64_t), err));
    TRY(group_heap_init(&task->heap, op->arena, err));
    task->stored = stored_bags_new(set, op->arena);
    return evaluator_new(set->args.items, set->args.count,
                         op->shared->node->inputs.items[0]->outputs, op->arena, &task->evaluator,
                         err);
}

static bool store_bags(const Op *op, TotalTask *task, Error *err) {
    TRY(stored_bags_add(&task->stored, task->states, 1, op, err));
    arena_release(task->heap.bags);
    return true;
}

static bool consume(Op *op, const Batch *in, Step *step, Error *err) {
    UNUSED(step);
    const AggregateSet *set = &((const Total *)op->global)->set;
    TotalTask *task = op->local;
    Batch args;
    TRY(batch_alloc(set->args.count, in->row_count, op->scratch, &args, err));
    TRY(evaluator_run(task->evaluator, in, op->scratch, args.columns, err));
    AggregateInput input = {.states = task->states,
                            .count = in->row_count,
                            .heap = task->heap.states,
                            .bag_heap = task->heap.bags};
    if (set->flags & AGGREGATE_FOLLOWS_ORDER)
        TRY(row_positions(op, &task->next_position, in->row_count, &input.positions, err));
    TRY(aggregate_set_update(set, &input, args.columns, op->scratch, err));
    bool must_store = set->can_store && group_heap_is_crowded(&task->heap, 0, op);
    return !must_store || store_bags(op, task, err);
}

static bool run_job(Op *op, uint64_t part, Error *err) {
    return aggregate_jobs_run(((const Total *)op->global)->jobs, part, op->arena, err);
}

static bool store_last_bags(Op *op, uint64_t task, Error *err) {
    return store_bags(op, ((const Total *)op->global)->tasks[task], err);
}

static bool merge_stored_bags(Op *op, uint64_t index, Error *err) {
    UNUSED(index);
    const Total *total = op->global;
    StoredBags *all = &total->tasks[0]->stored;
    for (uint32_t i = 1; i < total->task_count; i++)
        TRY(stored_bags_adopt(all, &total->tasks[i]->stored, err));
    return stored_bags_finish(all, total->states, op, err);
}

static bool merge_states(Total *total, Arena *heap, Error *err) {
    total->states = total->tasks[0]->states;
    const uint32_t only_group = 0;
    AggregateInput input = {
        .states = total->states, .groups = &only_group, .count = 1, .heap = heap};
    for (uint32_t i = 1; i < total->task_count; i++)
        TRY(aggregate_set_merge(&total->set, &input, total->tasks[i]->states, err));
    total->stage = TOTAL_MERGED;
    return true;
}

static bool finish(Op *const *ops, uint32_t task_count, FinishPhase *phase, Error *err) {
    Total *total = ops[0]->global;
    Arena *arena = ops[0]->arena;
    if (total->stage == TOTAL_MERGED) return true;
    if (total->stage == TOTAL_STORING) {
        *phase = (FinishPhase){.count = 1, .run = merge_stored_bags};
        return merge_states(total, arena, err);
    }
    TRY(total->tasks = arena_array(arena, task_count, sizeof(TotalTask *), err));
    total->task_count = task_count;
    for (uint32_t i = 0; i < task_count; i++) {
        total->tasks[i] = ops[i]->local;
        if (stored_bags_are_used(&total->tasks[i]->stored)) total->stage = TOTAL_STORING;
    }
    if (total->stage == TOTAL_STORING) {
        *phase = (FinishPhase){.count = task_count, .run = store_last_bags};
        return true;
    }
    TRY(merge_states(total, arena, err));
    TRY(aggregate_set_plan_jobs(&total->set, total->states, 1, arena, &total->jobs, err));
    *phase = (FinishPhase){.count = aggregate_jobs_part_count(total->jobs), .run = run_job};
    return true;
}

static bool begin(Operator *shared, uint64_t *morsel_count, Error *err) {
    UNUSED(shared), UNUSED(err);
    *morsel_count = 1;
    return true;
}

static bool next(Op *op, Batch *out, Step *step, Error *err) {
    UNUSED(step);
    const Total *total = op->global;
    TRY(batch_alloc(op->shared->node->outputs.count, 1, op->scratch, out, err));
    for (uint32_t i = 0; i < out->column_count; i++)
        TRY(aggregate_set_finish(&total->set, total->output_members[i], total->states, 1,
                                 op->scratch, &out->columns[i], err));
    return true;
}

static const SinkOps sink = {.init_local = init_local, .consume = consume, .finish = finish};
static const SourceOps source = {.begin = begin, .next = next};
const OperatorOps total_operator = {.init = init, .sink = &sink, .source = &source};
