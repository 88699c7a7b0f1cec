// Writes IPC files and streams. A piece is one record batch.
#include <lz4frame.h>

#include "io/codec_memory.h"
#include "ipc/ipc.h"
#include "ipc/metadata_write.h"
#include "ipc/nanoseconds.h"

#define BATCH_BYTES (16 * MIB)
enum { DEFAULT_BATCH_ROWS = 65536, ZSTD_LEVEL = 1 }; // As pyarrow writes Feather files.

typedef struct IpcWriter {
    bool is_stream;
    IpcCodec codec;
    ArrowField *fields;
    uint32_t field_count;
} IpcWriter;

typedef struct RecordBatch {
    Buffer metadata;
    IpcRecords records;
    ARRAY(const void *) buffers; // One for each range.
} RecordBatch;

typedef struct IpcOutput {
    const IpcWriter *writer;
    Output *output;
    ARRAY(IpcBlock) blocks;
    Arena *arena;
} IpcOutput;

// ---- Record batches

// Replaces the buffer with its size and its compressed bytes.
static bool compress(IpcCodec codec, const void **data, size_t *bytes, Arena *scratch, Error *err) {
    size_t room =
        codec == IPC_LZ4 ? LZ4F_compressFrameBound(*bytes, NULL) : ZSTD_compressBound(*bytes);
    int64_t *out = arena_buffer(scratch, sizeof *out + room, 1, err);
    TRY(out);
    out[0] = (int64_t)*bytes;
    Arena *library = arena_child(scratch, NULL, err);
    ZSTD_CCtx *zstd = NULL;
    TRY(library && (codec == IPC_LZ4 || (zstd = zstd_compressor_new(ZSTD_LEVEL, library, err))));
    size_t size = codec == IPC_LZ4 ? LZ4F_compressFrame(out + 1, room, *data, *bytes, NULL)
                                   : ZSTD_compress2(zstd, out + 1, room, *data, *bytes);
    arena_release(library);
    if (codec == IPC_LZ4 ? LZ4F_isError(size) : ZSTD_isError(size))
        return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "out of memory for compression");
    *data = out;
    *bytes = sizeof *out + size;
    return true;
}

static bool add_array(IpcCodec codec, const ArrowField *field, const ArrowArray *array,
                      Arena *scratch, Arena *arena, RecordBatch *out, Error *err) {
    IpcNode node = {array->length, array->null_count};
    TRY(ARRAY_PUSH(arena, &out->records.nodes, node, err));
    for (int64_t i = 0; i < array->n_buffers; i++) {
        const void *data = array->buffers[i];
        size_t bytes = arrow_buffer_bytes(field, array, i);
        if (codec != IPC_NO_CODEC && bytes > 0) TRY(compress(codec, &data, &bytes, scratch, err));
        TRY(data = arena_copy(arena, data, bytes, err));
        IpcRange range = {out->records.body_bytes, (int64_t)bytes};
        TRY(ARRAY_PUSH(arena, &out->records.ranges, range, err) &&
            ARRAY_PUSH(arena, &out->buffers, data, err));
        out->records.body_bytes += (int64_t)round_up(bytes, IPC_ALIGNMENT);
    }
    for (uint32_t i = 0; i < field->child_count; i++)
        TRY(add_array(codec, &field->children[i], array->children[i], scratch, arena, out, err));
    return true;
}

static bool encode(const void *context, const Batch *batches, uint32_t count, Arena *scratch,
                   Arena *arena, void **piece, Error *err) {
    const IpcWriter *writer = context;
    RecordBatch *batch = *piece = arena_alloc(arena, sizeof *batch, err);
    Arena *column_scratch = arena_child(scratch, NULL, err);
    TRY(batch && column_scratch);
    for (uint32_t i = 0; i < writer->field_count; i++) {
        const ArrowField *field = &writer->fields[i];
        ArrowArray array;
        arena_reset(column_scratch);
        if (!arrow_export(field, batches, count, i, column_scratch, &array, err)) {
            error_context(err, "column \"%s\"", field->name);
            return false;
        }
        TRY(add_array(writer->codec, field, &array, column_scratch, arena, batch, err));
    }
    batch->metadata = buffer_new(arena);
    for (uint32_t i = 0; i < count; i++)
        batch->records.rows += batches[i].row_count;
    batch->records.codec = writer->codec;
    ipc_describe_records(&batch->records, &batch->metadata);
    return buffer_check(&batch->metadata, err);
}

// ---- Files

static bool write_padded(Output *output, const void *data, size_t bytes, Error *err) {
    static const char zeros[IPC_ALIGNMENT];
    return output_write(output, data, bytes, err) &&
           output_write(output, zeros, -bytes % IPC_ALIGNMENT, err);
}

static bool write_metadata(Output *output, const Buffer *metadata, Error *err) {
    uint32_t prefix[] = {IPC_MARK, (uint32_t)round_up(metadata->length, IPC_ALIGNMENT)};
    TRY(buffer_check(metadata, err) && output_write(output, prefix, sizeof prefix, err));
    return write_padded(output, metadata->data, metadata->length, err);
}

