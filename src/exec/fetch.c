// A scan that has an input. It takes row ids, and then gives those rows in the table's order.
#include "base/stable_sort.h"
#include "exec/operators.h"

typedef ARRAY(uint64_t) RowIds;

typedef struct Fetch {
    ScanRequest request;
    RowIds row_ids;
    ARRAY(uint32_t) morsel_ends; // Among `row_ids`.
    void *state;                 // The table's.
} Fetch;

static bool init(Operator *shared, Error *err) {
    Fetch *fetch = shared->global = arena_alloc(shared->arena, sizeof *fetch, err);
    TRY(fetch);
    fetch->request = scan_request(shared);
    return true;
}

static bool init_local(Op *op, Error *err) {
    op->local = arena_alloc(op->arena, sizeof(RowIds), err);
    return op->local != NULL;
}

static bool consume(Op *op, const Batch *in, Step *step, Error *err) {
    *step = STEP_NEEDS_INPUT;
    RowIds *row_ids = op->local;
    Vector flat;
    TRY(vector_flatten(&in->columns[0], in->row_count, op->scratch, &flat, err));
    for (uint32_t i = 0; i < in->row_count; i++)
        TRY(ARRAY_PUSH(op->arena, row_ids, ((const uint64_t *)flat.values)[i], err));
    return true;
}

static int compare_ids(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static bool finish(Op *const *ops, uint32_t task_count, FinishPhase *phase, Error *err) {
    UNUSED(phase);
    Fetch *fetch = ops[0]->global;
    for (uint32_t task = 0; task < task_count; task++) {
        const RowIds *taken = ops[task]->local;
        for (uint32_t i = 0; i < taken->count; i++)
            TRY(ARRAY_PUSH(ops[0]->shared->arena, &fetch->row_ids, taken->items[i], err));
    }
    stable_sort(fetch->row_ids.items, fetch->row_ids.count, sizeof(uint64_t), compare_ids);
    return true;
}

static bool begin(Operator *shared, uint64_t *morsel_count, Error *err) {
    Fetch *fetch = shared->global;
    const uint64_t *ids = fetch->row_ids.items;
    for (uint32_t start = 0, end = 1; end <= fetch->row_ids.count; end++) {
        if (end < fetch->row_ids.count && end - start < fetch->request.batch_rows &&
            ids[end] >> ROW_ID_LOW_BITS == ids[start] >> ROW_ID_LOW_BITS)
            continue;
        TRY(ARRAY_PUSH(shared->arena, &fetch->morsel_ends, end, err));
        start = end;
    }
    *morsel_count = fetch->morsel_ends.count;
    const Table *table = shared->node->scan.table;
    RowIdBatches batches = {ids, fetch->morsel_ends.items, fetch->morsel_ends.count};
    return table->ops->begin_fetch(table, &fetch->request, batches, shared->arena, &fetch->state,
                                   err);
}

static bool next(Op *op, Batch *out, Step *step, Error *err) {
    const Fetch *fetch = op->global;
    const Table *table = op->shared->node->scan.table;
    *step = STEP_NEEDS_INPUT;
    return table->ops->fetch(fetch->state, (uint32_t)op->morsel, op->scratch, out, err);
}

static void describe(const Operator *shared, Facts *out) {
    const Fetch *fetch = shared->global;
    shared->node->scan.table->ops->describe_fetch(fetch->state, out);
}

static const SinkOps sink = {.init_local = init_local, .consume = consume, .finish = finish};
static const SourceOps source = {.begin = begin, .next = next};
const OperatorOps fetch_operator = {
    .init = init, .sink = &sink, .source = &source, .describe = describe};
