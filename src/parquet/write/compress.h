// Compresses pages.
// Ownership: the arena given to compressor_open. Threads: one at a time.
#pragma once

#include "base/buffer.h"

// Numbered as in the file.
typedef enum WriteCodec {
    WRITE_UNCOMPRESSED = 0,
    WRITE_SNAPPY = 1,
    WRITE_GZIP = 2,
    WRITE_BROTLI = 4,
    WRITE_ZSTD = 6,
    WRITE_LZ4_RAW = 7,
} WriteCodec;

typedef struct CodecLevels {
    int least, usual, most; // All zeros for a codec that has none.
} CodecLevels;

CodecLevels codec_levels(WriteCodec codec);

typedef struct Compressor {
    WriteCodec codec;
    int level;
    void *state; // The library's.
    Buffer out;
} Compressor;

MUST_USE bool compressor_open(WriteCodec codec, int level, Arena *arena, Compressor *out,
                              Error *err);

// `page` is under 2 GiB and followed by buffer slack. The result lasts until the next call, and may
// be `page` itself.
MUST_USE const Buffer *compressor_run(Compressor *compressor, const Buffer *page, Error *err);
