// The source that reads a table.
#include "exec/operators.h"
#include "exec/sort/sort.h"
#include "table/key_filter.h"
#include "table/threshold.h"

typedef struct Scan {
    const TableOps *ops;
    ScanRequest request;
    ThresholdUse threshold;
    void *scan;
} Scan;

typedef struct Local {
    void *cursor;
    bool is_in_morsel;
} Local;

static bool init(Operator *shared, Error *err) {
    UNUSED(err);
    const ScanPlan *plan = &shared->node->scan;
    for (uint32_t i = 0; i < plan->key_filters.count; i++)
        shared->key_filters[plan->key_filters.items[i].filter].scan_rows +=
            shared->node->estimated_rows;
    return true;
}

static bool add_bound(const Operator *shared, ColumnId column, CompareOp op, Int128 bound,
                      ExprList *filters, Error *err) {
    ExprBuilder builder = {.arena = shared->arena, .err = err};
    Type type = shared->plan->columns.items[column].type;
    const Expr *left = build_column(&builder, column, type);
    const Expr *right = left ? build_constant(&builder, value_integer(type, bound)) : NULL;
    const Expr *condition = right ? build_compare(&builder, op, left, right) : NULL;
    return condition && ARRAY_PUSH(shared->arena, filters, condition, err);
}

// The keys' bounds become plain conditions, which prune row groups, where they cut off enough of
// the column's range to pay for testing them.
static bool add_key_bounds(const Operator *shared, ColumnId column, Bounds keys, ExprList *filters,
                           Error *err) {
    Bounds all = shared->plan->columns.items[column].bounds;
    if (!keys.has_range || !all.has_range) return true;
    double margin = ((double)all.max - (double)all.min) / 8;
    if ((double)keys.min - (double)all.min > margin)
        TRY(add_bound(shared, column, COMPARE_GREATER_EQUAL, keys.min, filters, err));
    if ((double)all.max - (double)keys.max > margin)
        TRY(add_bound(shared, column, COMPARE_LESS_EQUAL, keys.max, filters, err));
    return true;
}

static bool gather_filters(const Operator *shared, ScanRequest *request, Error *err) {
    const ScanPlan *plan = &shared->node->scan;
    Arena *arena = shared->arena;
    for (uint32_t i = 0; i < plan->key_filters.count; i++) {
        ColumnId column = plan->key_filters.items[i].column;
        const KeyFilter *filter = shared->key_filters[plan->key_filters.items[i].filter].filter;
        if (!filter) continue;
        if (filter->is_empty) {
            ExprBuilder builder = {.arena = arena, .err = err};
            const Expr *never = build_constant(&builder, value_bool(false));
            return never && ARRAY_PUSH(arena, &request->filters, never, err);
        }
        TRY(add_key_bounds(shared, column, filter->bounds, &request->filters, err));
        if (key_filter_has_set(filter))
            TRY(ARRAY_PUSH(arena, &request->key_filters, ((ColumnKeyFilter){column, filter}), err));
    }
    for (uint32_t i = 0; i < plan->filters.count; i++)
        TRY(ARRAY_PUSH(arena, &request->filters, plan->filters.items[i], err));
    return true;
}

ScanRequest scan_request(const Operator *shared) {
    const ScanPlan *plan = &shared->node->scan;
    const QueryOptions *options = shared->options;
    return (ScanRequest){.positions = plan->positions.items,
                         .columns = plan->columns,
                         .output_count = shared->node->outputs.count,
                         .skip_pruning = options->skip_pruning,
                         .may_stop_early = shared->feeds_limit,
                         .batch_rows = options->batch_rows,
                         .morsel_rows = shared->morsel_rows,
                         .cache = options->cache,
                         .first_visit = options->first_visit,
                         .visitor = shared->is_restarted ? 0 : options->visitor,
                         .cancelled = options->cancelled};
}

static bool use_threshold(const Operator *shared, Scan *scan, Error *err) {
    const ScanThreshold *plan = &shared->node->scan.threshold;
    if (!plan->key || shared->options->skip_pruning) return true;
    const Sort *sort = shared->share->global;
    TRY(threshold_use(sort->threshold, plan->key, shared->plan->columns.items, shared->arena,
                      &scan->threshold, err));
    scan->threshold.in_any_order = plan->in_any_order;
    if (scan->threshold.column) scan->request.threshold = &scan->threshold;
    return true;
}

static bool begin(Operator *shared, uint64_t *morsel_count, Error *err) {
    const ScanPlan *plan = &shared->node->scan;
    Scan *scan = arena_alloc(shared->arena, sizeof *scan, err);
    TRY(scan);
    scan->ops = plan->table->ops;
    scan->request = scan_request(shared);
    shared->global = scan;
    TRY(gather_filters(shared, &scan->request, err));
    TRY(use_threshold(shared, scan, err));
    return scan->ops->begin_scan(plan->table, &scan->request, shared->arena, &scan->scan,
                                 morsel_count, err);
}

static bool init_local(Op *op, Error *err) {
    const Scan *scan = op->global;
    Local *local = op->local = arena_alloc(op->arena, sizeof *local, err);
    return local && scan->ops->open_cursor(scan->scan, op->arena, &local->cursor, err);
}

static bool open_morsel(Op *op, Error *err) {
    UNUSED(err);
    ((Local *)op->local)->is_in_morsel = false;
    return true;
}

static void wake(void *op) {
    op_wake_all(op);
}

// Unless its bytes are still on the network.
static bool enter_morsel(Op *op, Error *err) {
    const TableOps *ops = ((const Scan *)op->global)->ops;
    Local *local = op->local;
    bool is_ready = true;
    if (ops->poll) TRY(ops->poll(local->cursor, op->morsel, (IoNotice){wake, op}, &is_ready, err));
    local->is_in_morsel = is_ready;
    return !is_ready || ops->seek(local->cursor, op->morsel, err);
}

static bool next(Op *op, Batch *out, Step *step, Error *err) {
    const Scan *scan = op->global;
    const Local *local = op->local;
    if (!local->is_in_morsel) TRY(enter_morsel(op, err));
    *step = STEP_BLOCKED;
    if (!local->is_in_morsel) return true;
    bool ended = false;
    TRY(scan->ops->next(local->cursor, op->scratch, out, &ended, err));
    if (ended) out->row_count = 0;
    *step = ended ? STEP_NEEDS_INPUT : STEP_HAS_MORE;
    return true;
}

static void describe(const Operator *shared, Facts *out) {
    const Scan *scan = shared->global;
    if (scan->ops->describe_scan) scan->ops->describe_scan(scan->scan, out);
}

static const SourceOps source = {
    .begin = begin, .init_local = init_local, .open_morsel = open_morsel, .next = next};
const OperatorOps scan_operator = {.init = init, .source = &source, .describe = describe};
