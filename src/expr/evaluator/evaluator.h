// Runs expressions over batches. An error is raised only for a row that reaches the failing part:
// CASE, COALESCE, AND, OR and earlier conditions guard what follows them.
// Ownership: `arena` holds the evaluator and what it remembers about dictionaries. Results borrow
// `scratch`, the input and the evaluator until its next call. Threads: one task at a time.
#pragma once

#include "expr/expr.h"
#include "vector/batch.h"

typedef struct Evaluator Evaluator;
typedef struct Filter Filter;

// `inputs` names the columns of the batches to come, in order.
MUST_USE bool evaluator_new(const Expr *const *exprs, uint32_t count, ColumnList inputs,
                            Arena *arena, Evaluator **out, Error *err);

// Fills one vector for each expression, in any encoding. A bare column passes through as it is.
MUST_USE bool evaluator_run(Evaluator *evaluator, const Batch *batch, Arena *scratch, Vector *out,
                            Error *err);

// Keeps the rows for which every condition is true.
MUST_USE bool filter_new(const Expr *const *conditions, uint32_t count, ColumnList inputs,
                         Arena *arena, Filter **out, Error *err);

// Writes the numbers of the rows that pass, rising. `selection` is an arena_buffer with room for
// every row. Columns that no condition reads are not looked at.
MUST_USE bool filter_select(Filter *filter, const Batch *batch, Arena *scratch, uint32_t *selection,
                            uint32_t *count, Error *err);
