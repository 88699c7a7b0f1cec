// The source that reads a table.
#include "exec/operators.h"

typedef struct Scan {
    const TableOps *ops;
    ScanRequest request;
    void *scan;
} Scan;

static bool begin(Operator *shared, uint64_t *morsel_count, Error *err) {
    const ScanPlan *plan = &shared->node->scan;
    const QueryOptions *options = shared->options;
    Scan *scan = arena_alloc(shared->arena, sizeof *scan, err);
    TRY(scan);
    scan->ops = plan->table->ops;
    scan->request = (ScanRequest){.positions = plan->positions.items,
                                  .columns = plan->columns,
                                  .output_count = shared->node->outputs.count,
                                  .filters = plan->filters,
                                  .batch_rows = options->batch_rows,
                                  .morsel_rows = options->morsel_rows,
                                  .cache = options->cache,
                                  .cancelled = options->cancelled};
    shared->global = scan;
    return scan->ops->begin_scan(plan->table, &scan->request, shared->arena, &scan->scan,
                                 morsel_count, err);
}

static bool init_local(Op *op, Error *err) {
    const Scan *scan = op->global;
    return scan->ops->open_cursor(scan->scan, op->arena, &op->local, err);
}

static bool open_morsel(Op *op, Error *err) {
    const Scan *scan = op->global;
    return scan->ops->seek(op->local, op->morsel, err);
}

static bool next(Op *op, Batch *out, Step *step, Error *err) {
    const Scan *scan = op->global;
    bool ended = false;
    TRY(scan->ops->next(op->local, op->scratch, out, &ended, err));
    if (ended) out->row_count = 0;
    *step = ended ? STEP_NEEDS_INPUT : STEP_HAS_MORE;
    return true;
}

static void describe(const Operator *shared, Buffer *out) {
    const Scan *scan = shared->global;
    if (scan->ops->describe_scan) scan->ops->describe_scan(scan->scan, out);
}

static const SourceOps source = {
    .begin = begin, .init_local = init_local, .open_morsel = open_morsel, .next = next};
const OperatorOps scan_operator = {.source = &source, .describe = describe};
