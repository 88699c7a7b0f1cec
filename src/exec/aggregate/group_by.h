// GROUP BY adapts as it runs. Each task gathers groups in a table of its own for as long as that
// fits the cache, finding them through an array where keys are dense. Beyond that it writes to
// radix partitions: groups that it has already combined, or the rows as they are if combining
// gains too little. Each partition is then finished in the cache by one task and streamed on.
// Beyond the operator's allowance, partitions go to disk, and one whose groups do not fit is split.
//
// group_sink.c takes the rows, group_finish.c brings the tasks together, group_source.c gives the
// groups, and this is what they share.
#pragma once

#include "exec/aggregate/aggregate_set.h"
#include "exec/aggregate/group_array.h"
#include "exec/aggregate/group_gate.h"
#include "exec/aggregate/group_heap.h"
#include "exec/aggregate/group_partitions.h"
#include "exec/operator.h"
#include "expr/evaluator/evaluator.h"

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
    GroupHeap heap;
    GroupPartitions partitions;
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
    GroupForms forms;
    unsigned partition_bits;
    size_t first_check_groups, max_table_groups;
    GroupRank rank;
    GroupGates gates;

    GroupTask **tasks;
    GroupPartitions **partitions; // Of each task.
    uint32_t task_count;
    const GroupTable *only_table; // Holds every group, if nothing was partitioned.
    const GroupGate *closed_gate; // Any task's, for those that close late.
    uint32_t merged_width;        // While gated tasks merge: how many have become one so far.
    AggregateJobs jobs;

    bool read_input_twice;
    _Atomic uint64_t split_count, stored_count; // Of partitions, and of groups.
    atomic_size_t partition_table_bytes;        // The largest table that combined a partition.
} GroupBy;

static inline bool group_by_follows_order(const GroupBy *group_by) {
    return group_by->aggregates.flags & AGGREGATE_FOLLOWS_ORDER;
}

extern const SinkOps group_sink;
extern const SourceOps group_source;

// Adds groups that were combined elsewhere, laid out as the table's own rows.
MUST_USE bool group_by_merge(const GroupBy *group_by, GroupTable *table, RowSpan rows,
                             const GroupHeap *heap, Arena *scratch, Error *err);

// As SinkOps.finish.
MUST_USE bool group_finish(Op *const *ops, uint32_t task_count, FinishPhase *phase, Error *err);

// ---- group_task.c: how a task of the sink empties its table, and stays within the allowance.

// Follows any change that renumbers the table's groups.
void group_task_forget_lookups(GroupTask *task);

// Moves the table's groups to the partitions.
MUST_USE bool group_task_flush(const Op *op, GroupTask *task, Error *err);

// Drops the table's groups and all states, and gives their memory back.
void group_task_release(GroupTask *task);

// Spills if the operator holds too much. It may reset the op's scratch.
MUST_USE bool group_task_relieve(const Op *op, GroupTask *task, Error *err);
