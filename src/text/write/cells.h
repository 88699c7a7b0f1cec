// Reads a batch row by row, for the writers of text, and writes the values that never need quotes.
#pragma once

#include "vector/batch.h"
#include "vector/system_type.h"
#include "vector/text/datetime_text.h"
#include "vector/text/digits.h"
#include "vector/text/number_text.h"
#include "vector/text/text_style.h"

// Decided once for a column, so that a cell costs one well-predicted jump.
typedef enum CellKind {
    CELL_INT32,
    CELL_INT64,
    CELL_NUMERIC64,
    CELL_FLOAT64,
    CELL_DATE,
    CELL_TIMESTAMP,
    CELL_TEXT,
    CELL_OTHER,
} CellKind;

typedef struct CellColumn {
    CellKind kind;
    Type type;
    const char *values;
    const uint64_t *validity;
    size_t width;
    uint32_t row_mask; // 0 for a constant.
} CellColumn;

static inline CellKind cell_kind(Type type) {
    switch (type.id) {
    case TYPE_INT32: return CELL_INT32;
    case TYPE_INT64: return CELL_INT64;
    case TYPE_FLOAT64: return CELL_FLOAT64;
    case TYPE_DATE: return CELL_DATE;
    case TYPE_TIMESTAMP: return CELL_TIMESTAMP;
    case TYPE_NUMERIC:
        return type_storage(type) == STORAGE_I64 && type.optional_digits == 0 ? CELL_NUMERIC64
                                                                              : CELL_OTHER;
    default: return type_is_text(type) && type.system != SYSTEM_CHAR ? CELL_TEXT : CELL_OTHER;
    }
}

// The vector is flat or constant.
static inline CellColumn cell_column(const Vector *vector) {
    return (CellColumn){.kind = cell_kind(vector->type),
                        .type = vector->type,
                        .values = vector->values,
                        .validity = vector->validity,
                        .width = type_width(vector->type),
                        .row_mask = vector->encoding == ENCODING_FLAT ? UINT32_MAX : 0};
}

MUST_USE static inline CellColumn *cell_columns(const Batch *batch, Arena *scratch, Error *err) {
    CellColumn *columns = arena_array(scratch, batch->column_count, sizeof *columns, err);
    for (uint32_t i = 0; columns && i < batch->column_count; i++)
        columns[i] = cell_column(&batch->columns[i]);
    return columns;
}

// NULL for a NULL.
static inline const void *cell_at(const CellColumn *column, uint32_t row) {
    row &= column->row_mask;
    return validity_get(column->validity, row) ? column->values + row * column->width : NULL;
}

static inline char *cell_write_integer(char *out, int64_t value) {
    *out = '-';
    return digits_write(out + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value, 1);
}

// Adds ".0" to a float that would be read back as an integer.
static inline char *cell_mark_float(const char *start, char *end) {
    const char *at = end;
    while (at > start && ascii_is_digit(at[-1]))
        at--;
    return at == start + (*start == '-') ? word_write(end, ".0") : end;
}

// Whether the style writes such cells otherwise than their quick ways do.
static inline bool cell_is_restyled(CellKind kind, const TextStyle *style) {
    if (kind == CELL_FLOAT64) return style->rounds_floats;
    return (kind == CELL_DATE || kind == CELL_TIMESTAMP) && style->dates != DATES_ISO;
}
