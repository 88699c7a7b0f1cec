// Rows split by the high bits of their first word, a hash. Each partition is a list of chunks from
// the pool that start at one page and grow, so unused partitions cost nothing. A partition's
// earlier rows may be on disk.
// Ownership: `arena`, though a partition can be freed early. Threads: one writer; afterwards each
// partition may go to a thread of its own.
#pragma once

#include "exec/rows/spilled.h"
#include "kernel/partition.h"

typedef struct Chunk {
    struct Chunk *next; // The one written before it.
    size_t bytes;
    size_t word_count; // Final once the partition has been asked for.
    uint64_t words[];
} Chunk;

typedef struct Partitions Partitions;

// `bits` is at least 1.
MUST_USE bool partitions_new(unsigned bits, size_t row_words, Arena *arena, Partitions **out,
                             Error *err);

MUST_USE bool partitions_add(Partitions *partitions, const RowParts *rows, size_t count,
                             Error *err);

// Copies the long text of `count` rows of `shape` to where their partitions keep text, so that it
// is together when a partition is read. Row i goes by the hash hashes[i * hash_stride].
MUST_USE bool partitions_keep_text(Partitions *partitions, const uint64_t *hashes,
                                   size_t hash_stride, KeyShape shape, uint64_t *rows,
                                   size_t stride, size_t count, Error *err);

// The newest chunk of a partition's rows; NULL if it has none.
Chunk *partitions_chunks(Partitions *partitions, size_t partition);

// The memory that spilling every partition would free. Only for the writer.
size_t partitions_bytes(const Partitions *partitions);

// Moves a partition's rows to `writer`, oldest first. The caller flushes it. More may be added.
MUST_USE bool partitions_spill(Partitions *partitions, size_t partition, RowWriter *writer,
                               Error *err);

// Frees the rows of a partition that are in memory. More may be added.
void partitions_clear(Partitions *partitions, size_t partition);

// The rows that are on disk; NULL if none are.
const SpilledRows *partitions_spilled(const Partitions *partitions, size_t partition);

// Nothing may be added after either of these.
void partitions_free(Partitions *partitions, size_t partition);
void partitions_free_newest(Partitions *partitions, size_t partition);

// How many bits should split `bytes` of data so that a partition can be worked on in the cache,
// given that `writers` sets of partitions share the pool's budget.
unsigned partition_bits(double bytes, size_t writers, Pool *pool);
