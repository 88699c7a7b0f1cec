// Functions that make any number of rows, of one column, from one row of arguments.
#pragma once

#include "expr/build/build.h"
#include "vector/vector.h"

// `args` is flat, and none is NULL at `row`: a NULL argument gives no rows.
typedef struct SetCall {
    const Vector *args;
    uint32_t row;
    const ExprSession *session; // May be NULL.
    Arena *scratch;
    Error *err;
} SetCall;

// How far a function has come in one row. It starts as zeros.
typedef struct SetCursor {
    uint64_t given; // The caller keeps this count of values.
    Int128 next;    // The function's own.
} SetCursor;

typedef struct SetFunction {
    const char *name;
    // Writes up to `room` of the row's next values to the flat vector `out` at `at`, and sets
    // `*count`, which is less than `room` only at the end. It may give `out` a validity bitmap, and
    // borrow text from the arguments.
    bool (*fill)(const SetCall *call, SetCursor *cursor, uint32_t room, Vector *out, uint32_t at,
                 uint32_t *count);
} SetFunction;

// One use of a set function, resolved for its argument types.
typedef struct SetFunctionCall {
    const SetFunction *function;
    ExprList args;
    Type type; // Of a value.
} SetFunctionCall;

// Whether a call of this name in a select list stands for several rows.
bool set_function_exists(const char *name);

// Resolves a call of such a name, or of `range`. Fails with SQLSTATE 42883 or 42725.
MUST_USE bool set_function_resolve(const ExprBuilder *builder, const char *name,
                                   const Expr *const *args, uint32_t count, SetFunctionCall *out);

// The elements of a list, without looking into them.
MUST_USE bool set_function_of_list(const ExprBuilder *builder, const Expr *list,
                                   SetFunctionCall *out);

// Both take (first, last, step) of the result's type, except that an interval is the step of a
// timestamp. Only generate_series includes `last`.
extern const SetFunction generate_series_function, range_function;

extern const SetFunction unnest_function;

// How many of first, first + step, ... come before `last`, or reach it if `inclusive`.
MUST_USE bool series_length(int64_t first, int64_t last, int64_t step, bool inclusive, UInt128 *out,
                            Error *err);
