// Finds the distinct values of a chunk, and the code of each of its values. Where the values come
// with a dictionary or in runs, only the entries that are used are looked up, once each.
#pragma once

#include "parquet/write/shred.h"

typedef struct ChunkDictionary {
    void *entries; // Stored values, in the order of their first use.
    uint32_t count;
    uint32_t *codes; // For each of the chunk's values. NULL if a dictionary does not pay.
} ChunkDictionary;

MUST_USE bool chunk_dictionary_make(const LayoutNode *leaf, Stretches stretches,
                                    const ParquetWriteOptions *options, Arena *arena,
                                    ChunkDictionary *out, Error *err);
