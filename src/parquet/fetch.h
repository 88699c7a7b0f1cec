// Finds the footers of a request's files, in the cache or by reading them side by side.
#pragma once

#include "parquet/footer.h"
#include "table/file_reader.h"

// What a cache key names, so that a footer and a chunk of one file never share one.
typedef enum ParquetKeyKind { KEY_FOOTER = 0x50515446, KEY_CHUNK = 0x50515443 } ParquetKeyKind;

ChunkKey parquet_cache_key(const File *file, ParquetKeyKind kind, uint64_t place,
                           SchemaOptions options);

typedef struct FetchedFooter {
    const Footer *footer;
    const Error *failure; // In its place, if the file is damaged or encrypted.
} FetchedFooter;

// Gives one for each file. They last as long as `arena`.
MUST_USE bool footers_fetch(const ReadRequest *request, SchemaOptions options, Arena *arena,
                            FetchedFooter **out, Error *err);
