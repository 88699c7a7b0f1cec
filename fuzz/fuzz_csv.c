// The CSV reader must turn any file into values or a clear error. A type that it chose must fit
// every row, and the size of its parts must change nothing.
#include "base/utf8.h"
#include "target.h"
#include "text/csv/csv.h"
#include "vector/text/text_format.h"

static void print_batch(const Batch *batch, Buffer *out) {
    for (uint32_t row = 0; row < batch->row_count; row++) {
        for (uint32_t i = 0; i < batch->column_count; i++) {
            Value value = vector_get(&batch->columns[i], row);
            if (!value.is_null) text_format(value.type, &value.as, NULL, out);
            buffer_append_char(out, value.is_null ? '\1' : '\2');
        }
    }
}

static bool print_part(const FileSource *file, uint32_t part, Arena *arena, Buffer *out,
                       Error *err) {
    uint32_t *positions = arena_array(arena, file->column_count, sizeof *positions, err);
    TRY(positions);
    for (uint32_t i = 0; i < file->column_count; i++)
        positions[i] = i;
    const RowwiseSource *rows = file->rowwise;
    void *reader;
    TRY(rows->ops->open_part(rows->source, part, positions, file->column_count, arena, &reader,
                             err));
    for (Batch batch = {.row_count = 1}; batch.row_count > 0; print_batch(&batch, out))
        if (!rows->ops->read(reader, BATCH_MAX_ROWS, arena, &batch, err)) {
            REQUIRE(error_is(err, SQLSTATE_OUT_OF_MEMORY));
            return false;
        }
    return buffer_check(out, err);
}

static bool print_file(const char *path, bool is_lenient, int64_t part_bytes, Arena *arena,
                       Buffer *out, Error *err) {
    FileOption given[] = {{"buffer_size", value_integer(type_of(TYPE_INT64), part_bytes)},
                          {"null_padding", value_bool(is_lenient)},
                          {"ignore_errors", value_bool(is_lenient)}};
    FileOptions options = {.list = {given, COUNT_OF(given)}, .arena = arena, .err = err};
    File *file;
    TRY(file_find(NULL, path, arena, &file, err));
    ReadRequest request = {
        .files = &file, .file_count = 1, .options = &options, .workers.count = 1};
    FileSource source;
    TRY(csv_reader.open(&request, arena, &source, err));
    Arena *part_arena = arena_child(arena, NULL, err);
    TRY(part_arena);
    for (uint32_t part = 0; part < source.rowwise->part_count; part++, arena_reset(part_arena))
        TRY(print_part(&source, part, part_arena, out, err));
    return true;
}

// The first byte chooses the options.
FUZZ_TARGET(csv) {
    if (bytes == 0) return;
    InputFile input = input_file(data + 1, bytes - 1);

    Buffer whole = buffer_new(arena), in_parts = buffer_new(arena);
    Error err = {0}, part_err = {0};
    bool is_read = print_file(input.path, data[0] & 1, MIB, arena, &whole, &err);
    bool are_parts_read =
        print_file(input.path, data[0] & 1, data[0] / 2 + 1, arena, &in_parts, &part_err);
    close(input.descriptor);
    if (error_is(&err, SQLSTATE_OUT_OF_MEMORY) || error_is(&part_err, SQLSTATE_OUT_OF_MEMORY))
        return;
    REQUIRE(is_read == are_parts_read);
    if (!is_read) {
        require_clear_error(&err);
    } else if (whole.length + in_parts.length > 0) {
        REQUIRE(whole.length == in_parts.length &&
                !memcmp(whole.data, in_parts.data, whole.length));
        REQUIRE(utf8_is_valid(whole.data, whole.length));
    }
}
