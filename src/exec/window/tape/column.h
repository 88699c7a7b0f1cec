// A column of any length on tapes, and some of its rows in memory. Its NULLs are bytes, so that
// several tasks can write parts of it at once.
#pragma once

#include "exec/window/tape/tape_cache.h"
#include "expr/expr.h"
#include "vector/vector.h"

typedef struct ColumnTape {
    Type type;
    const Value *constant; // If there is one, there are no tapes.
    Tape values;
    Tape is_null; // Absent if no value can be NULL.
} ColumnTape;

// Some rows of a ColumnTape, numbered from 0.
typedef struct Column {
    Type type;
    Storage storage;
    uint32_t row_mask; // 0 for a constant, which holds one value.
    const void *values;
    const bool *is_null; // Absent if no value can be NULL.
} Column;

MUST_USE bool column_tape_init(ColumnTape *column, TapeStore *store, Type type, bool may_be_null,
                               size_t rows, Arena *arena, Error *err);

// Borrows `value`.
static inline ColumnTape column_tape_of_constant(const Value *value) {
    return (ColumnTape){.type = value->type, .constant = value};
}

static inline bool column_tape_may_be_null(const ColumnTape *column) {
    return column->constant ? column->constant->is_null : tape_exists(&column->is_null);
}

// The same column without the rows before `first`.
ColumnTape column_tape_from(const ColumnTape *column, uint32_t first);

// Keeps long text for as long as `heap` lives, if there is one. A constant stays as it is.
MUST_USE bool column_write(const ColumnTape *column, uint32_t first, const Vector *vector,
                           uint32_t count, Arena *scratch, Arena *heap, Error *err);

// Consecutive rows.
MUST_USE bool column_read(const ColumnTape *column, uint32_t first, uint32_t count, Arena *scratch,
                          Column *out, Error *err);

// The listed rows.
MUST_USE bool column_pick(const ColumnTape *column, const uint32_t *rows, uint32_t count,
                          Arena *scratch, Column *out, Error *err);

// The same as a flat vector.
MUST_USE bool column_gather(const ColumnTape *column, const uint32_t *rows, uint32_t count,
                            Arena *scratch, Vector *out, Error *err);

// One value that is not NULL. `values` is a cache of the column's.
MUST_USE bool column_get(const ColumnTape *column, TapeCache *values, uint32_t row, Arena *scratch,
                         Datum *out, Error *err);

// Borrows `value`.
Column column_of_constant(const Value *value);

static inline bool column_is_null(const Column *column, uint32_t row) {
    return column->is_null && column->is_null[row & column->row_mask];
}

static inline const void *column_at(const Column *column, uint32_t row) {
    return (const uint8_t *)column->values +
           (row & column->row_mask) * storage_width(column->storage);
}

static inline int64_t column_bigint(const Column *column, uint32_t row) {
    return ((const int64_t *)column->values)[row & column->row_mask];
}

static inline Int128 column_integer(const Column *column, uint32_t row) {
    return storage_load_integer(column->storage, column->values, row & column->row_mask);
}

static inline bool column_is_true(const Column *column, uint32_t row) {
    return !column_is_null(column, row) &&
           ((const uint8_t *)column->values)[row & column->row_mask];
}
