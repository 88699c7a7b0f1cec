// GROUP BY adapts as it runs. Each task gathers groups in a table of its own for as long as that
// fits the cache, finding them through an array where keys are dense. Beyond that it writes to
// radix partitions: groups that it has already combined, or the rows as they are if combining
// gains too little. Each partition is then finished in the cache by one task and streamed on.
//
// group_sink.c takes the rows, group_source.c gives the groups, and this is what they share.
#pragma once

#include "exec/aggregate/aggregate_set.h"
#include "exec/aggregate/group_array.h"
#include "exec/aggregate/group_gate.h"
#include "exec/operator.h"
#include "exec/rows/partitions.h"
#include "expr/evaluator.h"

// A partitioned row is a hashed key followed by one of these.
typedef enum Tail { TAIL_STATES, TAIL_ARGUMENTS, TAIL_COUNT } Tail;

// How many input rows took each path, for EXPLAIN ANALYZE.
typedef struct GroupCounts {
    uint64_t by_array, by_table;
    uint64_t in_runs, runs;
    uint64_t kept_out; // By a gate.
} GroupCounts;

// One task of the sink.
typedef struct GroupTask {
    Evaluator *evaluator;
    GroupTable table;
    GroupArray *array;
    GroupGate gate;
    Partitions *partitions[TAIL_COUNT]; // NULL until used.
    Arena *arena;

    uint64_t lookups;          // Since the table was last empty.
    uint64_t lookups_at_check; // This and the next are from the last look at the table's growth.
    uint32_t groups_at_check;
    uint64_t bypass_left, bypass_length; // Keys that go straight to the partitions.
    uint32_t batches_until_run_search;
    uint64_t next_position;
    GroupCounts counts;
} GroupTask;

typedef struct GroupOutput {
    bool is_key;
    uint32_t index; // Of the key or the aggregate.
} GroupOutput;

typedef struct GroupBy {
    RowLayout keys;
    RowLayout arguments; // With the row's position last, if an aggregate follows order.
    AggregateSet aggregates;
    ExprList inputs; // The keys, then the aggregates' arguments.
    GroupOutput *outputs;
    unsigned partition_bits;
    size_t first_check_groups, max_table_groups;
    GroupRank rank;
    GroupGates gates;

    GroupTask **tasks;
    uint32_t task_count;
    const GroupTable *only_table; // Holds every group, if nothing was partitioned.
    AggregateJobs jobs;
} GroupBy;

static inline bool group_by_follows_order(const GroupBy *group_by) {
    return group_by->aggregates.flags & AGGREGATE_FOLLOWS_ORDER;
}

extern const SinkOps group_sink;
extern const SourceOps group_source;

// Adds groups that were combined elsewhere, laid out as the table's own rows.
MUST_USE bool group_by_merge(const GroupBy *group_by, GroupTable *table, RowSpan rows, Arena *heap,
                             Arena *scratch, Error *err);
