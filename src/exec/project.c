// The transform that computes expressions.
#include "exec/operators.h"
#include "expr/evaluator/evaluator.h"

static bool init_local(Op *op, Error *err) {
    const PlanNode *node = op->shared->node;
    ExprList exprs = node->project.exprs;
    ColumnList inputs = node->inputs.items[0]->outputs;
    Evaluator *evaluator;
    TRY(evaluator_new(exprs.items, exprs.count, inputs, op->arena, &evaluator, err));
    op->local = evaluator;
    return true;
}

static bool apply(Op *op, const Batch *in, Batch *out, Step *step, Error *err) {
    UNUSED(step);
    TRY(batch_alloc(op->shared->node->outputs.count, in->row_count, op->scratch, out, err));
    return evaluator_run(op->local, in, op->scratch, out->columns, err);
}

static const TransformOps transform = {.init_local = init_local, .apply = apply};
const OperatorOps project_operator = {.transform = &transform};
