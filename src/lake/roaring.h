// Reads the deletion vectors that Iceberg and Delta make of Roaring bitmaps in their portable
// form. Damage fails with XX001.
// Threads: any.
#pragma once

#include "parquet/bytes.h"

// Where the numbers go: each sets its bit. One that is not below `rows` is damage.
typedef struct RowBits {
    uint64_t *bitmap;
    uint64_t rows;
    uint64_t count; // Grows by the numbers read.
} RowBits;

// A magic number and the bitmaps. Delta's older form, with a size before each, is read too.
MUST_USE bool deletion_vector_read(Bytes vector, RowBits *out, Error *err);

enum { DELETION_VECTOR_FRAME_BYTES = 8 };

// The same as a file has it: after its length, and before its CRC-32.
MUST_USE bool deletion_vector_read_framed(Bytes framed, RowBits *out, Error *err);
