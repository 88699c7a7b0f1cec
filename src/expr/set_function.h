// Functions that make any number of rows, of one column, from one row of arguments.
#pragma once

#include "expr/build.h"
#include "vector/vector.h"

// `args` is flat, and none is NULL at `row`: a NULL argument gives no rows.
typedef struct SetCall {
    const Vector *args;
    uint32_t row;
    const ExprSession *session; // May be NULL.
    Arena *scratch;
    Error *err;
} SetCall;

typedef struct SetFunction {
    const char *name;
    bool (*count)(const SetCall *call, uint64_t *out);
    // Writes `count` of the row's values, from its `first` on, to the flat vector `out` at `at`. It
    // may give `out` a validity bitmap, and borrow text from the arguments.
    bool (*fill)(const SetCall *call, uint64_t first, uint32_t count, Vector *out, uint32_t at);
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

// Both take (first, last, step), all of the result's type, which is integer or bigint. Only
// generate_series includes `last`.
extern const SetFunction generate_series_function, range_function;

// How many of first, first + step, ... come before `last`, or reach it if `inclusive`.
MUST_USE bool series_length(int64_t first, int64_t last, int64_t step, bool inclusive, UInt128 *out,
                            Error *err);
