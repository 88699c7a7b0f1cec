#include "text/copy/binary.h"

#include "vector/binary/binary_format.h"

enum { COUNT_BYTES = sizeof(uint16_t), LENGTH_BYTES = sizeof(uint32_t) };

static bool refuse(const char *message, Error *err) {
    return FAIL(err, SQLSTATE_BAD_COPY_FILE_FORMAT, "%s", message);
}

bool copy_binary_check_header(TextCursor header, size_t *extension_bytes, Error *err) {
    enum { FIRST_CRITICAL_FLAG = 1 << 16 }; // A reader may ignore the lower ones.
    if (cursor_left(&header) < sizeof COPY_BINARY_SIGNATURE ||
        memcmp(header.at, COPY_BINARY_SIGNATURE, sizeof COPY_BINARY_SIGNATURE) != 0)
        return refuse("COPY file signature not recognized", err);
    if (cursor_left(&header) < COPY_BINARY_HEADER_BYTES)
        return refuse("invalid COPY file header (cut short)", err);
    const char *flags = header.at + sizeof COPY_BINARY_SIGNATURE;
    if (load_be32(flags) >= FIRST_CRITICAL_FLAG)
        return refuse("unrecognized critical flags in COPY file header", err);
    *extension_bytes = load_be32(flags + sizeof(uint32_t));
    return *extension_bytes <= INT32_MAX || refuse("invalid COPY file header (wrong length)", err);
}

// ---- Rows

typedef enum RowState { ROW_WHOLE, ROW_CUT_SHORT, ROW_WRONG_COUNT, ROW_WRONG_LENGTH } RowState;

// Moves `*data` only over a whole row. `cells` may be NULL.
static inline ALWAYS_INLINE RowState take_row(TextCursor *data, uint32_t column_count,
                                              TextCursor *cells, size_t stride) {
    TextCursor rest = *data;
    if (cursor_left(&rest) < COUNT_BYTES) return ROW_CUT_SHORT;
    if (load_be16(rest.at) != column_count) return ROW_WRONG_COUNT;
    rest.at += COUNT_BYTES;
    for (uint32_t i = 0; i < column_count; i++) {
        if (cursor_left(&rest) < LENGTH_BYTES) return ROW_CUT_SHORT;
        uint32_t length = load_be32(rest.at);
        TextCursor field = {0};
        rest.at += LENGTH_BYTES;
        if (length != BINARY_NULL_LENGTH) {
            if (length > STRING_MAX_BYTES) return ROW_WRONG_LENGTH;
            if (length > cursor_left(&rest)) return ROW_CUT_SHORT;
            field = (TextCursor){rest.at, rest.at + length};
            rest.at = field.end;
        }
        if (cells) cells[i * stride] = field;
    }
    *data = rest;
    return ROW_WHOLE;
}

bool copy_binary_is_end(TextCursor data) {
    return cursor_left(&data) == COUNT_BYTES && load_be16(data.at) == COPY_BINARY_END_MARK;
}

bool copy_binary_skip_rows(TextCursor *data, const char *wanted, uint32_t column_count,
                           uint64_t *rows) {
    for (; data->at < wanted; ++*rows) {
        RowState state = take_row(data, column_count, NULL, 0);
        if (state != ROW_WHOLE) return state == ROW_CUT_SHORT || copy_binary_is_end(*data);
    }
    return true;
}

bool copy_binary_split(TextCursor *data, uint32_t column_count, TextCursor *cells, size_t stride,
                       Error *err) {
    switch (take_row(data, column_count, cells, stride)) {
    case ROW_WHOLE: return true;
    case ROW_CUT_SHORT: return refuse("unexpected EOF in COPY data", err);
    case ROW_WRONG_LENGTH: return refuse("invalid field size", err);
    case ROW_WRONG_COUNT: break;
    }
    if (load_be16(data->at) == COPY_BINARY_END_MARK)
        return refuse("received copy data after EOF marker", err);
    return FAIL(err, SQLSTATE_BAD_COPY_FILE_FORMAT, "row field count is %d, expected %u",
                (int16_t)load_be16(data->at), column_count);
}

// ---- Columns

// For the types of which any four or eight bytes are a value. Gives how many cells it has taken.
static inline ALWAYS_INLINE uint32_t swap_words(const TextCursor *cells, uint32_t row,
                                                uint32_t count, size_t width, void *values) {
    for (; row < count && cells[row].at && cursor_left(&cells[row]) == width; row++) {
        if (width == sizeof(uint32_t))
            ((uint32_t *)values)[row] = load_be32(cells[row].at);
        else
            ((uint64_t *)values)[row] = load_be64(cells[row].at);
    }
    return row;
}

// Converts the cells from `row` on for as long as that is simple, and gives the first one left.
static uint32_t convert_simple(const TextCursor *cells, uint32_t row, uint32_t count, Vector *out) {
    switch (out->type.id) {
    case TYPE_INT32:
    case TYPE_FLOAT32: return swap_words(cells, row, count, sizeof(uint32_t), out->values);
    case TYPE_INT64:
    case TYPE_FLOAT64: return swap_words(cells, row, count, sizeof(uint64_t), out->values);
    default: return row;
    }
}

bool copy_binary_convert(Type type, const TimeZone *zone, const TextCursor *cells, uint32_t count,
                         Arena *scratch, Vector *out, uint32_t *failed_row, Error *err) {
    *failed_row = 0;
    TRY(vector_alloc(type, count, scratch, out, err));
    size_t width = type_width(type);
    for (uint32_t row = 0; (row = convert_simple(cells, row, count, out)) < count; row++) {
        Datum datum = {.i128 = 0};
        *failed_row = row;
        if (cells[row].at) {
            TRY(binary_parse(type, cells[row], zone, scratch, &datum, err));
        } else {
            TRY(vector_add_validity(out, scratch, err));
            bitmap_clear(out->validity, row);
        }
        // The buffer's slack takes what overhangs the last value.
        memcpy((char *)out->values + row * width, &datum, sizeof datum);
    }
    return true;
}
