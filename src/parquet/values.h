// Decodes the values of one page after another, in any of Parquet's encodings. NULLs are not among
// them. Values come out raw: of the column's physical type, `raw_width` bytes each.
#pragma once

#include "base/region.h"
#include "parquet/delta.h"
#include "parquet/hybrid.h"
#include "parquet/schema.h"

typedef struct ValueDecoder {
    const ParquetColumn *column;
    int32_t encoding;
    Bytes bytes;
    size_t done; // Values read from the page.
    HybridDecoder runs;
    DeltaDecoder deltas; // Integers, or the lengths of strings.
    DeltaDecoder prefix_lengths;
    Region previous; // The last string, whose start the next one shares.
    size_t previous_length;
} ValueDecoder;

static inline bool encoding_uses_dictionary(int32_t encoding) {
    return encoding == PARQUET_PLAIN_DICTIONARY || encoding == PARQUET_RLE_DICTIONARY;
}

// Fails with 0A000 and the encoding's name.
MUST_USE bool encoding_refuse(int32_t encoding, const char *purpose, Error *err);

// `decoder` must stay where it is for as long as `arena` lives.
MUST_USE bool values_init(ValueDecoder *decoder, const ParquetColumn *column, Arena *arena,
                          Error *err);

// Decoding may overwrite `bytes`.
MUST_USE bool values_start(ValueDecoder *decoder, int32_t encoding, Bytes bytes, Error *err);

// Fails if the page is plainly too short for `count` more values.
MUST_USE bool values_check_count(const ValueDecoder *decoder, size_t count, Error *err);

// `out` has buffer slack. Strings point into the page or `arena`, and text is checked for UTF-8.
MUST_USE bool values_read(ValueDecoder *decoder, size_t count, Arena *arena, void *out, Error *err);

// The same, as values of the column's SQL type.
MUST_USE bool values_read_converted(ValueDecoder *decoder, size_t count, Arena *arena, void *out,
                                    Error *err);

// For a page whose encoding uses the dictionary.
MUST_USE bool values_read_codes(ValueDecoder *decoder, size_t count, uint32_t dictionary_size,
                                uint32_t *out, Error *err);
