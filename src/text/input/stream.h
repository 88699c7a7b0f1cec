// Lets a file that can only be decoded from its start be read by offset. It keeps the latest blocks
// of text, and starts again if an earlier one is wanted.
// Ownership: the arena given to stream_create. Threads: one at a time.
#pragma once

#include "text/input/decompress.h"
#include "text/input/encoding.h"

typedef struct Stream Stream;

typedef struct StreamFormat {
    Compression compression;
    TextEncoding encoding; // As encoding_from_start gives it.
    size_t mark_bytes;
} StreamFormat;

// Keeps up to `window_bytes` of text. `cancelled` may be NULL.
MUST_USE Stream *stream_create(const File *file, StreamFormat format, size_t window_bytes,
                               const atomic_bool *cancelled, Arena *arena, Error *err);

// The file must be open. Gives fewer than `bytes` only at the end.
MUST_USE bool stream_read(Stream *stream, uint64_t offset, size_t bytes, char *out, size_t *length,
                          Error *err);

// False until the decoder has reached the end once.
bool stream_size(const Stream *stream, uint64_t *out);

// Whether the decoder is at the end, and all that it has kept has been read.
bool stream_is_spent(const Stream *stream);

// Gives back all its memory. It can still be read.
void stream_rewind(Stream *stream);
