// The partitions that one task of GROUP BY writes, in memory and on disk.
// Ownership: `arena`. Threads: one writer; afterwards each partition may go to a thread of its own.
#pragma once

#include "base/region.h"
#include "exec/operator.h"
#include "exec/rows/convert.h"
#include "exec/rows/partitions.h"

// A partitioned row is a hashed key followed by one of these.
typedef enum Tail {
    TAIL_STATES,
    TAIL_ARGUMENTS,
    TAIL_SAVED, // As exec/aggregate/saved_states.h describes. They are only read from disk.
    TAIL_COUNT
} Tail;

typedef struct GroupForms {
    KeyShape key, tails[TAIL_COUNT];
    RowForm rows[TAIL_COUNT];
} GroupForms;

MUST_USE bool group_forms_init(GroupForms *forms, KeyShape key, KeyShape arguments,
                               uint32_t state_words, Arena *arena, Error *err);

typedef struct GroupPartitions {
    const GroupForms *forms;
    unsigned bits;
    Arena *arena;
    Partitions *by_tail[TAIL_COUNT]; // NULL until used, as are the writers.
    RowWriter *writers[TAIL_COUNT];
    size_t next_to_spill;
} GroupPartitions;

static inline GroupPartitions group_partitions_new(const GroupForms *forms, unsigned bits,
                                                   Arena *arena) {
    return (GroupPartitions){.forms = forms, .bits = bits, .arena = arena};
}

bool group_partitions_are_used(const GroupPartitions *partitions);

// The rows' text is copied, and they are changed to point to it. They may be all head.
MUST_USE bool group_partitions_add(GroupPartitions *partitions, Tail tail, const RowParts *rows,
                                   size_t count, Error *err);

// Whether the operator holds too much, and these partitions are a good part of that.
bool group_partitions_should_spill(const GroupPartitions *partitions, const Op *op);

// Spills some partitions, so that most of the rows that fit stay in memory.
MUST_USE bool group_partitions_spill_some(GroupPartitions *partitions, const Op *op, Error *err);

MUST_USE bool group_partitions_spill_all(GroupPartitions *partitions, const Op *op, Error *err);

// Spills one list of rows, which can be read once the second of these has been called.
MUST_USE bool group_partitions_spill(GroupPartitions *partitions, Tail tail, size_t partition,
                                     const Op *op, Error *err);
MUST_USE bool group_partitions_flush(const GroupPartitions *partitions, Error *err);

// Gives one partition's rows from several tasks, a chunk or an extent at a time.
typedef struct GroupFeed {
    GroupPartitions *const *sources;
    uint32_t source_count;
    size_t partition;

    // The rest of one list of rows, and then the lists after it, numbered by source and tail.
    const Chunk *chunk;
    const SpilledRows *spilled;
    uint32_t next_extent, next_list;
    Tail tail; // Of the rows last given.
} GroupFeed;

static inline GroupFeed group_feed_new(GroupPartitions *const *sources, uint32_t source_count,
                                       size_t partition) {
    return (GroupFeed){.sources = sources, .source_count = source_count, .partition = partition};
}

bool group_feed_reads_disk(const GroupFeed *feed);

// No rows means the end. Rows from disk last until `buffer` is used again.
MUST_USE bool group_feed_next(GroupFeed *feed, Region *buffer, RowSpan *out, Error *err);

// Has the start of the next chunk fetched into the cache.
void group_feed_prefetch(const GroupFeed *feed);

// Frees the partition's rows.
void group_feed_free(const GroupFeed *feed);
