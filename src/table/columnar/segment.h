// A segment is a stretch of one column in a compact form that is indexed by row. It is a vector
// whose arrays may be narrow, with statistics. Scans take every batch from segments, whether the
// cache holds them or they were decoded a moment ago.
// Threads: any; a segment does not change.
#pragma once

#include "kernel/narrow.h"
#include "table/columnar/columnar.h"

// Whole batches, few enough that encoding stays in L2. It is just short of a power of two so that
// an array with its header and slack fits one of the pool's piece sizes, and not the next one up.
enum { SEGMENT_ROWS = 15 * BATCH_MAX_ROWS };

// Segments of runs note which run each such stretch of rows starts in, to shorten searches.
enum { RUN_MARK_ROWS = 128 };

typedef struct Segment {
    Type type;
    Encoding encoding;
    uint32_t value_count;
    NarrowArray values; // At full width the base is zero. A dictionary is at full width.
    const uint64_t *validity;
    NarrowArray index;         // Codes of 1, 2 or 4 bytes, or run ends of 2.
    const uint16_t *run_marks; // Ends with an extra one, for the last run.
    uint64_t dictionary_id;
    // Its codes are of 4 bytes and none is NULL. They only put off looking the values up until it
    // is known which rows are wanted, so its vectors are flat.
    bool hides_codes;
    // Exact, but for the bounds of codes. Intervals, and text unless constant, have no bounds.
    ChunkStats stats;
} Segment;

// A segment's rows from `first` on, numbered from zero.
typedef struct SegmentSlice {
    const Segment *segment;
    uint32_t first;
} SegmentSlice;

// The integers from `low` to `high`, or all the others. NULL is in neither.
typedef struct IntegerRange {
    Int128 low, high;
    bool outside;
} IntegerRange;

// The first `count` rows, in the segment's encoding unless it hides that. Copies only what is
// narrow.
MUST_USE bool segment_read(SegmentSlice slice, uint32_t count, Arena *scratch, Vector *out,
                           Error *err);

// The listed rows, which rise. There is at least one.
MUST_USE bool segment_gather(SegmentSlice slice, const uint32_t *rows, uint32_t count,
                             Arena *scratch, Vector *out, Error *err);

// Clears the bits of those among the first `count` rows that are not in the range, without
// unpacking them. For integers of up to 64 bits.
MUST_USE bool segment_keep_range(SegmentSlice slice, uint32_t count, IntegerRange range,
                                 Arena *scratch, uint64_t *mask, Error *err);

// A stretch of a dictionary's entries, as a flat vector.
MUST_USE bool segment_read_entries(const Segment *segment, uint32_t first, uint32_t count,
                                   Arena *scratch, Vector *out, Error *err);

// Clears the bits of those among the first `count` rows whose entries' bits in `passing` are clear.
MUST_USE bool segment_keep_entries(SegmentSlice slice, uint32_t count, const uint64_t *passing,
                                   Arena *scratch, uint64_t *mask, Error *err);

// The form that most of the segments have, as system.memory_blocks shows it.
const char *segments_encoding_name(const Segment *segments, size_t count);

// Sets the first `count` bits, and clears the rest of the last word.
static inline void mask_fill(uint64_t *mask, uint32_t count) {
    memset(mask, 0xFF, count / 64 * sizeof *mask);
    if (count % 64) mask[count / 64] = ((uint64_t)1 << (count % 64)) - 1;
}
