// Makes the result of a STATISTIC_QUANTILE call from sorted values, however they are kept: finds
// which of them its fractions ask for, and interpolates.
#pragma once

#include "expr/aggregate.h"
#include "vector/vector.h"

typedef struct SortedValues {
    size_t count; // NULLs are left out.
    // Gives the value, of the call's `arg_type`, that has `index` others before it in ascending
    // order. Its text must last as long as the result.
    bool (*get)(void *context, size_t index, Datum *out, Error *err);
    void *context;
} SortedValues;

// Writes the result at `row` of `out`, a flat vector with a bitmap in which that row is valid.
MUST_USE bool quantile_result(const AggregateCall *call, const SortedValues *values, Vector *out,
                              size_t row, Arena *scratch, Error *err);
