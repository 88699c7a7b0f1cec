// What extract, date_part and date_trunc share: the first argument names a field of the second.
#pragma once

#include "expr/function.h"
#include "kernel/date_field.h"

// Rows of a call that name the same field.
typedef struct FieldRows {
    const Call *call;
    DateField field;
    size_t first, count;
    TypeId type;        // Of the source.
    const void *source; // From the first of these rows on, as is `result`.
    void *result;
} FieldRows;

// FIELD_UNKNOWN unless `name` is a constant that names a field.
DateField constant_field(const Expr *name);

// Runs `step` once if the field is constant, and otherwise for each row that is not NULL.
MUST_USE bool call_by_field(const Call *call, bool (*step)(const FieldRows *rows));

// Fails, unless all the rows are NULL, because `type` lacks the field. With `is_known` false, the
// name is not that of a field.
MUST_USE bool refuse_field(const FieldRows *rows, TypeId type, bool is_known);
