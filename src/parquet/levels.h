// A data page's repetition and definition levels, wherever its version keeps them.
#pragma once

#include "parquet/hybrid.h"
#include "parquet/page.h"

// Takes the levels off the front of `body`, which it may rewrite. A decoder is of no use if the
// column has no levels of its kind.
MUST_USE bool levels_split(const Page *page, const ParquetColumn *column, Bytes *body,
                           HybridDecoder *repetition, HybridDecoder *definition, Error *err);

// For a column with no lists around it. Of the next `count` rows, those whose level is `highest`
// are counted, and get their bits in `validity` from `first` on. False if the levels are damaged.
MUST_USE bool levels_read_validity(HybridDecoder *definition, uint8_t highest, size_t count,
                                   uint64_t *validity, size_t first, size_t *present);
