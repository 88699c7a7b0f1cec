// Keeps most rows out of a GROUP BY of which only a few groups are wanted. Keys fall into buckets
// by their hash. A task groups the rows of its open buckets, and of the others only tallies what
// they could have added to a score. A group is exact if no task has a tally for its bucket.
//
// Each task first groups everything, as a trial. Under a plain LIMIT, the buckets of the first
// groups then stay open in all tasks. Under ORDER BY, those of the task's leaders do, if the trial
// shows that some groups stand out. That is a guess, which the tallies prove in the end. If they
// do not, the input is read again, with the buckets open that can still hold a winner.
// Where families of groups are ranked by their sizes, a family's keys decide the bucket.
// Threads: any for the GroupGates, but its verdict comes alone; one at a time for a GroupGate.
#pragma once

#include <stdatomic.h>

#include "exec/aggregate/group_families.h"
#include "exec/aggregate/group_rank.h"
#include "exec/aggregate/keyed_rows.h"
#include "exec/operator.h"

typedef enum GateStage {
    GATES_UNUSED,
    GATES_ON_TRIAL, // Until the first task ends its trial.
    GATES_GUESSING,
    GATES_SECOND_PASS,
    GATES_ABANDONED, // The guess outgrew memory, so the input must be read again without gates.
} GateStage;

// What the tasks share.
typedef struct GroupGates {
    _Atomic GateStage stage;
    bool is_ranked;
    const GroupRank *rank;
    const GroupFamilies *families; // NULL if the groups themselves are wanted.
    size_t wanted_groups, trial_groups;
    const uint64_t *_Atomic open_buckets; // A bitmap, where all tasks must agree.
} GroupGates;

// A zeroed gate lets all rows pass.
typedef struct GroupGate {
    uint64_t *tallies; // For each bucket, with GATE_OPEN.
    uint64_t keys_since_review;
    unsigned trial_doublings;
} GroupGate;

MUST_USE bool group_gates_init(GroupGates *gates, const Operator *shared, const RowLayout *keys,
                               const GroupRank *rank, Error *err);

// While this holds, a task keeps all its groups in its table.
static inline bool group_gates_await_verdict(const GroupGates *gates) {
    GateStage stage = gates->stage;
    return stage == GATES_ON_TRIAL || stage == GATES_GUESSING || stage == GATES_ABANDONED;
}

// Once the task's trial has gone on long enough, gives the gate its tallies, and drops from `table`
// the groups of closed buckets. If the first task to get there finds no use for a gate, which it
// may know beforehand, no task has one.
MUST_USE bool group_gate_try_closing(GroupGates *gates, GroupGate *gate, GroupTable *table,
                                     bool is_of_use, const Op *op, Error *err);

// For a task whose input has ended during its trial, after another task's gate has `closed`. It
// leaves open what that one does, and the buckets of its own leaders.
MUST_USE bool group_gate_close_late(const GroupGates *gates, const GroupGate *closed,
                                    GroupGate *gate, GroupTable *table, const Op *op, Error *err);

// For a task that has to move its groups to partitions before the verdict, which there will then
// never be. Says whether it may; if so, those that `table` still has will be exact.
MUST_USE bool group_gate_give_way(GroupGates *gates, GroupGate *gate, GroupTable *table,
                                  const Op *op, bool *out_may_move, Error *err);

// Leaves in `rows` only those of open buckets. Their keys have `key_words` words each.
MUST_USE bool group_gate_pass(const GroupGates *gates, GroupGate *gate, size_t key_words,
                              uint32_t arg_count, KeyedRows *rows, Arena *scratch, Error *err);

// Adds the tallies of `from` to those of `into`.
void group_gate_merge(GroupGate *into, const GroupGate *from);

// Given all tasks' tallies and groups, leaves in `table` only exact groups, the wanted among them.
// If that cannot be done, the stage becomes GATES_SECOND_PASS.
MUST_USE bool group_gates_judge(GroupGates *gates, const GroupGate *all, GroupTable *table,
                                const Op *op, Error *err);

// Opens the buckets that all tasks agree on, and no others.
MUST_USE bool group_gate_follow(const GroupGates *gates, GroupGate *gate, Arena *arena, Error *err);
