// A tuple is a row as PostgreSQL's protocol and its binary COPY have it: the number of fields, and
// then each one's length and bytes. A column's writer is chosen once, for its type and its format.
// Ownership: the arena given to tuple_writer_new. Threads: one at a time.
#pragma once

#include "base/buffer.h"
#include "vector/batch.h"
#include "vector/text/text_style.h"

typedef struct TupleWriter TupleWriter;

// `is_binary` has an entry for each column, or is NULL if all go as text.
MUST_USE TupleWriter *tuple_writer_new(uint32_t column_count, const bool *is_binary,
                                       TextStyle style, Arena *arena, Error *err);

// Borrows the batch, whose vectors are flat or constant, for the calls that follow.
void tuple_writer_use(TupleWriter *writer, const Batch *batch);

// Appends one row of that batch. After a failure, `out` may hold a part of it.
MUST_USE bool tuple_write(const TupleWriter *writer, uint32_t row, Buffer *out, Error *err);
