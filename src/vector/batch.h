// A batch is up to BATCH_MAX_ROWS rows as one vector per column; it may have no columns. Like its
// vectors, it is borrowed until its producer's next call. `out` may be the input.
#pragma once

#include "vector/vector.h"

typedef struct Batch {
    Vector *columns;
    uint32_t column_count;
    uint32_t row_count;
} Batch;

// Picks the same rows of one column after another. Neighbouring dictionaries that share their codes
// go on sharing them, which spares work here and shows a grouping that they are one key.
typedef struct Selector {
    const uint32_t *rows;
    uint32_t count;
    const uint32_t *codes, *selected_codes; // Of the last dictionary.
} Selector;

MUST_USE bool selector_apply(Selector *selector, const Vector *column, Arena *scratch, Vector *out,
                             Error *err);

// The caller fills in the columns.
MUST_USE bool batch_alloc(uint32_t column_count, uint32_t row_count, Arena *scratch, Batch *out,
                          Error *err);
// The columns at `positions`.
MUST_USE bool batch_pick(const Batch *batch, const uint32_t *positions, uint32_t count,
                         Arena *scratch, Batch *out, Error *err);
MUST_USE bool batch_select(const Batch *batch, const uint32_t *selection, uint32_t count,
                           Arena *scratch, Batch *out, Error *err);
MUST_USE bool batch_slice(const Batch *batch, uint32_t first, uint32_t count, Arena *scratch,
                          Batch *out, Error *err);

// A copy that borrows nothing.
MUST_USE bool batch_copy(const Batch *batch, Arena *arena, Batch *out, Error *err);
