#include "lake/iceberg/deletes/deletes.h"
#include "table/morsel_loop.h"

enum { MORSEL_ROWS = 64 * BATCH_MAX_ROWS };

static bool open_table(const DeleteScan *scan, Arena *arena, const Table **out, Error *err) {
    static const ListingOps ops = {.locate = lake_listing_locate};
    LakeListing *lake = arena_alloc(arena, sizeof *lake, err);
    TRY(lake);
    *lake = (LakeListing){{.ops = &ops,
                           .label = "deletes",
                           .columns = scan->columns,
                           .column_count = scan->column_count,
                           .needs_all_columns = true,
                           .io = scan->place.io,
                           .cache = scan->place.cache,
                           .workers = scan->workers},
                          scan->place};
    for (uint32_t i = 0; i < scan->files.count; i++) {
        const DataFile *file = scan->files.items[i];
        ListedFile listed = {file->path, file->bytes, file->rows};
        TRY(ARRAY_PUSH(arena, &lake->listing.files, listed, err));
    }
    return listed_table(&lake->listing, arena, out, err);
}

// The file's number follows the fields.
static bool make_request(const DeleteScan *scan, const Table *table, Arena *arena, ScanRequest *out,
                         Error *err) {
    uint32_t *positions = arena_array(arena, scan->field_count + 1, sizeof *positions, err);
    TRY(positions);
    *out = (ScanRequest){.positions = positions,
                         .output_count = scan->field_count + 1,
                         .batch_rows = BATCH_MAX_ROWS,
                         .morsel_rows = MORSEL_ROWS,
                         .cache = scan->place.cache,
                         .cancelled = scan->workers.cancelled};
    for (uint32_t i = 0; i < out->output_count; i++) {
        positions[i] = i < scan->field_count ? listed_table_position(table, scan->field_ids[i])
                                             : scan->column_count + LAKE_COLUMN_FILE_NUMBER;
        TRY(ARRAY_PUSH(arena, &out->columns, i, err));
    }
    return true;
}

static bool visit_batch(void *context, uint32_t member, uint64_t morsel, const Batch *batch,
                        Arena *scratch, Error *err) {
    UNUSED(member);
    UNUSED(morsel);
    const DeleteScan *scan = context;
    Batch fields = *batch;
    Value file_number = vector_get(&fields.columns[--fields.column_count], 0);
    const DataFile *file = scan->files.items[file_number.as.i32];
    if (scan->visit(scan->context, file, &fields, scratch, err)) return true;
    error_context(err, "delete file \"%s\"", file->path);
    return false;
}

bool delete_scan_run(const DeleteScan *scan, Arena *arena, Error *err) {
    const Table *table;
    ScanRequest *request = arena_alloc(arena, sizeof *request, err);
    TRY(request && open_table(scan, arena, &table, err));
    TRY(make_request(scan, table, arena, request, err));
    TRY(table->ops->open(table, request, arena, &table, err));
    MorselLoop loop = {table->ops, .visit = visit_batch, .context = (void *)scan};
    return table->ops->begin_scan(table, request, arena, &loop.scan, &loop.morsel_count, err) &&
           morsel_loop_run(&loop, &scan->workers, arena, err);
}
