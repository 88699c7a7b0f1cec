// Reading any stream of an exchange must give rows that lie within it, or a clear error. The input
// is the shape of a sound stream, and then edits to it. No operator gets the rows, since those
// trust the values.
#include "exec/exchange/stream_format.h"
#include "target.h"

static const TypeId type_ids[] = {TYPE_TEXT,  TYPE_INT16,   TYPE_INT32,   TYPE_BYTEA,
                                  TYPE_INT64, TYPE_FLOAT64, TYPE_INTERVAL};

typedef struct Shape {
    uint8_t types; // A bit for each of type_ids that has a column.
    uint8_t rows;  // Of each batch, less one.
    uint8_t shift; // From an aligned address.
} Shape;

enum { BATCH_COUNT = 2, TEXT_BYTES = 13, NULL_ROW = 3, FILLING = 'x' };

static bool make_schema(Shape shape, Arena *arena, WireSchema *out, Error *err) {
    Plan plan = {0};
    ColumnList columns = {0};
    for (size_t i = 0; i < COUNT_OF(type_ids); i++) {
        if (!(shape.types >> i & 1)) continue;
        ColumnInfo column = {.type = type_of(type_ids[i])};
        TRY(ARRAY_PUSH(arena, &columns, plan.columns.count, err));
        TRY(ARRAY_PUSH(arena, &plan.columns, column, err));
    }
    return wire_schema_new(&plan, columns, arena, out, err);
}

static void fill_column(Type type, uint32_t rows, const WireColumn *column) {
    if (column->validity) bitmap_clear(column->validity, NULL_ROW);
    if (!column->text) {
        memset(column->values, FILLING, rows * type_width(type));
        return;
    }
    memset(column->text, FILLING, column->text_bytes);
    for (uint32_t row = 0; row <= rows; row++)
        ((uint32_t *)column->values)[row] = row * TEXT_BYTES;
}

static bool write_stream(const WireSchema *schema, uint32_t rows, Buffer *out, Error *err) {
    WireColumn columns[COUNT_OF(type_ids)] = {0};
    for (uint32_t i = 0; i < schema->column_count; i++) {
        columns[i].null_count = i % 2 == 0 && rows > NULL_ROW;
        if (type_storage(schema->types[i]) == STORAGE_STRING)
            columns[i].text_bytes = (size_t)rows * TEXT_BYTES;
    }
    WireBatch batch = {.row_count = rows, .columns = columns};
    TRY(wire_batch_allocate(schema, &batch, out->arena, out->arena, err));
    for (uint32_t i = 0; i < schema->column_count; i++)
        fill_column(schema->types[i], rows, &columns[i]);

    buffer_append(out, schema->message.data, schema->message.bytes);
    for (int i = 0; i < BATCH_COUNT; i++)
        buffer_append(out, batch.message.data, batch.message.bytes);
    buffer_append(out, wire_end.data, wire_end.bytes);
    return buffer_check(out, err);
}

static void require_within(ExchangeStream message, const void *data, size_t bytes) {
    size_t offset = (uintptr_t)data - (uintptr_t)message.data;
    REQUIRE(offset <= message.bytes && bytes + BUFFER_SLACK_BYTES <= message.bytes - offset);
}

static void check_vector(const Vector *vector, ExchangeStream message) {
    if (type_storage(vector->type) != STORAGE_STRING) {
        require_within(message, vector->values, vector->value_count * type_width(vector->type));
        return;
    }
    const String *strings = vector->values;
    for (uint32_t row = 0; row < vector->value_count; row++)
        if (strings[row].length >= TEXT_BYTES) // A shorter one has been copied.
            require_within(message, string_text(&strings[row]), strings[row].length);
}

static bool read_stream(const WireSchema *schema, ExchangeStream stream, Arena *arena,
                        uint64_t *row_count, Error *err) {
    WireBatches batches = {0};
    TRY(wire_read_batches(schema, stream, arena, &batches, err));
    for (uint32_t i = 0; i < batches.count; i++) {
        const WireBatch *batch = &batches.items[i];
        uint32_t count = MIN(batch->row_count, BATCH_MAX_ROWS);
        Batch last;
        TRY(wire_batch_rows(schema, batch, batch->row_count - count, count, arena, &last, err));
        for (uint32_t column = 0; column < last.column_count; column++)
            check_vector(&last.columns[column], batch->message);
        *row_count += batch->row_count;
    }
    return true;
}

FUZZ_TARGET_WITH(exchange, MUTATE_IN_PLACE) {
    Shape shape;
    if (bytes < sizeof shape) return;
    memcpy(&shape, data, sizeof shape);
    size_t edit_bytes = bytes - sizeof shape, shift = shape.shift % 2;
    uint32_t rows = shape.rows + 1U;

    Error err;
    WireSchema schema;
    Buffer sent = buffer_new(arena);
    require_success(
        make_schema(shape, arena, &schema, &err) && write_stream(&schema, rows, &sent, &err), &err);
    apply_edits(&sent, schema.message.bytes, data + sizeof shape, edit_bytes);

    char *copy = malloc(shift + sent.length); // A sanitizer knows exactly where this ends.
    REQUIRE(copy);
    ExchangeStream stream = {memcpy(copy + shift, sent.data, sent.length), sent.length};
    uint64_t rows_read = 0;
    bool ok = read_stream(&schema, stream, arena, &rows_read, &err);
    if (!ok) require_clear_error(&err);
    REQUIRE(edit_bytes >= EDIT_BYTES || (ok && rows_read == (uint64_t)BATCH_COUNT * rows));
    free(copy);
}
