#include "exec/exchange/stream_format.h"

#include <inttypes.h>

#include "ipc/metadata_write.h"

enum { PREFIX_BYTES = 2 * sizeof(uint32_t) }; // The mark, and the size of the metadata.

static const uint32_t end_words[] = {IPC_MARK, 0};
const ExchangeStream wire_end = {end_words, sizeof end_words};

static bool is_string(Type type) {
    return type_storage(type) == STORAGE_STRING;
}

static size_t value_bytes(Type type, size_t rows) {
    return is_string(type) ? (rows + 1) * sizeof(uint32_t) : rows * type_width(type);
}

static size_t validity_bytes(const WireColumn *column, size_t rows) {
    return column->null_count > 0 ? bitmap_words(rows) * sizeof(uint64_t) : 0;
}

// ---- Writing

// Gives where its body begins, which is not filled in.
static char *new_message(const Buffer *metadata, size_t body_bytes, Arena *arena,
                         ExchangeStream *out, Error *err) {
    if (!buffer_check(metadata, err)) return NULL;
    size_t head_bytes = round_up(PREFIX_BYTES + metadata->length, WIRE_ALIGNMENT);
    char *message = arena_buffer(arena, head_bytes + body_bytes, 1, err);
    if (!message) return NULL;
    uint32_t prefix[] = {IPC_MARK, (uint32_t)(head_bytes - PREFIX_BYTES)};
    memset(message, 0, head_bytes);
    memcpy(mempcpy(message, prefix, sizeof prefix), metadata->data, metadata->length);
    *out = (ExchangeStream){message, head_bytes + body_bytes};
    return message + head_bytes;
}

static ArrowField field_of_storage(Storage storage) {
    ArrowField field = {.is_nullable = true, .width = (uint32_t)storage_width(storage)};
    if (storage == STORAGE_STRING) {
        field.kind = ARROW_BINARY;
    } else if (field.width > sizeof(uint64_t)) {
        field.kind = ARROW_FIXED_BINARY;
    } else {
        field.kind = storage_is_float(storage) ? ARROW_FLOAT : ARROW_INT;
        field.is_signed = storage < STORAGE_U8;
    }
    return field;
}

// The fields are named after the columns' ids, which tells one exchange's streams from another's.
bool wire_schema_new(const Plan *plan, ColumnList columns, Arena *arena, WireSchema *out,
                     Error *err) {
    out->column_count = columns.count;
    ArrowField *fields = arena_array(arena, columns.count, sizeof *fields, err);
    TRY(fields && (out->types = arena_array(arena, columns.count, sizeof(Type), err)));
    for (uint32_t i = 0; i < columns.count; i++) {
        out->types[i] = plan->columns.items[columns.items[i]].type;
        fields[i] = field_of_storage(type_storage(out->types[i]));
        TRY(fields[i].name = arena_format(arena, err, "c%" PRIu32, columns.items[i]));
    }
    Buffer metadata = buffer_new(arena);
    ipc_describe_schema(fields, columns.count, &metadata);
    return new_message(&metadata, 0, arena, &out->message, err) != NULL;
}

static bool add_range(IpcRecords *records, size_t bytes, Arena *scratch, Error *err) {
    IpcRange range = {records->body_bytes, (int64_t)bytes};
    records->body_bytes += (int64_t)round_up(bytes, WIRE_ALIGNMENT);
    return ARRAY_PUSH(scratch, &records->ranges, range, err);
}

