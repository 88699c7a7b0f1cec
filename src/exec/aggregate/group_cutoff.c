#include "exec/aggregate/group_cutoff.h"

#include "base/machine.h"

enum { MAX_WANTED_GROUPS = 1 << 16, TALLIES_PER_ROW = 8 };

struct GroupCutoff {
    const GroupRank *rank;
    const GroupLimit *limit;
    uint64_t needed; // The lowest score that can still be wanted.
    uint64_t *best;  // The scores given that reach it.
    size_t best_count;
    Region tallies;
    RowTallies view;
};

bool group_cutoff_new(const GroupLimit *limit, const GroupRank *rank, Arena *arena,
                      GroupCutoff **out, Error *err) {
    *out = NULL;
    if (!rank->aggregates || limit->count == 0 || limit->count > MAX_WANTED_GROUPS) return true;
    GroupCutoff *cutoff = arena_alloc(arena, sizeof *cutoff, err);
    TRY(*out = cutoff);
    *cutoff = (GroupCutoff){.rank = rank, .limit = limit};
    size_t capacity = 2 * limit->count + BATCH_MAX_ROWS;
    TRY(cutoff->best = arena_buffer(arena, capacity, sizeof *cutoff->best, err));
    return region_init(&cutoff->tallies, arena, err);
}

static bool raise_cutoff(GroupCutoff *cutoff, Arena *scratch, Error *err) {
    uint64_t last;
    TRY(score_at_place(cutoff->best, cutoff->best_count, cutoff->limit->count, scratch, &last,
                       err));
    // Scores that were capped may differ after all.
    cutoff->needed = last + (!cutoff->limit->wants_ties && last < MAX_GROUP_SCORE);
    size_t kept = 0;
    for (size_t i = 0; i < cutoff->best_count; i++)
        if (cutoff->best[i] > last) cutoff->best[kept++] = cutoff->best[i];
    while (kept < cutoff->limit->count)
        cutoff->best[kept++] = last;
    cutoff->best_count = kept;
    return true;
}

bool group_cutoff_select(GroupCutoff *cutoff, const GroupTable *table, RowSpan *groups,
                         Arena *scratch, Error *err) {
    uint64_t *scores;
    TRY(group_rank_scores(cutoff->rank, table, *groups, scratch, &scores, err));
    uint32_t *wanted = arena_buffer(scratch, groups->count, sizeof *wanted, err);
    TRY(wanted);
    uint32_t count = 0;
    for (uint32_t i = 0; i < groups->count; i++) {
        wanted[count] = i;
        count += scores[i] >= cutoff->needed;
    }
    for (uint32_t i = 0; i < count; i++)
        cutoff->best[cutoff->best_count++] = scores[wanted[i]];
    if (cutoff->best_count >= 2 * cutoff->limit->count) TRY(raise_cutoff(cutoff, scratch, err));
    return rows_select(wanted, count, scratch, groups, err);
}

bool group_cutoff_can_screen(const GroupCutoff *cutoff) {
    return cutoff && cutoff->rank->addend == NO_ARGUMENT && cutoff->needed > 1;
}

bool group_cutoff_open_partition(GroupCutoff *cutoff, size_t row_count, Error *err) {
    size_t wanted = MIN(MAX(row_count, 1) * TALLIES_PER_ROW, machine()->l2_bytes);
    size_t count = (size_t)1 << log2_up(wanted);
    TRY(region_reserve(&cutoff->tallies, count, 0, err));
    cutoff->view =
        (RowTallies){.counts = memset(cutoff->tallies.data, 0, count), .mask = count - 1};
    return true;
}

bool group_cutoff_tally(GroupCutoff *cutoff, const GroupTable *table, RowSpan rows, Arena *scratch,
                        Error *err) {
    uint64_t *weights = NULL;
    if (table) TRY(group_rank_scores(cutoff->rank, table, rows, scratch, &weights, err));
    group_kernels()->tally_rows(cutoff->view, rows.first, rows.stride, weights, rows.count);
    return true;
}

bool group_cutoff_screen(const GroupCutoff *cutoff, RowSpan *rows, Arena *scratch, Error *err) {
    uint32_t *passed = arena_buffer(scratch, rows->count, sizeof *passed, err);
    TRY(passed);
    uint8_t needed = (uint8_t)MIN(cutoff->needed, UINT8_MAX);
    size_t count = group_kernels()->screen_rows(cutoff->view, rows->first, rows->stride,
                                                rows->count, needed, passed);
    return rows_select(passed, (uint32_t)count, scratch, rows, err);
}
