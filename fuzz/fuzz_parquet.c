// The Parquet reader must turn any file into printable values or a clear error. Each column is
// scanned on its own, so that damage in one does not hide the others.
#include "parquet/inspect/inspect.h"
#include "parquet/parquet.h"
#include "target.h"
#include "vector/text/text_format.h"

// A few bytes can declare billions of valid rows.
enum { MAX_BATCHES = 8 };

static bool print_column(const Batch *batch, Arena *scratch, Error *err) {
    Vector flat;
    TRY(vector_flatten(&batch->columns[0], batch->row_count, scratch, &flat, err));
    Buffer text = buffer_new(scratch);
    for (size_t row = 0; row < batch->row_count; row++) {
        if (!validity_get(flat.validity, row)) continue;
        text.length = 0;
        text_format(flat.type, (const char *)flat.values + row * type_width(flat.type), NULL,
                    &text);
    }
    return buffer_check(&text, err);
}

static bool scan_column(const Table *table, uint32_t position, Arena *arena, Error *err) {
    ScanRequest request = {.positions = &position,
                           .output_count = 1,
                           .batch_rows = BATCH_MAX_ROWS,
                           .morsel_rows = BATCH_MAX_ROWS};
    TRY(ARRAY_PUSH(arena, &request.columns, 0, err));
    Arena *scratch = arena_child(arena, NULL, err);
    TRY(scratch);
    void *scan;
    void *cursor;
    uint64_t morsel_count;
    TRY(table->ops->begin_scan(table, &request, arena, &scan, &morsel_count, err));
    TRY(table->ops->open_cursor(scan, arena, &cursor, err));

    uint64_t morsel = 0;
    bool ended = true;
    for (int turn = 0; turn < MAX_BATCHES && (!ended || morsel < morsel_count); turn++) {
        if (ended) TRY(table->ops->seek(cursor, morsel++, err));
        arena_reset(scratch);
        Batch batch = {0};
        TRY(table->ops->next(cursor, scratch, &batch, &ended, err));
        if (!ended && batch.row_count > 0) TRY(print_column(&batch, scratch, err));
    }
    return true;
}

static bool inspect(const FileSource *source, Arena *arena, Error *err) {
    const RowwiseSource *rows = source->rowwise;
    uint32_t last = source->column_count - 1;
    void *reader;
    Batch batch;
    return rows->ops->open_part(rows->source, 0, &last, 1, arena, &reader, err) &&
           rows->ops->read(reader, BATCH_MAX_ROWS, arena, &batch, err);
}

static bool open_as(const FileReader *reader, const char *path, Arena *arena, FileSource *out,
                    Error *err) {
    File *file;
    TRY(file_find(NULL, path, arena, &file, err));
    FileOptions options = {.arena = arena, .err = err};
    ReadRequest request = {
        .files = &file, .file_count = 1, .options = &options, .workers.count = 1};
    return reader->open(&request, arena, out, err);
}

static void read_file(const char *path, Arena *arena) {
    Error err = {0};
    FileSource source;
    const FileReader *inspectors[] = {&parquet_schema_reader, &parquet_metadata_reader,
                                      &parquet_file_metadata_reader, &parquet_kv_metadata_reader};
    for (size_t i = 0; i < COUNT_OF(inspectors); i++)
        if (!open_as(inspectors[i], path, arena, &source, &err) || !inspect(&source, arena, &err))
            require_clear_error(&err);

    const Table *table;
    if (!open_as(&parquet_reader, path, arena, &source, &err) ||
        !columnar_table(source.columnar, arena, &table, &err)) {
        require_clear_error(&err);
        return;
    }
    for (uint32_t position = 0; position < table->column_count; position++) {
        if (table->columns[position].unsupported) continue;
        (void)table->ops->bounds(table, position);
        Arena scan_arena;
        arena_init(&scan_arena, arena->account);
        if (!scan_column(table, position, &scan_arena, &err)) require_clear_error(&err);
        arena_release(&scan_arena);
    }
}

FUZZ_TARGET_WITH(parquet, MUTATE_IN_PLACE) {
    InputFile input = input_file(data, bytes);
    read_file(input.path, arena);
    close(input.descriptor);
}
