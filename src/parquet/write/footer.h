// Notes where a file's chunks and pages went, and writes that at its end: the page indexes, then
// the footer.
// Ownership: the file's arena. Threads: one at a time.
#pragma once

#include "parquet/write/chunk.h"

typedef struct FileExtent {
    uint64_t offset, bytes; // No bytes for what is absent.
} FileExtent;

typedef struct WrittenChunk {
    ParquetEncoding encoding;
    FileExtent pages, bloom_filter;
    uint32_t dictionary_bytes, data_page_count;
    uint64_t uncompressed_bytes, most_distinct;
    LeafStatistics statistics;
    FileExtent column_index, offset_index; // Within the file's two buffers of those.
} WrittenChunk;

typedef struct WrittenGroup {
    uint64_t rows;
    WrittenChunk *chunks; // One for each leaf.
} WrittenGroup;

typedef struct WrittenFile {
    const FileLayout *layout;
    const ParquetWriteOptions *options;
    Output *output;
    uint64_t rows;
    ARRAY(WrittenGroup) groups;
    Buffer column_indexes, offset_indexes;
    Arena *arena;
} WrittenFile;

// Fills `out`, but for its Bloom filter, for a chunk whose pages start at `offset`.
MUST_USE bool written_file_note_chunk(WrittenFile *file, const LayoutNode *leaf,
                                      const EncodedChunk *chunk, uint64_t offset, WrittenChunk *out,
                                      Error *err);

MUST_USE bool written_file_finish(WrittenFile *file, Error *err);
