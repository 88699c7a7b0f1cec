// Writes the binary format of PostgreSQL's COPY.
#include "base/big_endian.h"
#include "text/copy/binary.h"
#include "text/copy/tuples.h"
#include "text/write/text_writer.h"

typedef struct BinaryWriter {
    TextWriter base;
    bool is_binary[]; // True for each column.
} BinaryWriter;

static bool write_rows(const TextWriter *base, const Batch *batch, bool is_first, Arena *scratch,
                       TextRows out, Error *err) {
    UNUSED(is_first);
    const bool *is_binary = ((const BinaryWriter *)base)->is_binary;
    TupleWriter *tuples = tuple_writer_new(batch->column_count, is_binary,
                                           (TextStyle){.zone = base->zone}, scratch, err);
    TRY(tuples);
    tuple_writer_use(tuples, batch);
    for (uint32_t row = 0; row < batch->row_count; row++) {
        TRY(tuple_write(tuples, row, out.text, err));
        text_rows_end_row(out, row);
    }
    return true;
}

static bool prepare(const WriteRequest *request, Arena *arena, const void **out, PieceSize *size,
                    Error *err) {
    if (request->column_count > INT16_MAX)
        return FAIL(err, SQLSTATE_TOO_MANY_COLUMNS,
                    "the binary format cannot hold more than %d columns", INT16_MAX);
    BinaryWriter *writer = arena_alloc(arena, sizeof *writer + request->column_count, err);
    TRY(*out = writer);
    memset(writer->is_binary, true, request->column_count);
    TextWriter *base = &writer->base;
    base->write_rows = write_rows;
    base->opening = base->closing = buffer_new(arena);
    buffer_append(&base->opening, COPY_BINARY_SIGNATURE, sizeof COPY_BINARY_SIGNATURE);
    buffer_append_be32(&base->opening, 0); // No flags,
    buffer_append_be32(&base->opening, 0); // and no extension.
    buffer_append_be16(&base->closing, COPY_BINARY_END_MARK);
    return text_writer_prepare(base, request, arena, size, err);
}

const FileWriter postgres_binary_writer = {.format = "binary",
                                           .extension = ".bin",
                                           .allows_repeated_names = true,
                                           .prepare = prepare,
                                           TEXT_WRITER_FUNCTIONS};
