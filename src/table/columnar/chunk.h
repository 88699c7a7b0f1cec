// Gives a scan the segments of one column of one part. A chunk is decoded whole into the cache when
// the budget has room for it, and is otherwise streamed a span at a time. Until a second query
// comes for it, so is one that would evict another, has few of its rows wanted, or is part of a
// large scan that has filters or reads much text. Threads: any for the supply; one task at a time
// for a cursor.
#pragma once

#include "table/cache.h"
#include "table/columnar/encoder.h"

// What all of a scan's chunk cursors share.
typedef struct ChunkSupply {
    const ColumnarSource *source;
    const ScanRequest *request;
    uint32_t id; // As the cache's visits know the scan.
    Pool *pool;
    size_t budget_bytes;
    uint32_t span_rows;     // Divides SEGMENT_ROWS. A streamed segment has at most this many.
    atomic_bool *too_large; // By slot: a load was given up, so the column is streamed from now on.
    _Atomic uint64_t *used; // A bit for each chunk, by part and slot.
    atomic_size_t cached_bytes; // Of the cached chunks among those.
    atomic_size_t costly_bytes; // Of the uncached chunks that would be costly to keep.
    atomic_uint_fast64_t streamed_bytes,
        decoded_bytes; // Stored: of streamed chunks, and their pages.
    atomic_uint_fast64_t used_count, loaded_count, streamed_count; // Of chunks.
} ChunkSupply;

typedef struct ChunkCursor {
    ChunkSupply *supply;
    uint32_t slot, part;
    uint64_t part_rows;
    bool is_sparse;
    bool is_partial; // Only some of a remote chunk is on its way, so it is not to be loaded.
    const CacheLabel *loaded_label; // Set if this cursor has loaded the chunk.
    CacheEntry *entry;              // Pinned, if the chunk is cached.

    // While decoding, into the cache or not.
    Arena reader_arena, scratch;
    void *reader;
    Encoder encoder;
    Segment segment; // The rows from `segment_start` up to `decoded_rows`.
    uint64_t segment_start, decoded_rows;
    uint64_t counted_bytes; // Of the reader's, in the supply's `decoded_bytes`.
} ChunkCursor;

MUST_USE bool chunk_supply_init(ChunkSupply *supply, const ColumnarSource *source,
                                const ScanRequest *request, Arena *arena, Error *err);

// Whether every CPU could surely load all the scan's chunks of such a part at once.
bool chunk_supply_can_load(const ChunkSupply *supply, uint32_t part);

// How many chunks were found cached or decoded, and the stored bytes that were used and skipped.
void chunk_supply_describe(const ChunkSupply *supply, Facts *out);

// The cursor must stay where it is for as long as `arena` lives, which closes it.
MUST_USE bool chunk_cursor_init(ChunkCursor *cursor, ChunkSupply *supply, uint32_t slot,
                                Arena *arena, Error *err);

// Lets go of the chunk before. Nothing of the new one is read until it is fetched.
// `is_sparse` says that most of its rows will not be.
void chunk_cursor_move(ChunkCursor *cursor, uint32_t part, bool is_sparse);

// Whether anything has been fetched since it moved.
static inline bool chunk_cursor_is_open(const ChunkCursor *cursor) {
    return cursor->entry || cursor->reader;
}

// The rows from `row` up to `end`, which does not pass the next multiple of `span_rows`.
MUST_USE bool chunk_cursor_fetch(ChunkCursor *cursor, uint64_t row, uint64_t end, SegmentSlice *out,
                                 Error *err);
