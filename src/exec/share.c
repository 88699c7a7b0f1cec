// Keeps the rows of a shared subplan for its readers. The sink copies each batch once.
#include "exec/kept_rows.h"
#include "exec/operators.h"

static bool init(Operator *shared, Error *err) {
    KeptRows *rows = arena_alloc(shared->arena, sizeof *rows, err);
    TRY(shared->global = rows);
    rows->columns = shared->node->inputs.items[1]->outputs;
    return true;
}

static bool init_sink(Op *op, Error *err) {
    op->local = arena_alloc(op->arena, sizeof(Keeper), err);
    return op->local != NULL;
}

static bool consume(Op *op, const Batch *in, Step *step, Error *err) {
    UNUSED(step);
    return keeper_add(op->local, op, in, op->arena, err);
}

static bool finish(Op *const *ops, uint32_t task_count, FinishPhase *phase, Error *err) {
    UNUSED(phase);
    const Operator *shared = ops[0]->shared;
    KeptRows *rows = shared->global;
    for (uint32_t task = 0; task < task_count; task++)
        TRY(kept_rows_add(rows, ((const Keeper *)ops[task]->local)->batches, shared->arena, err));
    kept_rows_sort(rows);
    return kept_rows_cut_morsels(rows, shared->options, shared->arena, err);
}

// Being part of the readers' last pipeline is what keeps the rows until that has ended.
static bool pass_through(Op *op, const Batch *in, Batch *out, Step *step, Error *err) {
    UNUSED(op), UNUSED(step), UNUSED(err);
    *out = *in;
    return true;
}

static const SinkOps sink = {.init_local = init_sink, .consume = consume, .finish = finish};
static const TransformOps transform = {.apply = pass_through};
const OperatorOps share_operator = {.init = init, .transform = &transform, .sink = &sink};