static bool lay_out(const WireSchema *schema, const WireBatch *batch, Arena *scratch,
                    IpcRecords *out, Error *err) {
    *out = (IpcRecords){.rows = batch->row_count, .codec = IPC_NO_CODEC};
    for (uint32_t i = 0; i < schema->column_count; i++) {
        const WireColumn *column = &batch->columns[i];
        if (column->text_bytes > INT32_MAX)
            return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                        "a batch of rows has more than 2 GiB in one column");
        IpcNode node = {batch->row_count, (int64_t)column->null_count};
        TRY(ARRAY_PUSH(scratch, &out->nodes, node, err));
        TRY(add_range(out, validity_bytes(column, batch->row_count), scratch, err));
        TRY(add_range(out, value_bytes(schema->types[i], batch->row_count), scratch, err));
        if (is_string(schema->types[i])) TRY(add_range(out, column->text_bytes, scratch, err));
    }
    out->body_bytes += BUFFER_SLACK_BYTES; // For the reader's kernels.
    return true;
}

// Zeroes its padding, so that no stale memory leaves the process.
static void *open_range(char *body, IpcRange range) {
    char *start = body + range.offset;
    memset(start + range.bytes, 0, -(size_t)range.bytes % WIRE_ALIGNMENT);
    return start;
}

bool wire_batch_allocate(const WireSchema *schema, WireBatch *batch, Arena *scratch, Arena *arena,
                         Error *err) {
    IpcRecords records;
    Buffer metadata = buffer_new(scratch);
    TRY(lay_out(schema, batch, scratch, &records, err));
    ipc_describe_records(&records, &metadata);
    char *body = new_message(&metadata, (size_t)records.body_bytes, arena, &batch->message, err);
    TRY(body);
    memset(body + records.body_bytes - BUFFER_SLACK_BYTES, 0, BUFFER_SLACK_BYTES);
    const IpcRange *range = records.ranges.items;
    for (uint32_t i = 0; i < schema->column_count; i++) {
        WireColumn *column = &batch->columns[i];
        if (range->bytes > 0)
            column->validity = memset(open_range(body, *range), 0xFF, (size_t)range->bytes);
        range++;
        column->values = open_range(body, *range++);
        if (is_string(schema->types[i])) column->text = open_range(body, *range++);
    }
    return true;
}

// ---- Reading

static bool fail_as_damaged(Error *err) {
    return ipc_damaged(err, "an input of the task is cut short or damaged");
}

typedef struct Body {
    char *start;
    size_t bytes;
    FlatVector ranges;
    size_t next_range;
} Body;

// NULL unless the body's next buffer has `bytes`.
static void *take_range(Body *body, size_t bytes) {
    if (body->next_range == body->ranges.count) return NULL;
    size_t offset = (size_t)flat_word(body->ranges, 2 * body->next_range);
    size_t length = (size_t)flat_word(body->ranges, 2 * body->next_range++ + 1);
    bool fits = length == bytes && offset % WIRE_ALIGNMENT == 0 && offset <= body->bytes &&
                bytes + BUFFER_SLACK_BYTES <= body->bytes - offset;
    return fits ? body->start + offset : NULL;
}

static bool read_column(Type type, uint32_t rows, Body *body, WireColumn *out) {
    TRY(out->validity = take_range(body, validity_bytes(out, rows)));
    if (out->null_count == 0) out->validity = NULL;
    TRY(out->values = take_range(body, value_bytes(type, rows)));
    if (!is_string(type)) return true;
    out->text_bytes = ((const uint32_t *)out->values)[rows];
    out->text = take_range(body, out->text_bytes);
    return out->text != NULL;
}