static bool begin_file(const void *context, Output *output, Arena *arena, void **out, Error *err) {
    const IpcWriter *writer = context;
    IpcOutput *file = *out = arena_alloc(arena, sizeof *file, err);
    Arena *scratch = arena_child(arena, NULL, err);
    TRY(file && scratch);
    *file = (IpcOutput){.writer = writer, .output = output, .arena = arena};
    if (!writer->is_stream) TRY(write_padded(output, IPC_MAGIC, IPC_MAGIC_BYTES, err));
    Buffer schema = buffer_new(scratch);
    ipc_describe_schema(writer->fields, writer->field_count, &schema);
    TRY(write_metadata(output, &schema, err));
    arena_release(scratch);
    return true;
}

static bool append(void *context, const void *piece, Error *err) {
    IpcOutput *file = context;
    const RecordBatch *batch = piece;
    IpcBlock block = {.offset = (int64_t)output_size(file->output),
                      .body_bytes = batch->records.body_bytes};
    TRY(write_metadata(file->output, &batch->metadata, err));
    block.metadata_bytes = (int64_t)output_size(file->output) - block.offset;
    for (uint32_t i = 0; i < batch->records.ranges.count; i++)
        TRY(write_padded(file->output, batch->buffers.items[i],
                         (size_t)batch->records.ranges.items[i].bytes, err));
    return file->writer->is_stream || ARRAY_PUSH(file->arena, &file->blocks, block, err);
}

static bool end_file(void *context, Error *err) {
    const IpcOutput *file = context;
    const IpcWriter *writer = file->writer;
    TRY(write_metadata(file->output, &(Buffer){0}, err));
    if (writer->is_stream) return true;

    Arena *scratch = arena_child(file->arena, NULL, err);
    TRY(scratch);
    Buffer footer = buffer_new(scratch);
    int64_t values[FOOTER_BATCHES + 1] = {[FOOTER_VERSION] = IPC_VERSION_5};
    size_t table = flat_put_table(&footer, flat_begin(&footer), values, COUNT_OF(values), 0);
    ipc_schema_write(writer->fields, writer->field_count, flat_field_link(table, FOOTER_SCHEMA),
                     &footer);
    flat_put_vector(&footer, flat_field_link(table, FOOTER_DICTIONARIES), NULL, 0,
                    sizeof(IpcBlock));
    flat_put_vector(&footer, flat_field_link(table, FOOTER_BATCHES), file->blocks.items,
                    file->blocks.count, sizeof(IpcBlock));
    uint32_t size = (uint32_t)footer.length;
    buffer_append(&footer, &size, sizeof size);
    buffer_append_text(&footer, IPC_MAGIC);
    TRY(buffer_check(&footer, err) && output_write(file->output, footer.data, footer.length, err));
    arena_release(scratch);
    return true;
}

// ---- Options

static bool prepare(const WriteRequest *request, bool is_stream, Arena *arena, const void **out,
                    PieceSize *size, Error *err) {
    static const char *const codecs[] = {"lz4", "zstd", "none", "uncompressed", NULL};
    int codec = IPC_NO_CODEC;
    int64_t rows = DEFAULT_BATCH_ROWS;
    TRY(option_choice(request->options, "compression codec", codecs, &codec));
    TRY(option_integer(request->options, "batch_size row_group_size", 1, INT32_MAX, &rows));
    *size = (PieceSize){(uint64_t)rows, BATCH_BYTES};

    IpcWriter *writer = arena_alloc(arena, sizeof *writer, err);
    TRY(*out = writer);
    *writer = (IpcWriter){is_stream, (IpcCodec)MIN(codec, IPC_NO_CODEC),
                          .field_count = request->column_count};
    TRY(writer->fields = arena_array(arena, request->column_count, sizeof(ArrowField), err));
    for (uint32_t i = 0; i < request->column_count; i++) {
        TRY(arrow_field_of(&request->columns[i], arena, &writer->fields[i], err));
        if (request->origins) nanoseconds_restore(request->origins[i], &writer->fields[i]);
    }
    return true;
}

static bool prepare_file(const WriteRequest *request, Arena *arena, const void **out,
                         PieceSize *size, Error *err) {
    return prepare(request, false, arena, out, size, err);
}

static bool prepare_stream(const WriteRequest *request, Arena *arena, const void **out,
                           PieceSize *size, Error *err) {
    return prepare(request, true, arena, out, size, err);
}

const FileWriter arrow_file_writer = {.format = "arrow",
                                      .extension = ".arrow",
                                      .keeps_origins = true,
                                      .prepare = prepare_file,
                                      .encode = encode,
                                      .begin_file = begin_file,
                                      .append = append,
                                      .end_file = end_file};
const FileWriter arrow_stream_writer = {.format = "arrows",
                                        .extension = ".arrows",
                                        .keeps_origins = true,
                                        .prepare = prepare_stream,
                                        .encode = encode,
                                        .begin_file = begin_file,
                                        .append = append,
                                        .end_file = end_file};
