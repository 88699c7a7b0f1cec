// A column of any length that can be read at any row. Its NULLs are bytes, so that several tasks
// can write parts of it at once.
#pragma once

#include "expr/expr.h"
#include "vector/vector.h"

typedef struct Column {
    Type type;
    Storage storage;
    uint32_t row_mask; // 0 for a constant, which holds one value.
    void *values;
    bool *is_null; // Absent if no value can be NULL.
} Column;

MUST_USE bool column_init(Column *column, Type type, bool may_be_null, size_t rows, Arena *arena,
                          Error *err);

// Borrows `value`.
void column_init_constant(Column *column, const Value *value);

// Copies long text to `heap`, if there is one. A constant stays as it is.
MUST_USE bool column_write(const Column *column, uint32_t first, const Vector *vector,
                           uint32_t count, Arena *scratch, Arena *heap, Error *err);

// A flat vector of the listed rows.
MUST_USE bool column_gather(const Column *column, const uint32_t *rows, uint32_t count,
                            Arena *scratch, Vector *out, Error *err);

static inline bool column_is_null(const Column *column, uint32_t row) {
    return column->is_null && column->is_null[row & column->row_mask];
}

static inline const void *column_at(const Column *column, uint32_t row) {
    return (const uint8_t *)column->values +
           (row & column->row_mask) * storage_width(column->storage);
}

// The same column without the rows before `first`.
static inline Column column_from(const Column *column, uint32_t first) {
    Column rest = *column;
    rest.values = (void *)column_at(column, first);
    if (rest.is_null) rest.is_null += first & column->row_mask;
    return rest;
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
