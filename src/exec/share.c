// Keeps the rows of a shared subplan, and reads them back. The sink copies each batch once; every
// reader then hands on those same vectors, in the order of the morsels that they came from.
#include <stdlib.h>

#include "exec/operators.h"

typedef struct KeptBatch {
    Batch batch;
    uint64_t morsel;
    uint64_t arrival; // Orders the batches of one morsel.
} KeptBatch;

typedef ARRAY(KeptBatch) KeptBatches;

typedef struct Share {
    KeptBatches batches;
    ARRAY(uint32_t) morsel_ends; // Among `batches`, for each morsel of a reader.
} Share;

static bool init_share(Operator *shared, Error *err) {
    shared->global = arena_alloc(shared->arena, sizeof(Share), err);
    return shared->global != NULL;
}

static bool init_sink(Op *op, Error *err) {
    op->local = arena_alloc(op->arena, sizeof(KeptBatches), err);
    return op->local != NULL;
}

static bool consume(Op *op, const Batch *in, Step *step, Error *err) {
    UNUSED(step);
    KeptBatches *batches = op->local;
    KeptBatch kept = {.morsel = op->morsel};
    TRY(batch_copy(in, op->arena, &kept.batch, err));
    return ARRAY_PUSH(op->arena, batches, kept, err);
}

static int compare_kept(const void *left, const void *right) {
    const KeptBatch *a = left, *b = right;
    if (a->morsel != b->morsel) return a->morsel < b->morsel ? -1 : 1;
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

// Readers get morsels of an even size, however many rows those of the input had left.
static bool cut_morsels(const Operator *shared, Share *share, Error *err) {
    enum { MAX_MORSEL_ROWS = 8 * BATCH_MAX_ROWS };
    uint64_t morsel_rows = MIN(shared->options->morsel_rows, MAX_MORSEL_ROWS);
    uint64_t rows = 0;
    for (uint32_t i = 0; i < share->batches.count; i++) {
        rows += share->batches.items[i].batch.row_count;
        if (rows < morsel_rows && i + 1 < share->batches.count) continue;
        TRY(ARRAY_PUSH(shared->arena, &share->morsel_ends, i + 1, err));
        rows = 0;
    }
    return true;
}

static bool finish(Op *const *ops, uint32_t task_count, FinishPhase *phase, Error *err) {
    UNUSED(phase);
    const Operator *shared = ops[0]->shared;
    Share *share = shared->global;
    for (uint32_t task = 0; task < task_count; task++) {
        const KeptBatches *batches = ops[task]->local;
        for (uint32_t i = 0; i < batches->count; i++) {
            KeptBatch kept = batches->items[i];
            kept.arrival = share->batches.count;
            TRY(ARRAY_PUSH(shared->arena, &share->batches, kept, err));
        }
    }
    if (share->batches.count > 1)
        qsort(share->batches.items, share->batches.count, sizeof(KeptBatch), compare_kept);
    return cut_morsels(shared, share, err);
}

// Being part of the readers' last pipeline is what keeps the rows until that has ended.
static bool pass_through(Op *op, const Batch *in, Batch *out, Step *step, Error *err) {
    UNUSED(op), UNUSED(step), UNUSED(err);
    *out = *in;
    return true;
}

static const SinkOps sink = {.init_local = init_sink, .consume = consume, .finish = finish};
static const TransformOps transform = {.apply = pass_through};
const OperatorOps share_operator = {.init = init_share, .transform = &transform, .sink = &sink};

static const Share *share_of(const Operator *reader) {
    return reader->share->global;
}

// A reader's global state is where each of its outputs stands in the kept batches.
static bool init_reader(Operator *shared, Error *err) {
    ColumnList kept_columns = shared->share->node->inputs.items[1]->outputs;
    uint32_t *positions = NULL;
    TRY(column_positions(shared->node->reuse.sources, kept_columns, shared->arena, &positions,
                         err));
    shared->global = positions;
    return true;
}

static bool begin(Operator *shared, uint64_t *morsel_count, Error *err) {
    UNUSED(err);
    *morsel_count = share_of(shared)->morsel_ends.count;
    return true;
}

// A task's own state is the number of its next batch.
static bool init_source(Op *op, Error *err) {
    op->local = arena_alloc(op->arena, sizeof(uint32_t), err);
    return op->local != NULL;
}

static bool open_morsel(Op *op, Error *err) {
    UNUSED(err);
    uint32_t *next_batch = op->local;
    *next_batch = op->morsel == 0 ? 0 : share_of(op->shared)->morsel_ends.items[op->morsel - 1];
    return true;
}

static bool next(Op *op, Batch *out, Step *step, Error *err) {
    const Share *share = share_of(op->shared);
    const uint32_t *positions = op->global;
    uint32_t *next_batch = op->local;
    const Batch *kept = &share->batches.items[(*next_batch)++].batch;
    TRY(batch_alloc(op->shared->node->outputs.count, kept->row_count, op->scratch, out, err));
    for (uint32_t i = 0; i < out->column_count; i++)
        out->columns[i] = kept->columns[positions[i]];
    if (*next_batch < share->morsel_ends.items[op->morsel]) *step = STEP_HAS_MORE;
    return true;
}

static const SourceOps source = {
    .begin = begin, .init_local = init_source, .open_morsel = open_morsel, .next = next};
const OperatorOps reuse_operator = {.init = init_reader, .source = &source};
