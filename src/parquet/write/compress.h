// Compresses pages.
// Ownership: the arena given to compressor_open. Threads: one at a time.
#pragma once

#include "base/buffer.h"
#include "parquet/format.h"

typedef struct CodecLevels {
    int least, usual, most; // All zeros for a codec that has none.
} CodecLevels;

CodecLevels codec_levels(ParquetCodec codec);

typedef struct Compressor {
    ParquetCodec codec;
    int level;
    void *state; // The library's.
    Buffer out;
} Compressor;

MUST_USE bool compressor_open(ParquetCodec codec, int level, Arena *arena, Compressor *out,
                              Error *err);

// `page` is under 2 GiB and followed by buffer slack. The result lasts until the next call, and may
// be `page` itself.
MUST_USE const Buffer *compressor_run(Compressor *compressor, const Buffer *page, Error *err);
