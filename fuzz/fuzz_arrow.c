// The Arrow reader must turn any file into printable values or a clear error. Each column is read
// on its own, so that damage in one does not hide the others.
#include "ipc/ipc.h"
#include "target.h"
#include "vector/text/text_format.h"

// A few bytes can declare billions of valid rows. Small batches reach more of the code.
enum { MAX_BATCHES = 8, BATCH_ROWS = 7 };

static bool print_column(const RowwiseSource *source, uint32_t position, Arena *arena, Error *err) {
    void *reader;
    TRY(source->ops->open_part(source->source, 0, &position, 1, arena, &reader, err));
    for (int turn = 0; turn < MAX_BATCHES; turn++) {
        Batch batch;
        Buffer text = buffer_new(arena);
        TRY(source->ops->read(reader, BATCH_ROWS, arena, &batch, err));
        for (uint32_t row = 0; row < batch.row_count; row++) {
            Value value = vector_get(batch.columns, row);
            if (!value.is_null) text_format(value.type, &value.as, NULL, &text);
        }
    }
    return true;
}

static void read_file(const char *path, Arena *arena) {
    Error err = {0};
    File *file;
    FileSource source;
    FileOptions options = {.arena = arena, .err = &err};
    ReadRequest request = {
        .files = &file, .file_count = 1, .options = &options, .workers.count = 1};
    if (!file_find(NULL, path, arena, &file, &err) ||
        !arrow_reader.open(&request, arena, &source, &err)) {
        require_clear_error(&err);
        return;
    }
    for (uint32_t position = 0; position < source.column_count; position++) {
        if (source.columns[position].unsupported) continue;
        Arena column_arena;
        arena_init(&column_arena, arena->account);
        if (!print_column(source.rowwise, position, &column_arena, &err)) require_clear_error(&err);
        arena_release(&column_arena);
    }
}

FUZZ_TARGET_WITH(arrow, MUTATE_IN_PLACE) {
    InputFile input = input_file(data, bytes);
    read_file(input.path, arena);
    close(input.descriptor);
}
