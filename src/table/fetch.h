// Reads a few rows of one part by their ids. Where the cache lacks a chunk, only the pages that
// hold the rows are decoded, and the cache keeps just a short excerpt around each.
#pragma once

#include "table/columnar.h"

static inline uint64_t row_id_of(uint32_t part, uint64_t row) {
    return (uint64_t)part << ROW_ID_LOW_BITS | row;
}

// As TableOps.fetch.
MUST_USE bool fetch_rows(const ColumnarSource *source, const ScanRequest *request,
                         const uint64_t *row_ids, uint32_t count, Arena *scratch, Batch *out,
                         Error *err);
