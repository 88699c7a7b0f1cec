// Splits a partition whose groups do not fit in memory into parts on disk, any of which may be
// split in turn. A part's hashes are rotated, so that the bits which tell its rows apart come next.
// Ownership: `arena`; a split's files go once its last part is done. Threads: one at a time.
#pragma once

#include "exec/aggregate/aggregate_set.h"
#include "exec/aggregate/group_partitions.h"

enum { HASH_BITS = 64 };

// Rows that hold all there is of some groups.
typedef struct GroupPart {
    GroupFeed feed;
    unsigned rotation;    // How far to the left their hashes have been turned.
    unsigned shared_bits; // How many high bits those are known to have in common.
} GroupPart;

// Otherwise it has one hash, and so most likely one key.
static inline bool group_part_can_split(const GroupPart *part) {
    return part->shared_bits < HASH_BITS;
}

// Turns back the hashes of the part's finished groups.
void group_part_restore_hashes(const GroupPart *part, RowSpan groups);

typedef struct GroupSplits {
    const GroupForms *forms;
    Arena *arena;
    struct GroupSplit *newest; // NULL if no parts are left.
} GroupSplits;

MUST_USE bool group_splits_init(GroupSplits *splits, const GroupForms *forms, Arena *arena,
                                Error *err);

// Starts to split `part`. All its rows, or groups made of them, must be added before it is closed.
MUST_USE bool group_splits_open(GroupSplits *splits, const GroupPart *part, Error *err);
MUST_USE bool group_splits_add(GroupSplits *splits, Tail tail, RowSpan rows, const Op *op,
                               Error *err);
// Uses up the groups' states, and resets the op's scratch.
MUST_USE bool group_splits_add_groups(GroupSplits *splits, const AggregateSet *aggregates,
                                      RowSpan groups, const Op *op, Error *err);
MUST_USE bool group_splits_close(GroupSplits *splits, const Op *op, Error *err);

// Ends the part last given, and gives the next. Returns false if there is none.
bool group_splits_next(GroupSplits *splits, GroupPart *out);
