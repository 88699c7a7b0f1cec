// Reads one flat column of one row group into vectors, page by page.
// Ownership: the arena given to parquet_chunk_open. Threads: one at a time.
#pragma once

#include "parquet/footer.h"
#include "vector/vector.h"

typedef struct ParquetChunkReader ParquetChunkReader;

MUST_USE bool parquet_chunk_open(File *file, const Footer *footer, const RowGroup *group,
                                 const ParquetColumn *column, Arena *arena,
                                 ParquetChunkReader **out, Error *err);

// Keeps the promises of ColumnarOps.read_chunk. The result is a dictionary vector if all its rows
// come from dictionary pages, and flat otherwise. Its text lasts until the next read.
MUST_USE bool parquet_chunk_read(ParquetChunkReader *reader, uint32_t rows, Arena *scratch,
                                 Vector *out, Error *err);

// These keep the promises of ColumnarOps.skip_rows, keep_text, decoded_bytes and chunk_dictionary.
MUST_USE bool parquet_chunk_skip(ParquetChunkReader *reader, uint64_t rows, uint64_t *out,
                                 Error *err);
bool parquet_chunk_keep_text(ParquetChunkReader *reader, Arena *arena);
uint64_t parquet_chunk_decoded_bytes(const ParquetChunkReader *reader);
MUST_USE bool parquet_chunk_dictionary(File *file, const Footer *footer, const RowGroup *group,
                                       const ParquetColumn *column, Arena *arena, Vector *out,
                                       Error *err);
