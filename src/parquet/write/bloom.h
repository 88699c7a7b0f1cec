// Builds the split-block Bloom filter of a chunk.
#pragma once

#include "parquet/write/layout.h"

typedef struct BloomBuilder {
    uint32_t *words;
    size_t block_count;
} BloomBuilder;

// An empty filter with room for `most_values` distinct ones.
MUST_USE bool bloom_builder_start(size_t most_values, double false_positives, Arena *arena,
                                  BloomBuilder *out, Error *err);

// Adds stored values (physical.h).
void bloom_builder_add(BloomBuilder *builder, const LayoutNode *leaf, const void *stored,
                       size_t count);

// Shrinks the filter as far as its values allow, and appends it with its header.
void bloom_builder_finish(BloomBuilder *builder, double false_positives, Buffer *out);
