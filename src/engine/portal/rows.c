#include "engine/portal/rows.h"

#include "table/write/file_writer.h"

// A cursor may lie idle for long, and a connection may have many, so each holds little.
enum { RESIDENT_SHARE = 16 };

void portal_rows_init(PortalRows *rows, Account *account, SpillSpace *spill_space) {
    *rows = (PortalRows){.spill_space = spill_space};
    arena_init(&rows->arena, account);
    arena_init(&rows->reading, account);
}

void portal_rows_clear(PortalRows *rows) {
    size_t max_kept_bytes = rows->max_kept_bytes;
    arena_release(&rows->arena);
    arena_release(&rows->reading);
    portal_rows_init(rows, rows->arena.account, rows->spill_space);
    rows->max_kept_bytes = max_kept_bytes;
}

static bool copy_batch(PortalRows *rows, const Batch *batch, Batch *out, Error *err) {
    TRY(batch_copy(batch, &rows->arena, out, err));
    for (uint32_t i = 0; i < out->column_count; i++)
        TRY(type_keep(&out->columns[i].type, &rows->arena, err));
    rows->resident_bytes += batch_bytes(out);
    return true;
}

// The types are kept, since the rows may outlive their statement.
static bool start_spilling(PortalRows *rows, const Batch *batch, Error *err) {
    TRY(rows->types = arena_array(&rows->arena, batch->column_count, sizeof(Type), err));
    for (uint32_t i = 0; i < batch->column_count; i++) {
        rows->types[i] = batch->columns[i].type;
        TRY(type_keep(&rows->types[i], &rows->arena, err));
    }
    return spill_file_new(rows->spill_space, NULL, &rows->arena, &rows->file, err);
}

static bool spill_batch(PortalRows *rows, Batch batch, SpilledBatch *out, Error *err) {
    if (!rows->file) TRY(start_spilling(rows, &batch, err));
    rows->loaded = (NumberedBatch){0};
    arena_reset(&rows->reading);
    TRY(batch.columns =
            arena_copy(&rows->reading, batch.columns, batch.column_count * sizeof(Vector), err));
    for (uint32_t i = 0; i < batch.column_count; i++)
        batch.columns[i].type = rows->types[i];
    return spilled_batch_write(&batch, rows->file, &rows->reading, out, err);
}

// A cursor that was not asked to keep its rows forgets them long before it would be worth a file.
static bool should_spill(const PortalRows *rows) {
    if (rows->max_kept_bytes < SIZE_MAX || rows->kept.count == 0) return false;
    const Account *account = rows->arena.account;
    return rows->resident_bytes > pool_budget(account->pool) / RESIDENT_SHARE ||
           account_is_crowded(account);
}

static bool keep_borrowed(PortalRows *rows, Error *err) {
    NumberedBatch kept = {.first_row = rows->borrowed.first_row};
    const Batch *batch = &rows->borrowed.batch;
    TRY(should_spill(rows) ? spill_batch(rows, *batch, &kept.spilled, err)
                           : copy_batch(rows, batch, &kept.batch, err));
    rows->borrowed = (NumberedBatch){0};
    return ARRAY_PUSH(&rows->arena, &rows->kept, kept, err);
}

static void forget_kept(PortalRows *rows) {
    arena_release(&rows->arena);
    memset(&rows->kept, 0, sizeof rows->kept);
    rows->max_kept_bytes = rows->resident_bytes = 0;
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

static bool load(PortalRows *rows, const NumberedBatch *kept, Error *err) {
    if (rows->loaded.first_row == kept->first_row) return true;
    rows->loaded.first_row = 0;
    arena_reset(&rows->reading);
    TRY(spilled_batch_read(&kept->spilled, &rows->reading, &rows->loaded.batch, err));
    rows->loaded.first_row = kept->first_row;
    return true;
}

bool portal_rows_get(PortalRows *rows, uint64_t first_row, uint64_t max_rows, Arena *scratch,
                     Batch *out, Error *err) {
    const NumberedBatch *found = find_batch(rows, first_row);
    if (found->spilled.file) {
        TRY(load(rows, found, err));
        found = &rows->loaded;
    }
    assert(first_row - found->first_row < found->batch.row_count);
    uint32_t skipped = (uint32_t)(first_row - found->first_row);
    uint32_t count = (uint32_t)MIN(max_rows, found->batch.row_count - skipped);
    *out = found->batch;
    return count == out->row_count || batch_slice(&found->batch, skipped, count, scratch, out, err);
}
