#include "lake/deletes/deletes.h"

enum { MORSEL_ROWS = 64 * BATCH_MAX_ROWS };

typedef struct Member {
    Arena *arena, *scratch;
    void *cursor; // NULL until it has a morsel.
} Member;

typedef struct Running {
    const DeleteScan *scan;
    const TableOps *ops;
    void *own;
    Member *members;
} Running;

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

static bool scan_morsel(void *context, uint32_t number, uint64_t morsel, Error *err) {
    const Running *running = context;
    const DeleteScan *scan = running->scan;
    Member *member = &running->members[number];
    if (!member->cursor)
        TRY(running->ops->open_cursor(running->own, member->arena, &member->cursor, err));
    TRY(running->ops->seek(member->cursor, morsel, err));
    for (bool ended = false; !ended; arena_reset(member->scratch)) {
        Batch batch = {0};
        TRY(workers_check(&scan->workers, err));
        TRY(running->ops->next(member->cursor, member->scratch, &batch, &ended, err));
        if (ended || batch.row_count == 0) continue;
        Value file_number = vector_get(&batch.columns[--batch.column_count], 0);
        const DataFile *file = scan->files.items[file_number.as.i32];
        if (scan->visit(scan->context, file, &batch, member->scratch, err)) continue;
        error_context(err, "delete file \"%s\"", file->path);
        return false;
    }
    return true;
}

bool delete_scan_run(const DeleteScan *scan, Arena *arena, Error *err) {
    const Table *table;
    ScanRequest *request = arena_alloc(arena, sizeof *request, err);
    TRY(request && open_table(scan, arena, &table, err));
    TRY(make_request(scan, table, arena, request, err));
    TRY(table->ops->open(table, request, arena, &table, err));
    Running running = {scan, table->ops};
    uint64_t morsel_count;
    TRY(table->ops->begin_scan(table, request, arena, &running.own, &morsel_count, err));
    TRY(running.members = arena_array(arena, scan->workers.count, sizeof(Member), err));
    for (Member *member = running.members; member < running.members + scan->workers.count; member++)
        TRY((member->arena = arena_child(arena, NULL, err)) &&
            (member->scratch = arena_child(arena, NULL, err)));
    return parallel_for(&scan->workers, morsel_count, scan_morsel, &running, arena, err);
}
