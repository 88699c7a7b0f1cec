// Scores groups by the aggregate that a limit ranks them by. That is possible for a count, and for
// a sum of small numbers that are never negative: some of a group's rows then give a lower bound on
// its score, and the rows of several groups together an upper bound.
#pragma once

#include "exec/aggregate/aggregate_set.h"
#include "exec/aggregate/group_table.h"

// Higher scores count as this, so that thousands can be added.
#define MAX_GROUP_SCORE ((uint64_t)1 << 48)

typedef struct GroupRank {
    const AggregateSet *aggregates; // NULL if the groups cannot be scored.
    uint32_t member;
    uint32_t addend; // The argument that is summed, or NO_ARGUMENT for a count.
    uint64_t max_addend;
} GroupRank;

// `aggregates` are the node's, in their order.
GroupRank group_rank_of(const Plan *plan, const PlanNode *node, const AggregateSet *aggregates);

// The scores of rows that are laid out as the table's.
MUST_USE bool group_rank_scores(const GroupRank *rank, const GroupTable *table, RowSpan rows,
                                Arena *scratch, uint64_t **out, Error *err);

// The score at `place`, counted from 1 for the highest, or 0 if there are too few.
MUST_USE bool score_at_place(const uint64_t *scores, size_t count, size_t place, Arena *scratch,
                             uint64_t *out, Error *err);
