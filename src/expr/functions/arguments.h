// Reads a kernel's arguments, and sets its results, where CALL_ARG and CALL_RESULT do not suffice.
#pragma once

#include "expr/function.h"
#include "vector/text/text_cursor.h"

static inline const String *call_string(const Call *call, size_t arg, size_t row) {
    return &CALL_ARG(String, call, arg, row);
}

static inline TextCursor call_text(const Call *call, size_t arg, size_t row) {
    return string_cursor(call_string(call, arg, row));
}

// A copy that ends with a NUL, or NULL if there is no memory for it.
MUST_USE static inline char *call_c_string(const Call *call, size_t arg, size_t row) {
    const String *string = call_string(call, arg, row);
    return arena_text(call->scratch, string_text(string), string->length, call->err);
}

// An integer or a numeric of any width, in stored units.
static inline Int128 call_integer(const Call *call, size_t arg, size_t row) {
    const Vector *vector = &call->args[arg];
    return storage_load_integer(type_storage(vector->type), vector->values,
                                call_position(call, arg, row));
}

// The value at `position` of a flat or constant vector, or NULL for a NULL.
static inline const void *datum_at(const Vector *vector, size_t position) {
    if (!validity_get(vector->validity, position)) return NULL;
    return (const char *)vector->values + position * type_width(vector->type);
}

static inline const void *call_datum(const Call *call, size_t arg, size_t row) {
    return datum_at(&call->args[arg], call_position(call, arg, row));
}

// An argument as a flat vector of its values: one if it is constant, or else one for each row.
static inline Vector call_values(const Call *call, size_t arg) {
    Vector values = call->args[arg];
    values.value_count = call_arg_is_constant(call, arg) ? 1 : call->rows;
    values.encoding = ENCODING_FLAT;
    return values;
}

// Sets the result at `row`, to NULL if there is no `datum`.
MUST_USE static inline bool call_put(const Call *call, size_t row, const void *datum) {
    size_t width = type_width(call->result->type);
    char *slot = (char *)call->result->values + row * width;
    if (datum) {
        memcpy(slot, datum, width);
        return true;
    }
    memset(slot, 0, width);
    return call_set_null(call, row);
}

// For a function with FUNCTION_HANDLES_NULLS that is strict in this argument.
MUST_USE static inline bool call_null_where_arg_is(const Call *call, size_t arg) {
    for (size_t row = 0; call->args[arg].validity && row < call->rows; row++)
        if (call_arg_is_null(call, arg, row)) TRY(call_set_null(call, row));
    return true;
}
