// Writes each row as a JSON object on a line of its own, and around them an array if that is asked
// for. Values are as to_json has them.
#include <math.h>

#include "text/write/cells.h"
#include "text/write/text_writer.h"
#include "vector/json/value.h"
#include "vector/text/text_format.h"

typedef struct JsonFileWriter {
    TextWriter base;
    bool is_array;
    Buffer *keys; // What comes before each value: {"a": and then ,"b":
} JsonFileWriter;

// A json keeps the line breaks that it was written with. They lie outside its strings.
static void join_lines(size_t start, Buffer *out) {
    for (size_t i = start; i < out->length; i++)
        if (out->data[i] == '\n' || out->data[i] == '\r') out->data[i] = ' ';
}

static bool write_any_value(const JsonWriter *json, Type type, const void *cell) {
    size_t start = json->out->length;
    TRY(json_write(json, type, cell));
    if (type.id == TYPE_JSON || type_is_nested(type)) join_lines(start, json->out);
    return true;
}

static bool write_value(const JsonWriter *json, const CellColumn *column, const void *cell) {
    Buffer *out = json->out;
    char *start = buffer_room(out, TEXT_FIXED_MAX_BYTES);
    if (!cell || !start) return json_write(json, column->type, NULL);
    char *end;
    switch (column->kind) {
    case CELL_INT32: end = cell_write_integer(start, *(const int32_t *)cell); break;
    case CELL_INT64: end = cell_write_integer(start, *(const int64_t *)cell); break;
    case CELL_NUMERIC64:
        end = numeric_write(start, *(const int64_t *)cell, column->type.scale);
        break;
    case CELL_DATE:
        end = date_write(start + 1, *(const int32_t *)cell);
        *start = *end++ = '"';
        break;
    case CELL_FLOAT64:
        if (!isfinite(*(const double *)cell)) return write_any_value(json, column->type, cell);
        end = cell_mark_float(start, float_write(start, TYPE_FLOAT64, *(const double *)cell));
        break;
    case CELL_TEXT: json_quote(string_cursor(cell), out); return true;
    default: return write_any_value(json, column->type, cell);
    }
    out->length += (size_t)(end - start);
    return true;
}

static bool write_rows(const TextWriter *base, const Batch *batch, bool is_first, Arena *scratch,
                       TextRows rows, Error *err) {
    const JsonFileWriter *writer = (const JsonFileWriter *)base;
    Buffer *out = rows.text;
    JsonWriter json = {
        .out = out, .style = TEXT_STYLE_IN(base->zone), .comma = ",", .colon = ":", .err = err};
    const CellColumn *columns = cell_columns(batch, scratch, err);
    TRY(columns);
    for (uint32_t row = 0; row < batch->row_count && !out->failed; row++) {
        if (writer->is_array) buffer_append_text(out, is_first && row == 0 ? "\n" : ",\n");
        for (uint32_t i = 0; i < batch->column_count; i++) {
            buffer_append(out, writer->keys[i].data, writer->keys[i].length);
            TRY(write_value(&json, &columns[i], cell_at(&columns[i], row)));
        }
        buffer_append(out, "}\n", writer->is_array ? 1 : 2);
        text_rows_end_row(rows, row);
    }
    return buffer_check(out, err);
}

static bool prepare(const WriteRequest *request, Arena *arena, const void **out, PieceSize *size,
                    Error *err) {
    JsonFileWriter *writer = arena_alloc(arena, sizeof *writer, err);
    TRY(*out = writer);
    TRY(writer->keys = arena_array(arena, request->column_count, sizeof(Buffer), err));
    for (uint32_t i = 0; i < request->column_count; i++) {
        Buffer *key = &writer->keys[i];
        *key = buffer_new(arena);
        buffer_append_char(key, i == 0 ? '{' : ',');
        json_quote(cursor_over(request->columns[i].name), key);
        buffer_append_char(key, ':');
        TRY(buffer_check(key, err));
    }
    TextWriter *base = &writer->base;
    base->write_rows = write_rows;
    base->opening = base->between_pieces = base->closing = buffer_new(arena);
    TRY(option_bool(request->options, "array", &writer->is_array));
    if (writer->is_array) {
        buffer_append_text(&base->opening, "[");
        buffer_append_text(&base->between_pieces, ",");
        buffer_append_text(&base->closing, "\n]\n");
    }
    return text_writer_prepare(base, request, arena, size, err);
}

const FileWriter json_writer = {
    .format = "json", .extension = ".json", .prepare = prepare, TEXT_WRITER_FUNCTIONS};
