// Converts between vectors and rows. Long text is borrowed in both directions.
#pragma once

#include "exec/rows/layout.h"

// Rows before they are interleaved: an array for each word of the layout, then for each string.
typedef struct PackedColumns {
    const uint64_t **columns;
    uint32_t count;
} PackedColumns;

// Rows that lie `stride` words apart.
typedef struct RowSpan {
    const uint64_t *first;
    size_t stride;
    uint32_t count;
} RowSpan;

// `vectors` holds one for each field, in any encoding. The result may borrow them.
MUST_USE bool rows_pack(const RowLayout *layout, const Vector *vectors, uint32_t count,
                        Arena *scratch, PackedColumns *out, Error *err);

// Keeps the listed rows.
MUST_USE bool packed_select(const RowLayout *layout, const uint32_t *selection, uint32_t count,
                            Arena *scratch, PackedColumns *packed, Error *err);

void rows_interleave(const RowLayout *layout, PackedColumns packed, uint64_t *rows, size_t stride);

// Adjacent hashed keys, as kernel/key.h describes them.
MUST_USE bool rows_make_keys(const RowLayout *layout, PackedColumns packed, Arena *scratch,
                             uint64_t **keys, Error *err);

// The hashed keys as plain rows again.
MUST_USE bool rows_unhash_keys(const RowLayout *layout, RowSpan *keys, Arena *scratch, Error *err);

// Keeps the listed rows, which rise, with all the words from one to the next.
MUST_USE bool rows_select(const uint32_t *selection, uint32_t count, Arena *scratch, RowSpan *rows,
                          Error *err);

// Reads one field into a flat vector.
MUST_USE bool rows_read(const RowLayout *layout, uint32_t field, RowSpan rows, Arena *scratch,
                        Vector *out, Error *err);

// Reads every field.
MUST_USE bool rows_read_all(const RowLayout *layout, RowSpan rows, Arena *scratch, Batch *out,
                            Error *err);

// Copies the rows' long text into `heap`.
MUST_USE bool rows_keep_text(KeyShape shape, uint64_t *rows, size_t stride, size_t count,
                             Arena *heap, Error *err);
