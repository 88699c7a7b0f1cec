// The transform that repeats each row once for each value that a set function makes from it. It
// gives a batch at a time, however many values one row has.
#include "exec/operators.h"
#include "expr/evaluator.h"

typedef struct ExpandTask {
    Evaluator *evaluator;
    uint32_t *output_positions; // In the input, where the function's column counts as the last.
    Arena *args_arena;
    Vector *args; // For the input in hand, or NULL between inputs.
    uint32_t row;
    uint64_t given; // Of that row's values.
} ExpandTask;

static bool init_local(Op *op, Error *err) {
    const PlanNode *node = op->shared->node;
    ExprList args = node->expand.generators.items->args;
    ExpandTask *task = arena_alloc(op->arena, sizeof *task, err);
    TRY(op->local = task);
    TRY(task->args_arena = arena_child(op->arena, NULL, err));
    TRY(appended_positions(node, node->expand.generators.items->output, op->arena,
                           &task->output_positions, err));
    return evaluator_new(args.items, args.count, node->inputs.items[0]->outputs, op->arena,
                         &task->evaluator, err);
}

static bool begin_input(ExpandTask *task, uint32_t arg_count, const Batch *in, Error *err) {
    Arena *arena = task->args_arena;
    arena_reset(arena);
    task->row = 0;
    TRY(task->args = arena_array(arena, arg_count, sizeof(Vector), err));
    TRY(evaluator_run(task->evaluator, in, arena, task->args, err));
    for (uint32_t i = 0; i < arg_count; i++)
        TRY(vector_flatten(&task->args[i], in->row_count, arena, &task->args[i], err));
    return true;
}

static bool count_values(const ExpandTask *task, const Generator *plan, uint64_t *out, Error *err) {
    *out = 0;
    for (uint32_t i = 0; i < plan->args.count; i++)
        if (!validity_get(task->args[i].validity, task->row)) return true;
    return plan->function->count(&(SetCall){.args = task->args, .row = task->row, .err = err}, out);
}

// Fills `values` as far as the input reaches, and `sources` with the row that each came from.
static bool make_values(ExpandTask *task, const Generator *plan, uint32_t input_rows,
                        Vector *values, uint32_t *sources, Error *err) {
    uint32_t filled = 0;
    while (task->row < input_rows && filled < values->value_count) {
        uint64_t total = 0;
        TRY(count_values(task, plan, &total, err));
        uint32_t count = (uint32_t)MIN(total - task->given, values->value_count - filled);
        if (count > 0)
            TRY(plan->function->fill(&(SetCall){.args = task->args, .row = task->row, .err = err},
                                     task->given, count, values, filled));
        for (uint32_t i = 0; i < count; i++)
            sources[filled++] = task->row;
        task->given += count;
        if (task->given < total) break;
        task->row++;
        task->given = 0;
    }
    values->value_count = filled;
    return true;
}

static bool apply(Op *op, const Batch *in, Batch *out, Step *step, Error *err) {
    ExpandTask *task = op->local;
    const PlanNode *node = op->shared->node;
    if (!task->args) TRY(begin_input(task, node->expand.generators.items->args.count, in, err));

    uint32_t room = op->shared->options->batch_rows;
    Type type = op->shared->plan->columns.items[node->expand.generators.items->output].type;
    uint32_t *sources = arena_buffer(op->scratch, room, sizeof *sources, err);
    Vector values;
    TRY(sources && vector_alloc(type, room, op->scratch, &values, err));
    TRY(make_values(task, node->expand.generators.items, in->row_count, &values, sources, err));
    if (task->row < in->row_count)
        *step = STEP_HAS_MORE;
    else
        task->args = NULL;
    if (values.value_count == 0) return true;

    TRY(batch_alloc(node->outputs.count, values.value_count, op->scratch, out, err));
    for (uint32_t i = 0; i < out->column_count; i++) {
        uint32_t position = task->output_positions[i];
        if (position == in->column_count)
            out->columns[i] = values;
        else
            TRY(vector_select(&in->columns[position], sources, out->row_count, op->scratch,
                              &out->columns[i], err));
    }
    return true;
}

static const TransformOps transform = {.init_local = init_local, .apply = apply};
const OperatorOps expand_operator = {.transform = &transform};
