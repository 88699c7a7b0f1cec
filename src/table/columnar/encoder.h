// Turns the vectors that a format decodes from one chunk into segments, choosing each one's form
// from its data, and checks them against the statistics that the format declared.
// Threads: one at a time.
#pragma once

#include "table/columnar/segment.h"

typedef struct Encoder {
    Type type;
    Bounds bounds;
    bool may_have_values;
    Arena *arena;
    bool text_is_kept;   // The vectors' text is in `arena` already.
    size_t stored_bytes; // How much of `arena` the segments have used.

    bool dictionary_examined;
    ChunkStats dictionary_stats;
    Segment dictionary; // What the segments that hold codes share, once it has an id.
} Encoder;

// What the statistics and the type together promise.
Bounds chunk_bounds(Type type, const ChunkStats *stats);

// Segments are stored in `arena`. If that is NULL they are for passing use: nothing is narrowed or
// copied, and they borrow from the vectors and from `scratch`.
Encoder encoder_new(Type type, const ChunkStats *declared, Arena *arena);

// `vector` is as read_chunk gives it, with 1 to SEGMENT_ROWS rows. What lies under its NULLs may be
// overwritten. Fails with XX001 if it holds a
// NULL or an integer that the declared statistics rule out.
MUST_USE bool encoder_encode(Encoder *encoder, const Vector *vector, uint32_t rows, Arena *scratch,
                             Segment *out, Error *err);

// Moves the text of the long strings into one buffer in `arena`, in their order.
MUST_USE bool strings_copy_text(String *strings, size_t count, Arena *arena, Error *err);
