#include "engine/portal/rows.h"

#include "table/file_writer.h"

void portal_rows_init(PortalRows *rows, Account *account) {
    *rows = (PortalRows){0};
    arena_init(&rows->arena, account);
}

void portal_rows_clear(PortalRows *rows) {
    arena_release(&rows->arena);
    *rows = (PortalRows){.max_kept_bytes = rows->max_kept_bytes, .arena = rows->arena};
}

static bool keep_borrowed(PortalRows *rows, Error *err) {
    NumberedBatch copy = {.first_row = rows->borrowed.first_row};
    TRY(batch_copy(&rows->borrowed.batch, &rows->arena, &copy.batch, err));
    for (uint32_t i = 0; i < copy.batch.column_count; i++)
        TRY(type_keep(&copy.batch.columns[i].type, &rows->arena, err));
    rows->borrowed = (NumberedBatch){0};
    return ARRAY_PUSH(&rows->arena, &rows->kept, copy, err);
}

static void forget_kept(PortalRows *rows) {
    arena_release(&rows->arena);
    memset(&rows->kept, 0, sizeof rows->kept);
    rows->max_kept_bytes = 0;
    rows->has_forgotten = true;
}

bool portal_rows_add(PortalRows *rows, const Batch *batch, Error *err) {
    rows->borrowed = (NumberedBatch){.batch = *batch, .first_row = rows->count + 1};
    rows->count += batch->row_count;
    if (rows->max_kept_bytes > 0) {
        rows->kept_bytes += sizeof(NumberedBatch) + batch_bytes(batch);
        if (rows->kept_bytes <= rows->max_kept_bytes) return keep_borrowed(rows, err);
    }
    forget_kept(rows);
    return true;
}

void portal_rows_end(PortalRows *rows) {
    rows->borrowed = (NumberedBatch){0};
    rows->is_complete = true;
}

bool portal_rows_keep_rest(PortalRows *rows, Error *err) {
    rows->max_kept_bytes = SIZE_MAX;
    return rows->borrowed.batch.row_count == 0 || keep_borrowed(rows, err);
}

static const NumberedBatch *find_batch(const PortalRows *rows, uint64_t row) {
    if (rows->borrowed.batch.row_count > 0) return &rows->borrowed;
    uint32_t low = 0;
    for (uint32_t high = rows->kept.count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        if (rows->kept.items[middle].first_row <= row)
            low = middle;
        else
            high = middle;
    }
    return &rows->kept.items[low];
}

bool portal_rows_get(const PortalRows *rows, uint64_t first_row, uint64_t max_rows, Arena *scratch,
                     Batch *out, Error *err) {
    const NumberedBatch *found = find_batch(rows, first_row);
    assert(first_row - found->first_row < found->batch.row_count);
    uint32_t skipped = (uint32_t)(first_row - found->first_row);
    uint32_t count = (uint32_t)MIN(max_rows, found->batch.row_count - skipped);
    *out = found->batch;
    return count == out->row_count || batch_slice(&found->batch, skipped, count, scratch, out, err);
}
