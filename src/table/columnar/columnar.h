// Makes a table from a columnar format. The format supplies parts (Parquet's row groups) with
// statistics, and a reader for one column of one part, which is called a chunk. Pruning, caching,
// filtering and morsels are the same for every format, and are done on this side.
// Threads: any for the source; one task at a time for a reader.
#pragma once

#include "table/table.h"

struct ReadList;

// Whatever is set here is certain. A format leaves out statistics that it cannot trust.
typedef struct ChunkStats {
    bool may_have_nulls, may_have_values;
    bool has_min, has_max;
    bool may_have_nans; // NaNs lie outside `min` and `max`.
    bool is_tight;      // Both bounds occur among the values. Otherwise they need not.
    bool has_null_count;
    uint64_t null_count;
    Value min, max; // Of the column's type.
} ChunkStats;

// Names a chunk's contents for the cache: equal keys mean the same values of the same type.
typedef struct ChunkKey {
    uint64_t words[8];
} ChunkKey;

// Formats leave the top four bits of a key's first word clear. With these, the key names other
// things about the chunk.
#define CHUNK_KEY_SAMPLE ((uint64_t)1 << 63)
#define CHUNK_KEY_ZONES ((uint64_t)1 << 62)
#define CHUNK_KEY_DICTIONARY ((uint64_t)1 << 61)
#define CHUNK_KEY_BLOCK (CHUNK_KEY_SAMPLE | CHUNK_KEY_DICTIONARY) // Of a remote file's own bytes.
#define CHUNK_KEY_EXCERPT (CHUNK_KEY_SAMPLE | CHUNK_KEY_ZONES)

// A stretch of a chunk that has statistics of its own: a page in Parquet's page index.
typedef struct Zone {
    uint64_t end; // It starts where the one before ends.
    ChunkStats stats;
} Zone;

// They cover the chunk, or there are none.
typedef struct Zones {
    Zone *items;
    uint32_t count;
} Zones;

// Where a chunk lies, and what keeping it would take.
typedef struct ChunkOutline {
    const char *file;
    uint32_t number;       // Of its part, as the file counts them.
    uint64_t stored_bytes; // In the file.
    uint64_t text_bytes; // A guess at the decoded size of text or nested values. 0 for the others.
} ChunkOutline;

typedef struct RowRange {
    uint64_t start, end;
} RowRange;

typedef ARRAY(RowRange) RowRanges; // They rise, and do not touch.

typedef enum ChunkNeedKind {
    NEED_BLOOM,  // What `chunk_lacks` reads.
    NEED_ZONES,  // What `chunk_zones` reads.
    NEED_PLACES, // What tells where rows lie, which makes a later NEED_ROWS exact.
    NEED_ROWS,
} ChunkNeedKind;

// Something that is about to be read of a chunk.
typedef struct ChunkNeed {
    ChunkNeedKind kind;
    const Value *values; // For NEED_BLOOM.
    uint32_t value_count;
    RowRanges rows; // For NEED_ROWS. None means all.
} ChunkNeed;

#define ROWS_UNKNOWN UINT64_MAX

