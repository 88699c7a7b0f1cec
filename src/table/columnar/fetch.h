// Reads a few rows of one part by their ids. Where the cache lacks a chunk, only the pages that
// hold the rows are decoded, and the cache keeps just a short excerpt around each.
#pragma once

#include "table/columnar/columnar.h"

static inline uint64_t row_id_of(uint32_t part, uint64_t row) {
    return (uint64_t)part << ROW_ID_LOW_BITS | row;
}

// As TableOps.begin_fetch, fetch and describe_fetch.
MUST_USE bool fetch_begin(const ColumnarSource *source, const ScanRequest *request,
                          RowIdBatches batches, Arena *arena, void **out, Error *err);
MUST_USE bool fetch_batch(void *context, uint32_t batch, Arena *scratch, Batch *out, Error *err);
void fetch_describe(const void *context, Facts *out);
