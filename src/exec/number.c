// The transform that numbers rows within runs of equal keys. As for LIMIT, a task with rows waits
// until its morsel is the first, so a run may span morsels.
#include "exec/operators.h"
#include "expr/evaluator/evaluator.h"

// Only the task that holds the first morsel touches this.
typedef struct Numbering {
    Arena *arena;
    Batch last_keys; // Of the last row so far.
    int64_t last_number;
} Numbering;

typedef struct NumberTask {
    Evaluator *evaluator;
    uint32_t *output_positions; // In the input, where the number counts as the last column.
} NumberTask;

static bool init(Operator *shared, Error *err) {
    Numbering *numbering = arena_alloc(shared->arena, sizeof *numbering, err);
    TRY(shared->global = numbering);
    numbering->arena = arena_child(shared->arena, NULL, err);
    return numbering->arena != NULL;
}

static bool init_local(Op *op, Error *err) {
    const PlanNode *node = op->shared->node;
    ExprList keys = node->numbering.keys;
    NumberTask *task = arena_alloc(op->arena, sizeof *task, err);
    TRY(op->local = task);
    TRY(appended_positions(node, node->numbering.output, op->arena, &task->output_positions, err));
    return evaluator_new(keys.items, keys.count, node->inputs.items[0]->outputs, op->arena,
                         &task->evaluator, err);
}

// Both vectors hold that row at that position.
static bool same_value(const Vector *a, size_t a_row, const Vector *b, size_t b_row) {
    bool is_valid = validity_get(a->validity, a_row);
    if (is_valid != validity_get(b->validity, b_row)) return false;
    size_t width = type_width(a->type);
    return !is_valid ||
           storage_compare(type_storage(a->type), (const uint8_t *)a->values + a_row * width,
                           (const uint8_t *)b->values + b_row * width) == 0;
}

static bool find_run_starts(const Numbering *numbering, Batch *keys, Arena *scratch, bool *starts,
                            Error *err) {
    for (uint32_t i = 0; i < keys->column_count; i++) {
        Vector *key = &keys->columns[i];
        TRY(vector_flatten(key, keys->row_count, scratch, key, err));
        if (numbering->last_number > 0)
            starts[0] |= !same_value(key, 0, &numbering->last_keys.columns[i], 0);
        for (uint32_t row = 1; row < keys->row_count; row++)
            starts[row] |= !same_value(key, row, key, row - 1);
    }
    return true;
}

static bool number_rows(Op *op, const Batch *in, int64_t *numbers, Error *err) {
    Numbering *numbering = op->global;
    const NumberTask *task = op->local;
    Batch keys;
    TRY(batch_alloc(op->shared->node->numbering.keys.count, in->row_count, op->scratch, &keys,
                    err));
    TRY(evaluator_run(task->evaluator, in, op->scratch, keys.columns, err));
    bool *starts = arena_array(op->scratch, in->row_count, sizeof *starts, err);
    TRY(starts && find_run_starts(numbering, &keys, op->scratch, starts, err));

    int64_t number = numbering->last_number;
    for (uint32_t row = 0; row < in->row_count; row++)
        numbers[row] = number = starts[row] ? 1 : number + 1;
    numbering->last_number = number;

    arena_reset(numbering->arena);
    TRY(batch_slice(&keys, in->row_count - 1, 1, op->scratch, &keys, err));
    return batch_copy(&keys, numbering->arena, &numbering->last_keys, err);
}

static bool apply(Op *op, const Batch *in, Batch *out, Step *step, Error *err) {
    if (!op_is_first(op)) {
        *step = STEP_BLOCKED;
        return true;
    }
    Vector numbers;
    TRY(vector_alloc(type_of(TYPE_INT64), in->row_count, op->scratch, &numbers, err));
    TRY(number_rows(op, in, numbers.values, err));

    const NumberTask *task = op->local;
    TRY(batch_alloc(op->shared->node->outputs.count, in->row_count, op->scratch, out, err));
    for (uint32_t i = 0; i < out->column_count; i++) {
        uint32_t position = task->output_positions[i];
        out->columns[i] = position == in->column_count ? numbers : in->columns[position];
    }
    return true;
}

static const TransformOps transform = {.init_local = init_local, .apply = apply};
const OperatorOps number_operator = {.init = init, .transform = &transform};
