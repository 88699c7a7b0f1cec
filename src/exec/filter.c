// The transform that keeps the rows for which some conditions hold.
#include "exec/operators.h"
#include "expr/evaluator/evaluator.h"

typedef struct FilterTask {
    Filter *filter;
    uint32_t *output_positions;
} FilterTask;

static bool init_local(Op *op, Error *err) {
    const PlanNode *node = op->shared->node;
    ColumnList inputs = node->inputs.items[0]->outputs;
    ExprList conditions = node->filter.conditions;
    FilterTask *task = arena_alloc(op->arena, sizeof *task, err);
    TRY(op->local = task);
    TRY(column_positions(node->outputs, inputs, op->arena, &task->output_positions, err));
    return filter_new(conditions.items, conditions.count, inputs, op->arena, &task->filter, err);
}

static bool apply(Op *op, const Batch *in, Batch *out, Step *step, Error *err) {
    UNUSED(step);
    const FilterTask *task = op->local;
    uint32_t *selection = arena_buffer(op->scratch, in->row_count, sizeof *selection, err);
    TRY(selection);
    uint32_t count;
    TRY(filter_select(task->filter, in, op->scratch, selection, &count, err));
    if (count == 0) return true;

    uint32_t output_count = op->shared->node->outputs.count;
    TRY(batch_pick(in, task->output_positions, output_count, op->scratch, out, err));
    return count == in->row_count || batch_select(out, selection, count, op->scratch, out, err);
}

static const TransformOps transform = {.init_local = init_local, .apply = apply};
const OperatorOps filter_operator = {.transform = &transform};
