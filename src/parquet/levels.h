// Finds a data page's repetition and definition levels, wherever its version keeps them.
#pragma once

#include "parquet/hybrid.h"
#include "parquet/page.h"

// Takes the levels off the front of `body`, which it may rewrite. A decoder is of no use if the
// column has no levels of its kind.
MUST_USE bool levels_split(const Page *page, const ParquetColumn *column, Bytes *body,
                           HybridDecoder *repetition, HybridDecoder *definition, Error *err);
