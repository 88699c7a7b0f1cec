// Reads Roaring bitmaps in their portable form, and the deletion vectors that Iceberg and Delta
// make of them. Damage fails with XX001.
// Threads: any.
#pragma once

#include "parquet/bytes.h"

// Where the numbers go: each sets its bit. One that is not below `rows` is damage.
typedef struct RowBits {
    uint64_t *bitmap;
    uint64_t rows;
    uint64_t count; // Grows by the numbers read.
} RowBits;

// Takes one 32-bit bitmap from `bytes`. `high` is the upper half of its numbers.
MUST_USE bool roaring_read_32(Bytes *bytes, uint32_t high, RowBits *out, Error *err);

// Takes a 64-bit bitmap: a count, and that many pairs of an upper half and a 32-bit bitmap.
MUST_USE bool roaring_read_64(Bytes *bytes, RowBits *out, Error *err);

// A magic number and the bitmaps. Delta's older form, with a size before each, is read too.
MUST_USE bool deletion_vector_read(Bytes vector, RowBits *out, Error *err);

enum { DELETION_VECTOR_FRAME_BYTES = 8 };

// The same as a file has it: after its length, and before its CRC-32.
MUST_USE bool deletion_vector_read_framed(Bytes framed, RowBits *out, Error *err);
