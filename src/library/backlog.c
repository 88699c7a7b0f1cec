#include "library/backlog.h"

void backlog_init(Backlog *backlog, Account *account, SpillSpace *spill_space) {
    *backlog = (Backlog){0};
    portal_rows_init(&backlog->rows, account, spill_space);
    arena_init(&backlog->arena, account);
}

void backlog_clear(Backlog *backlog) {
    for (uint32_t i = backlog->batches_taken; i < backlog->batches.count; i++)
        backlog->batches.items[i].array.release(&backlog->batches.items[i].array);
    arena_release(&backlog->arena);
    portal_rows_clear(&backlog->rows);
}

bool backlog_add_rows(Backlog *backlog, const Batch *batch, Error *err) {
    if (backlog->rows.count == 0) TRY(portal_rows_keep_rest(&backlog->rows, err));
    return portal_rows_add(&backlog->rows, batch, err);
}

bool backlog_add_array(Backlog *backlog, ArrowArray *array, Error *err) {
    BacklogBatch batch = {.array = *array, .rows_before = backlog->rows.count};
    TRY(ARRAY_PUSH(&backlog->arena, &backlog->batches, batch, err));
    array->release = NULL;
    return true;
}

static BacklogBatch *next_batch(const Backlog *backlog) {
    if (backlog->batches_taken == backlog->batches.count) return NULL;
    return &backlog->batches.items[backlog->batches_taken];
}

bool backlog_is_empty(const Backlog *backlog) {
    return backlog->rows_taken == backlog->rows.count && !next_batch(backlog);
}

bool backlog_take(Backlog *backlog, Packer *packer, ArrowArray *out, Error *err) {
    const BacklogBatch *next = next_batch(backlog);
    uint64_t end = next ? next->rows_before : backlog->rows.count;
    while (backlog->rows_taken < end && !packer_is_full(packer)) {
        Batch batch;
        uint64_t max_rows = MIN(end - backlog->rows_taken, BATCH_MAX_ROWS);
        TRY(portal_rows_get(&backlog->rows, backlog->rows_taken + 1, max_rows, &packer->arena,
                            &batch, err));
        TRY(packer_add(packer, &batch, err));
        backlog->rows_taken += batch.row_count;
    }
    if (!next || !packer_is_empty(packer)) return packer_take(packer, out, err);
    *out = next->array;
    backlog->batches_taken++;
    return true;
}