// Reads the message with which `rest` begins, into a batch that has its array of columns.
static bool read_batch(const WireSchema *schema, ExchangeStream rest, WireBatch *out) {
    const uint8_t *start = rest.data;
    TRY(rest.bytes > PREFIX_BYTES && load_u32(start) == IPC_MARK);
    FlatBuffer metadata = {start + PREFIX_BYTES, load_u32(start + sizeof(uint32_t)), false};
    size_t head_bytes = PREFIX_BYTES + metadata.size;
    TRY(head_bytes <= rest.bytes && head_bytes % WIRE_ALIGNMENT == 0);

    FlatTable root = flat_root(&metadata), records = flat_table(root, MESSAGE_HEADER);
    FlatVector nodes = flat_vector(records, RECORDS_NODES, sizeof(IpcNode));
    int64_t rows = flat_integer(records, RECORDS_ROWS, sizeof(int64_t), 0);
    Body body = {.start = (char *)start + head_bytes,
                 .bytes = (size_t)flat_integer(root, MESSAGE_BODY_BYTES, sizeof(int64_t), 0),
                 .ranges = flat_vector(records, RECORDS_BUFFERS, sizeof(IpcRange))};
    TRY(!metadata.is_damaged && nodes.count == schema->column_count);
    TRY(rows > 0 && rows <= INT32_MAX);
    TRY(body.bytes <= rest.bytes - head_bytes && body.bytes % WIRE_ALIGNMENT == 0);

    out->row_count = (uint32_t)rows;
    out->message = (ExchangeStream){start, head_bytes + body.bytes};
    for (size_t i = 0; i < schema->column_count; i++) {
        out->columns[i].null_count = (size_t)flat_word(nodes, 2 * i + 1);
        TRY(read_column(schema->types[i], out->row_count, &body, &out->columns[i]));
    }
    return true;
}

static ExchangeStream stream_after(ExchangeStream stream, ExchangeStream part) {
    return (ExchangeStream){(const char *)stream.data + part.bytes, stream.bytes - part.bytes};
}

static bool begins_with(ExchangeStream stream, ExchangeStream part) {
    return stream.bytes >= part.bytes && memcmp(stream.data, part.data, part.bytes) == 0;
}

bool wire_read_batches(const WireSchema *schema, ExchangeStream stream, Arena *arena,
                       WireBatches *out, Error *err) {
    if (!begins_with(stream, schema->message))
        return ipc_damaged(err, "an input of the task is not the one that its stage reads");
    if ((uintptr_t)stream.data % WIRE_ALIGNMENT != 0) {
        void *copy = arena_buffer(arena, stream.bytes, 1, err);
        TRY(copy);
        stream.data = memcpy(copy, stream.data, stream.bytes);
    }
    stream = stream_after(stream, schema->message);
    while (!begins_with(stream, wire_end)) {
        WireBatch batch;
        TRY(batch.columns = arena_array(arena, schema->column_count, sizeof(WireColumn), err));
        TRY(read_batch(schema, stream, &batch) || fail_as_damaged(err));
        TRY(ARRAY_PUSH(arena, out, batch, err));
        stream = stream_after(stream, batch.message);
    }
    return stream.bytes == wire_end.bytes || fail_as_damaged(err);
}

static bool read_strings(const WireColumn *column, uint32_t first, Vector *out, Error *err) {
    const uint32_t *offsets = (const uint32_t *)column->values + first;
    String *strings = out->values;
    for (uint32_t i = 0; i < out->value_count; i++) {
        if (UNLIKELY(offsets[i] > offsets[i + 1] || offsets[i + 1] > column->text_bytes))
            return fail_as_damaged(err);
        strings[i] = string_make(column->text + offsets[i], offsets[i + 1] - offsets[i]);
    }
    return true;
}

bool wire_batch_rows(const WireSchema *schema, const WireBatch *batch, uint32_t first,
                     uint32_t count, Arena *scratch, Batch *out, Error *err) {
    TRY(batch_alloc(schema->column_count, count, scratch, out, err));
    for (uint32_t i = 0; i < schema->column_count; i++) {
        const WireColumn *column = &batch->columns[i];
        Vector *vector = &out->columns[i];
        Type type = schema->types[i];
        if (is_string(type))
            TRY(vector_alloc(type, count, scratch, vector, err) &&
                read_strings(column, first, vector, err));
        else
            *vector = (Vector){.type = type,
                               .value_count = count,
                               .values = (char *)column->values + first * type_width(type)};
        if (!column->validity) continue;
        TRY(vector_add_validity(vector, scratch, err));
        bitmap_copy(column->validity, first, count, vector->validity);
        if (bitmap_count(vector->validity, count) == count) vector->validity = NULL;
    }
    return true;
}
