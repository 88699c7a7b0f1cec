// The Arrow IPC streams of an exchange. A column is its storage and nothing more: integers, floats,
// 16 bytes, or binary. So no value is converted, and a reader uses the bytes where they lie.
// Reading checks that a stream is whole and is the expected one, and that every buffer and string
// lies within it. It does not check values against their types and bounds, on which operators rely,
// so a stream must come from tarn: a forged one can crash its reader. Threads: any.
#pragma once

#include "exec/exchange/streams.h"
#include "plan/plan.h"

// A message's buffers begin at multiples of this within their stream.
enum { WIRE_ALIGNMENT = 16 };

// One column of a record batch.
typedef struct WireColumn {
    uint64_t *validity; // NULL if nothing is NULL.
    void *values;       // For strings, where each begins in `text`, and where the last ends.
    char *text;
    size_t text_bytes, null_count;
} WireColumn;

typedef struct WireBatch {
    uint32_t row_count;
    WireColumn *columns;
    ExchangeStream message;
} WireBatch;

typedef ARRAY(WireBatch) WireBatches;

// What a stream holds.
typedef struct WireSchema {
    Type *types;
    uint32_t column_count;
    ExchangeStream message; // With which it begins.
} WireSchema;

// With which every stream ends.
extern const ExchangeStream wire_end;

MUST_USE bool wire_schema_new(const Plan *plan, ColumnList columns, Arena *arena, WireSchema *out,
                              Error *err);

// Makes the message of a batch that has its `row_count`, and its columns' `text_bytes` and
// `null_count`. The caller then fills the columns in. Their bitmaps start as all valid.
MUST_USE bool wire_batch_allocate(const WireSchema *schema, WireBatch *batch, Arena *scratch,
                                  Arena *arena, Error *err);

// Appends the stream's batches, which borrow from it. Fails with XX001.
MUST_USE bool wire_read_batches(const WireSchema *schema, ExchangeStream stream, Arena *arena,
                                WireBatches *out, Error *err);

// Flat vectors of some of its rows, which borrow from it.
MUST_USE bool wire_batch_rows(const WireSchema *schema, const WireBatch *batch, uint32_t first,
                              uint32_t count, Arena *scratch, Batch *out, Error *err);
