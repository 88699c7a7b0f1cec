// Makes the result of a quantile from sorted values, however they are kept: finds which of them the
// call's fractions ask for, and interpolates.
#pragma once

#include "expr/aggregates/ops.h"

// The bits of a call's variant.
typedef enum QuantileForm {
    QUANTILE_CONTINUOUS = 1,
    QUANTILE_AS_DUCKDB = 2, // It rounds otherwise, and a negative fraction counts from the top.
    QUANTILE_LIST = 4,      // There is a list of fractions, and so of results.
} QuantileForm;

typedef struct SortedValues {
    size_t count; // NULLs are left out.
    // Gives the value, of the call's `arg_type`, that has `index` others before it in ascending
    // order. Its text must last as long as the result.
    bool (*get)(void *context, size_t index, Datum *out, Error *err);
    void *context;
} SortedValues;

// For a STATISTIC_QUANTILE call. Writes the result at `row` of `out`, a flat vector with a bitmap
// in which that row is valid.
MUST_USE bool quantile_result(const AggregateCall *call, const SortedValues *values, Vector *out,
                              size_t row, Arena *scratch, Error *err);

// ---- For the functions themselves

// Casts the second argument to a fraction or a list of them, and makes it the call's parameter if
// it is constant. Each fraction gives a value of `type`.
MUST_USE bool quantile_take_fractions(AggregateDraft *draft, Type type);

// The parameter's datum, or NULL for a NULL.
static inline const void *quantile_fractions(const AggregateCall *call) {
    return call->parameter->value.is_null ? NULL : &call->parameter->value.as;
}

// As quantile_result, with these `fractions`.
MUST_USE bool quantile_result_at(const AggregateCall *call, const void *fractions,
                                 const SortedValues *values, Vector *out, size_t row,
                                 Arena *scratch, Error *err);

// Some way to the value at a fraction from 0 to 1, which is counted from the top if `descending`.
typedef struct QuantileSource {
    bool is_empty;
    bool (*at)(const void *context, double fraction, bool descending, Datum *out, Error *err);
    const void *context;
} QuantileSource;

MUST_USE bool quantile_write(const AggregateCall *call, const void *fractions,
                             const QuantileSource *source, Vector *out, size_t row, Arena *scratch,
                             Error *err);
