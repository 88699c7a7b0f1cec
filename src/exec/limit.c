// The transform for LIMIT and OFFSET. A task with rows waits until its morsel is the first, so the
// same rows pass on any number of workers and nothing is buffered. Tasks that find no rows do not
// wait, so a search for a few rare rows still runs in parallel.
#include "exec/operators.h"

typedef struct Limit {
    // Only the task that holds the first morsel changes these.
    uint64_t rows_to_skip, rows_to_pass;
    atomic_bool passes_all; // The offset has been skipped and there is no limit.
} Limit;

static bool init(Operator *shared, Error *err) {
    Limit *limit = arena_alloc(shared->arena, sizeof *limit, err);
    TRY(shared->global = limit);
    limit->rows_to_skip = shared->node->limit.offset;
    limit->rows_to_pass = shared->node->limit.limit;
    return true;
}

static bool apply(Op *op, const Batch *in, Batch *out, Step *step, Error *err) {
    Limit *limit = op->global;
    if (limit->passes_all) {
        *out = *in;
        return true;
    }
    if (!op_is_first(op)) {
        *step = STEP_BLOCKED;
        return true;
    }
    uint32_t skipped = (uint32_t)MIN(limit->rows_to_skip, in->row_count);
    uint32_t passed = (uint32_t)MIN(limit->rows_to_pass, in->row_count - skipped);
    limit->rows_to_skip -= skipped;
    if (limit->rows_to_pass == NO_LIMIT)
        limit->passes_all = limit->rows_to_skip == 0;
    else
        limit->rows_to_pass -= passed;
    if (limit->rows_to_pass == 0) *step = STEP_DONE;
    return passed == 0 || batch_slice(in, skipped, passed, op->scratch, out, err);
}

static const TransformOps transform = {.apply = apply};
const OperatorOps limit_operator = {.init = init, .transform = &transform};
