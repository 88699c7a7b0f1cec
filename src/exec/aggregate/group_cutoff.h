// Spares a task of GROUP BY's source the groups that cannot beat those it has given already. They
// are not read out, and if they are ranked by a count, most are never even formed.
// Ownership: `arena`. Threads: one at a time.
#pragma once

#include "exec/aggregate/group_rank.h"

typedef struct GroupCutoff GroupCutoff;

// Leaves `*out` NULL if the limit gives no cutoff.
MUST_USE bool group_cutoff_new(const GroupLimit *limit, const GroupRank *rank, Arena *arena,
                               GroupCutoff **out, Error *err);

// Leaves in `groups`, which are complete and about to be given, those that can be wanted.
MUST_USE bool group_cutoff_select(GroupCutoff *cutoff, const GroupTable *table, RowSpan *groups,
                                  Arena *scratch, Error *err);

// A partition can be screened: all its rows are first tallied by their hashes, and only those whose
// tallies reach the cutoff are grouped.
bool group_cutoff_can_screen(const GroupCutoff *cutoff);
MUST_USE bool group_cutoff_open_partition(GroupCutoff *cutoff, size_t row_count, Error *err);
// `table` gives the layout of rows that have states, and is NULL for rows that count once each.
MUST_USE bool group_cutoff_tally(GroupCutoff *cutoff, const GroupTable *table, RowSpan rows,
                                 Arena *scratch, Error *err);
MUST_USE bool group_cutoff_screen(const GroupCutoff *cutoff, RowSpan *rows, Arena *scratch,
                                  Error *err);
