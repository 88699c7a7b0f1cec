// Reads bytes as a file of a format that gives whole rows, which must yield UTF-8 or a clear error.
#pragma once

#include "base/utf8.h"
#include "table/file_reader.h"
#include "target.h"
#include "vector/json/json.h"
#include "vector/text/text_format.h"

static bool check_batch(const Batch *batch, Arena *scratch, Error *err) {
    Buffer text = buffer_new(scratch);
    for (uint32_t i = 0; i < batch->column_count; i++) {
        for (uint32_t row = 0; row < batch->row_count; row++) {
            Value value = vector_get(&batch->columns[i], row);
            if (value.is_null) continue;
            text.length = 0;
            text_format(value.type, &value.as, NULL, &text);
            TRY(buffer_text(&text, err));
            REQUIRE(utf8_is_valid(text.data, text.length));
            REQUIRE(value.type.id != TYPE_JSON || json_validate(text.data, text.length, err));
        }
    }
    return true;
}

static bool check_rows(const FileSource *file, Arena *arena, Error *err) {
    const RowwiseSource *rows = file->rowwise;
    uint32_t *positions = arena_array(arena, file->column_count, sizeof *positions, err);
    Arena *scratch = arena_child(arena, NULL, err);
    TRY(positions && scratch);
    for (uint32_t i = 0; i < file->column_count; i++)
        positions[i] = i;
    for (uint32_t part = 0; part < rows->part_count; part++) {
        void *reader;
        TRY(rows->ops->open_part(rows->source, part, positions, file->column_count, arena, &reader,
                                 err));
        for (Batch batch = {.row_count = 1}; batch.row_count > 0; arena_reset(scratch))
            TRY(rows->ops->read(reader, BATCH_MAX_ROWS, scratch, &batch, err) &&
                check_batch(&batch, scratch, err));
    }
    return true;
}

// `flag` names a boolean option to turn on, or is NULL.
static void read_as_file(const FileReader *reader, const char *flag, const void *data, size_t bytes,
                         Arena *arena) {
    InputFile input = input_file(data, bytes);

    Error err = {0};
    FileOption given = {flag, value_bool(true)};
    FileOptions options = {.list = {&given, flag != NULL}, .arena = arena, .err = &err};
    File *file;
    FileSource source;
    ReadRequest request = {
        .files = &file, .file_count = 1, .options = &options, .workers.count = 1};
    if (!file_find(NULL, input.path, arena, &file, &err) ||
        !reader->open(&request, arena, &source, &err) || !check_rows(&source, arena, &err))
        require_clear_error(&err);
    arena_release(arena); // While `request` lives.
    close(input.descriptor);
}
