// Stores kept rows, orders them, and reads them back.
#include "exec/kept_rows.h"

#include "base/stable_sort.h"
#include "exec/allowance.h"
#include "exec/operators.h"

static bool spill(Keeper *keeper, const Op *op, const Batch *batch, Arena *arena, KeptBatch *out,
                  Error *err) {
    if (!keeper->file) TRY(operator_spill_file(op->shared, arena, &keeper->file, err));
    SpilledBatch *spilled = arena_alloc(arena, sizeof *spilled, err);
    out->spilled = spilled;
    out->batch.row_count = batch->row_count;
    return spilled && spilled_batch_write(batch, keeper->file, op->scratch, spilled, err);
}

bool keeper_add(Keeper *keeper, const Op *op, const Batch *batch, Arena *arena, Error *err) {
    KeptBatch kept = {.morsel = op->morsel};
    if (operator_bytes(op->shared) > operator_allowance(op->shared))
        TRY(spill(keeper, op, batch, arena, &kept, err));
    else
        TRY(batch_copy(batch, arena, &kept.batch, err));
    return ARRAY_PUSH(arena, &keeper->batches, kept, err);
}

bool kept_rows_add(KeptRows *rows, KeptBatches batches, Arena *arena, Error *err) {
    for (uint32_t i = 0; i < batches.count; i++) {
        KeptBatch kept = batches.items[i];
        kept.arrival = rows->batches.count;
        TRY(ARRAY_PUSH(arena, &rows->batches, kept, err));
    }
    return true;
}

static int compare_kept(const void *left, const void *right) {
    const KeptBatch *a = left, *b = right;
    if (a->morsel != b->morsel) return a->morsel < b->morsel ? -1 : 1;
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

void kept_rows_sort(KeptRows *rows) {
    stable_sort(rows->batches.items, rows->batches.count, sizeof(KeptBatch), compare_kept);
}

// Readers get morsels of an even size, however many rows those of the input had left.
bool kept_rows_cut_morsels(KeptRows *rows, const QueryOptions *options, Arena *arena, Error *err) {
    enum { MAX_MORSEL_ROWS = 8 * BATCH_MAX_ROWS };
    uint64_t morsel_rows = MIN(options->morsel_rows, MAX_MORSEL_ROWS);
    uint64_t row_count = 0;
    for (uint32_t i = 0; i < rows->batches.count; i++) {
        row_count += rows->batches.items[i].batch.row_count;
        if (row_count < morsel_rows && i + 1 < rows->batches.count) continue;
        TRY(ARRAY_PUSH(arena, &rows->morsel_ends, i + 1, err));
        row_count = 0;
    }
    return true;
}

typedef struct ReaderTask {
    uint32_t *positions; // Of the outputs, in the kept batches.
    uint32_t next_batch;
} ReaderTask;

static const KeptRows *rows_of(const Operator *reader) {
    return reader->share->global;
}

static bool begin(Operator *shared, uint64_t *morsel_count, Error *err) {
    UNUSED(err);
    *morsel_count = rows_of(shared)->morsel_ends.count;
    return true;
}

static bool init_local(Op *op, Error *err) {
    const PlanNode *node = op->shared->node;
    ReaderTask *task = arena_alloc(op->arena, sizeof *task, err);
    TRY(op->local = task);
    ColumnList wanted = node->kind == PLAN_REUSE ? node->reuse.sources : node->outputs;
    return column_positions(wanted, rows_of(op->shared)->columns, op->arena, &task->positions, err);
}

static bool open_morsel(Op *op, Error *err) {
    UNUSED(err);
    ReaderTask *task = op->local;
    task->next_batch = op->morsel == 0 ? 0 : rows_of(op->shared)->morsel_ends.items[op->morsel - 1];
    return true;
}

static bool next(Op *op, Batch *out, Step *step, Error *err) {
    const KeptRows *rows = rows_of(op->shared);
    ReaderTask *task = op->local;
    const KeptBatch *kept = &rows->batches.items[task->next_batch++];
    Batch batch = kept->batch;
    if (kept->spilled) TRY(spilled_batch_read(kept->spilled, op->scratch, &batch, err));
    if (task->next_batch < rows->morsel_ends.items[op->morsel]) *step = STEP_HAS_MORE;
    return batch_pick(&batch, task->positions, op->shared->node->outputs.count, op->scratch, out,
                      err);
}

const SourceOps kept_rows_source = {
    .begin = begin, .init_local = init_local, .open_morsel = open_morsel, .next = next};
const OperatorOps reuse_operator = {.source = &kept_rows_source};