typedef struct ColumnarOps {
    uint64_t (*part_rows)(const void *source, uint32_t part);
    void (*chunk_stats)(const void *source, uint32_t part, uint32_t column, ChunkStats *out);
    ChunkKey (*chunk_key)(const void *source, uint32_t part, uint32_t column);

    // Only for a source that holds its chunks as segments. Scans then use those and not the cache,
    // so it needs no `chunk_key` and no `locate_error`. A chunk for which this gives NULL is
    // streamed.
    const struct Segment *(*chunk_segments)(const void *source, uint32_t part, uint32_t column);

    // Releasing `arena` closes the reader.
    bool (*open_chunk)(const void *source, uint32_t part, uint32_t column, Arena *arena,
                       void **reader, Error *err);

    // Decodes exactly the next `rows` rows, which may be far more than a batch, into `scratch`.
    // The vector is flat, constant or a dictionary. A chunk has at most one dictionary, whose codes
    // are all in range, whose values stay put until the reader closes, and which ends in a NULL
    // entry if the column may have NULLs. Text is valid UTF-8, and lasts until the next read.
    bool (*read_chunk)(void *reader, uint32_t rows, Arena *scratch, Vector *out, Error *err);

    // Adds the file, part and column to an error that the caller found in the chunk.
    void (*locate_error)(const void *source, uint32_t part, uint32_t column, Error *err);

    // Only for a source with deleted rows. These keep their places in their parts and chunks, and
    // scans pass over them. The count is 0 only if there are none, and may be ROWS_UNKNOWN.
    uint64_t (*count_deleted)(const void *source, uint32_t part);

    // Sets their bits, which come clear. Uses the request's cache and `cancelled`.
    bool (*mark_deleted)(const void *source, uint32_t part, const ScanRequest *request,
                         Arena *scratch, uint64_t *bitmap, Error *err);

    // Adds the ranges of remote files that marking them will read. `cache` may be NULL.
    bool (*deletion_reads)(const void *source, uint32_t part, ColumnCache *cache,
                           struct ReadList *out, Error *err);

    // The rest are optional, and only spare work. `out` comes zeroed, and stays so if the format
    // has nothing to say about the chunk.

    void (*chunk_outline)(const void *source, uint32_t part, uint32_t column, ChunkOutline *out);

    // The zones and their text are in `arena`.
    bool (*chunk_zones)(const void *source, uint32_t part, uint32_t column, Arena *arena,
                        Zones *out, Error *err);

    // Sets `*out` if a Bloom filter shows that the chunk holds none of the values. They are not
    // NULL. Their type may be wider than the column's, and they then compare as numbers.
    bool (*chunk_lacks)(const void *source, uint32_t part, uint32_t column, const Value *values,
                        uint32_t count, Arena *scratch, bool *out, Error *err);

    // A flat vector in `arena` with every value that the chunk may hold, and NULL if it may hold
    // that. Only if it is far cheaper to read than the chunk.
    bool (*chunk_dictionary)(const void *source, uint32_t part, uint32_t column, Arena *arena,
                             Vector *out, Error *err);

    // Passes over as many of the next `rows` rows as it can without decoding, and counts them.
    bool (*skip_rows)(void *reader, uint64_t rows, uint64_t *out, Error *err);

    // Before the first read, asks the reader to put all its text in `arena`, the dictionary's too,
    // which spares the caller a copy. Returns whether it will.
    bool (*keep_text)(void *reader, Arena *arena);

    // The stored bytes of the pages that the reader has decoded so far.
    uint64_t (*decoded_bytes)(const void *reader);

    // For a source with remote files: adds the ranges that the need will read.
    bool (*chunk_reads)(const void *source, uint32_t part, uint32_t column, const ChunkNeed *need,
                        struct ReadList *out, Error *err);
} ColumnarOps;

typedef struct ColumnarSource {
    const ColumnarOps *ops;
    const void *source;
    const char *label;
    const TableColumn *columns;
    uint32_t column_count;
    uint32_t part_count;
    ARRAY(const struct File *) remote_files; // If it has any, what reads it does so ahead of need.
    const uint32_t *part_ids; // Of a share: each part's number in the whole table. Otherwise NULL.
} ColumnarSource;

// What stands for the part in row ids and in samples.
static inline uint32_t columnar_part_id(const ColumnarSource *source, uint32_t part) {
    return source->part_ids ? source->part_ids[part] : part;
}

static inline uint64_t columnar_count_deleted(const ColumnarSource *source, uint32_t part) {
    return source->ops->count_deleted ? source->ops->count_deleted(source->source, part) : 0;
}

MUST_USE bool columnar_table(const ColumnarSource *source, Arena *arena, const Table **out,
                             Error *err);

enum { SAMPLE_BLOCK_ROWS = 2048 };

// TABLESAMPLE SYSTEM: each block of rows draws 64 bits, and is skipped if they are below
// `threshold`.
typedef struct BlockSample {
    uint64_t threshold, seed;
} BlockSample;

// If `*table` is a whole columnar table, puts one in its place that has only some of its blocks.
MUST_USE bool columnar_sample_blocks(BlockSample blocks, Arena *arena, const Table **table,
                                     Error *err);
