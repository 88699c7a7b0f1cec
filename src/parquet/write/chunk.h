// Encodes one leaf of a row group as pages: a dictionary and its codes if that pays for the whole
// chunk, and the values themselves if not.
#pragma once

#include "parquet/write/encode.h"
#include "parquet/write/shred.h"
#include "parquet/write/statistics.h"

typedef struct EncodedPage {
    const char *data; // With its header.
    uint32_t bytes, rows;
    LeafStatistics statistics;
} EncodedPage;

typedef struct EncodedChunk {
    ParquetEncoding encoding;
    EncodedPage dictionary; // Of no bytes if there is none.
    ARRAY(EncodedPage) pages;
    uint64_t uncompressed_bytes;
    uint64_t most_distinct; // Exact if there is a dictionary.
    LeafStatistics statistics;
    Buffer bloom_filter; // May be empty.
} EncodedChunk;

// What the chunks of a row group share.
typedef struct ChunkEncoder {
    const ParquetWriteOptions *options;
    Compressor compressor;
    Buffer header, body; // Of the page at hand.
    Arena *arena;        // For the chunks.
} ChunkEncoder;

MUST_USE bool encode_chunk(ChunkEncoder *encoder, const LayoutNode *leaf, Stretches stretches,
                           Arena *scratch, EncodedChunk *out, Error *err);
