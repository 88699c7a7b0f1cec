// The encodings of a page's levels and values.
#pragma once

#include "parquet/write/layout.h"

// For the values of a leaf that has no dictionary.
ParquetEncoding encoding_for(const LayoutNode *leaf, const ParquetWriteOptions *options);

// Appends stored values (physical.h), which take `plain_bytes` in the PLAIN encoding.
void encode_values(ParquetEncoding encoding, const LayoutNode *leaf, const void *stored,
                   size_t count, size_t plain_bytes, Buffer *out);

// Appends numbers of `bits` bits, from 1 to 32, as a mixture of runs and bit-packed groups.
void encode_hybrid(const uint32_t *numbers, size_t count, unsigned bits, Buffer *out);

// The same for `count` copies of one number.
void encode_run(uint32_t number, size_t count, unsigned bits, Buffer *out);
