// The compression libraries' working memory, from the budget.
#pragma once

#include <zstd.h>

#include "base/arena.h"
#include "base/library_memory.h"

// As ZSTD_decompress.
size_t zstd_decompress(LibraryMemory *memory, void *out, size_t room, const void *in, size_t bytes);

// Whether the frame is sound and fills `out` exactly.
bool lz4_decompress_frame(LibraryMemory *memory, void *out, size_t out_bytes, const void *in,
                          size_t bytes);

// These belong to `arena`, and are NULL on failure.
MUST_USE ZSTD_CCtx *zstd_compressor_new(int level, Arena *arena, Error *err);
MUST_USE struct libdeflate_compressor *deflate_compressor_new(int level, Arena *arena, Error *err);
