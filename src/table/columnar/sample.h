// Samples a chunk for the planner. Formats decode from a chunk's start, so a sample comes from its
// opening rows, the window. The cache keeps samples, which are source data like any chunk.
// Threads: any.
#pragma once

#include "table/columnar/columnar.h"

typedef struct ChunkSample {
    Vector rows;        // Flat. Every column of a part takes the same rows, in the same order.
    uint32_t row_count; // Fewer than in other columns if the values are very long.

    // Of the whole window. A run is a stretch of equal values, and a lone value has only one run.
    uint32_t window_rows, runs, distinct, lone_values;
    uint32_t dictionary_size; // 0 unless the dictionary seems to serve the whole chunk.
    bool is_clustered;        // As in ColumnSample.
} ChunkSample;

// The sample lives as long as `holder`. `cache` may be NULL.
MUST_USE bool chunk_sample(const ColumnarSource *source, uint32_t part, uint32_t column,
                           ColumnCache *cache, Arena *holder, const ChunkSample **out, Error *err);

// Whether the cache holds the sample.
bool chunk_sample_is_cached(const ColumnarSource *source, uint32_t part, uint32_t column,
                            ColumnCache *cache);

// For a remote source: what chunk_sample will read.
MUST_USE bool chunk_sample_reads(const ColumnarSource *source, uint32_t part, uint32_t column,
                                 ColumnCache *cache, struct ReadList *out, Error *err);

// How many distinct values a column of `table_rows` rows has, if it goes on as the window does.
double chunk_sample_distinct(const ChunkSample *sample, double part_rows, double table_rows);

// Which of `rows` rows is pick `number` of `count`. Each pick lies somewhere in a stretch of its
// own, so picks rise, and no period in the data can fall in step with them.
uint64_t sample_pick(uint32_t number, uint32_t count, uint64_t rows);
