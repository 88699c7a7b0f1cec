// Reads a file's bytes from start to end, undoing gzip or zstd on the way. A file may hold several
// members or frames, as concatenation and parallel compressors leave them.
// Ownership: the arena given to decompressor_create. Threads: one at a time.
#pragma once

#include "io/file.h"

typedef enum Compression {
    COMPRESSION_AUTO,
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZSTD,
} Compression;

typedef struct Decompressor Decompressor;

// Goes by the magic bytes. A format that tarn does not read, such as bzip2, is refused by name.
MUST_USE bool compression_detect(const char *start, size_t length, Compression *out, Error *err);

MUST_USE Decompressor *decompressor_create(const File *file, Compression compression, Arena *arena,
                                           Error *err);

// The file must be open. Gives fewer than `capacity` bytes only at the end.
MUST_USE bool decompressor_read(Decompressor *decompressor, char *out, size_t capacity,
                                size_t *length, Error *err);
