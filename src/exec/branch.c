// The transform at the end of each input of a union or a recursion. It picks that node's columns.
#include "exec/operators.h"

static ColumnList sources_of(const Operator *shared) {
    const PlanNode *node = shared->node;
    return node->kind == PLAN_UNION ? node->union_all.sources.items[shared->input]
                                    : node->recursion.sources[shared->input];
}

static bool init(Operator *shared, Error *err) {
    ColumnList available = shared->node->inputs.items[shared->input]->outputs;
    uint32_t *positions = NULL;
    TRY(column_positions(sources_of(shared), available, shared->arena, &positions, err));
    shared->global = positions;
    return true;
}

static bool apply(Op *op, const Batch *in, Batch *out, Step *step, Error *err) {
    UNUSED(step);
    return batch_pick(in, op->global, sources_of(op->shared).count, op->scratch, out, err);
}

static const TransformOps transform = {.apply = apply};
const OperatorOps branch_operator = {.init = init, .transform = &transform};
