// The compression of an Avro file's blocks, and of a table's metadata file.
#pragma once

#include "base/arena.h"
#include "parquet/bytes.h"

static inline bool bytes_are_text(Bytes bytes, const char *text) {
    return bytes_left(bytes) == strlen(text) && memcmp(bytes.at, text, strlen(text)) == 0;
}

// `codec` is its name in the file's header, or empty. `out` may be `stored` itself.
MUST_USE bool avro_decompress(Bytes codec, Bytes stored, Arena *arena, Bytes *out, Error *err);

// Leaves contents that are not gzip as they are.
MUST_USE bool gzip_undo(Arena *arena, Bytes *contents, Error *err);
