#include "text/copy/tuples.h"

#include "text/write/cells.h"
#include "vector/binary/binary_format.h"
#include "vector/binary/numeric_binary.h"
#include "vector/text/text_format.h"
#include "vector/time/calendar.h"

enum { LENGTH_BYTES = sizeof(uint32_t), FIELD_ROOM_BYTES = LENGTH_BYTES + TEXT_FIXED_MAX_BYTES };

// Writes a value into TEXT_FIXED_MAX_BYTES of room and gives its end, or gives NULL to leave that
// value to the general way.
typedef char *QuickWriter(char *out, const void *cell, const CellColumn *column);

typedef struct TupleColumn {
    CellColumn cells;
    QuickWriter *write;
    bool is_binary;
} TupleColumn;

struct TupleWriter {
    TextStyle style;
    uint32_t column_count;
    TupleColumn columns[];
};

// ---- The quick writers

#define QUICK_WRITER(name, CellType, result)                                                       \
    static char *name(char *out, const void *cell, const CellColumn *column) {                     \
        CellType value = *(const CellType *)cell;                                                  \
        UNUSED(column);                                                                            \
        return result;                                                                             \
    }

QUICK_WRITER(int32_as_text, int32_t, cell_write_integer(out, value))
QUICK_WRITER(int64_as_text, int64_t, cell_write_integer(out, value))
QUICK_WRITER(numeric64_as_text, int64_t, numeric_write(out, value, column->type.scale))
QUICK_WRITER(float64_as_text, double, float_write(out, TYPE_FLOAT64, value))
QUICK_WRITER(date_as_text, int32_t, date_write(out, value))
QUICK_WRITER(timestamp_as_text, int64_t, timestamp_write(out, value))

QUICK_WRITER(word32_as_binary, uint32_t, store_be32(out, value))
QUICK_WRITER(word64_as_binary, uint64_t, store_be64(out, value))
QUICK_WRITER(float64_as_binary, double, store_be64(out, load_u64(&value)))
QUICK_WRITER(numeric64_as_binary, int64_t, numeric_binary_write(out, value, column->type))
QUICK_WRITER(date_as_binary, int32_t,
             date_in_range(value) ? store_be32(out, (uint32_t)(value - BINARY_EPOCH_DAYS)) : NULL)
QUICK_WRITER(timestamp_as_binary, int64_t,
             timestamp_in_range(value)
                 ? store_be64(out, (uint64_t)(value - BINARY_EPOCH_MICROSECONDS))
                 : NULL)

static char *short_text(char *out, const void *cell, const CellColumn *column) {
    const String *text = cell;
    UNUSED(column);
    if (string_is_inline(text))
        memcpy(out, text->inline_text, STRING_INLINE_BYTES);
    else if (text->length <= TEXT_FIXED_MAX_BYTES)
        long_text_copy(out, text->pointer, text->length);
    else
        return NULL;
    return out + text->length;
}

// For each kind: as text, and as binary.
static QuickWriter *const quick_writers[CELL_OTHER + 1][2] = {
    [CELL_INT32] = {int32_as_text, word32_as_binary},
    [CELL_INT64] = {int64_as_text, word64_as_binary},
    [CELL_NUMERIC64] = {numeric64_as_text, numeric64_as_binary},
    [CELL_FLOAT64] = {float64_as_text, float64_as_binary},
    [CELL_DATE] = {date_as_text, date_as_binary},
    [CELL_TIMESTAMP] = {timestamp_as_text, timestamp_as_binary},
    [CELL_TEXT] = {short_text, short_text},
};

// ---- Rows

TupleWriter *tuple_writer_new(uint32_t column_count, const bool *is_binary, TextStyle style,
                              Arena *arena, Error *err) {
    TupleWriter *writer =
        arena_alloc(arena, sizeof *writer + column_count * sizeof(TupleColumn), err);
    if (!writer) return NULL;
    writer->style = style;
    writer->column_count = column_count;
    for (uint32_t i = 0; is_binary && i < column_count; i++)
        writer->columns[i].is_binary = is_binary[i];
    return writer;
}

void tuple_writer_use(TupleWriter *writer, const Batch *batch) {
    for (uint32_t i = 0; i < writer->column_count; i++) {
        TupleColumn *column = &writer->columns[i];
        column->cells = cell_column(&batch->columns[i]);
        column->write = quick_writers[column->cells.kind][column->is_binary];
        if (!column->is_binary && cell_is_restyled(column->cells.kind, &writer->style))
            column->write = NULL;
    }
}

static NO_INLINE bool write_any_field(const TupleWriter *writer, const TupleColumn *column,
                                      const void *cell, Buffer *out, Error *err) {
    size_t start = out->length += LENGTH_BYTES;
    if (column->is_binary)
        TRY(binary_format(column->cells.type, cell, writer->style.zone, out, err));
    else
        text_format(column->cells.type, cell, &writer->style, out);
    if (out->length - start > INT32_MAX)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "cannot write a value of 2 GiB or more");
    store_be32(out->data + start - LENGTH_BYTES, (uint32_t)(out->length - start));
    return !out->failed || buffer_check(out, err);
}

bool tuple_write(const TupleWriter *writer, uint32_t row, Buffer *out, Error *err) {
    buffer_append_be16(out, (uint16_t)writer->column_count);
    for (uint32_t i = 0; i < writer->column_count; i++) {
        const TupleColumn *column = &writer->columns[i];
        const void *cell = cell_at(&column->cells, row);
        char *field = buffer_room(out, FIELD_ROOM_BYTES);
        if (!field) break;
        char *start = field + LENGTH_BYTES, *end = start;
        if (cell) end = column->write ? column->write(start, cell, &column->cells) : NULL;
        if (end) {
            store_be32(field, cell ? (uint32_t)(end - start) : BINARY_NULL_LENGTH);
            out->length += (size_t)(end - field);
        } else {
            TRY(write_any_field(writer, column, cell, out, err));
        }
    }
    return !out->failed || buffer_check(out, err);
}
