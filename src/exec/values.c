// The source of a VALUES list. Each batch is a morsel.
#include "exec/operators.h"
#include "expr/simplify/simplify.h"

static bool begin(Operator *shared, uint64_t *morsel_count, Error *err) {
    UNUSED(err);
    *morsel_count = divide_up(shared->node->values.row_count, shared->options->batch_rows);
    return true;
}

static bool put_cell(const Expr *cell, uint32_t row, Vector *column, Arena *scratch, Error *err) {
    Value value;
    TRY(expr_evaluate_constant(cell, scratch, &value, err));
    if (value.is_null) {
        value = value_null(column->type);
        TRY(vector_add_validity(column, scratch, err));
        bitmap_clear(column->validity, row);
    }
    size_t width = type_width(column->type);
    memcpy((uint8_t *)column->values + row * width, &value.as, width);
    return true;
}

static bool next(Op *op, Batch *out, Step *step, Error *err) {
    const PlanNode *node = op->shared->node;
    uint32_t batch_rows = op->shared->options->batch_rows;
    size_t first = op->morsel * batch_rows;
    uint32_t rows = (uint32_t)MIN(batch_rows, node->values.row_count - first);
    uint32_t width = node->outputs.count;
    TRY(batch_alloc(width, rows, op->scratch, out, err));
    for (uint32_t i = 0; i < width; i++) {
        Vector *column = &out->columns[i];
        Type type = op->shared->plan->columns.items[node->outputs.items[i]].type;
        TRY(vector_alloc(type, rows, op->scratch, column, err));
        for (uint32_t row = 0; row < rows; row++) {
            const Expr *cell = node->values.cells.items[(first + row) * width + i];
            TRY(put_cell(cell, row, column, op->scratch, err));
        }
    }
    *step = STEP_NEEDS_INPUT;
    return true;
}

static const SourceOps source = {.begin = begin, .next = next};
const OperatorOps values_operator = {.source = &source};
