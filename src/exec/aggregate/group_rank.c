#include "exec/aggregate/group_rank.h"

#include "expr/aggregates/quantile/selection.h"

GroupRank group_rank_of(const Plan *plan, const PlanNode *node, const AggregateSet *aggregates) {
    const GroupLimit *limit = &node->aggregate.limit;
    const GroupRank none = {.addend = NO_ARGUMENT, .max_addend = 1};
    if (!limit->is_ranked || limit->family_keys > 0) return none;
    const AggregateMember *member = &aggregates->members.items[limit->aggregate];
    const AggregateCall *call = &member->call;
    if (!storage_is_integer(type_storage(call->type))) return none;
    GroupRank rank = {aggregates, limit->aggregate, NO_ARGUMENT, 1};
    if (strcmp(call->name, "count") == 0 || strcmp(call->name, "count_if") == 0) return rank;

    if (strcmp(call->name, "sum") != 0 || !storage_is_integer(type_storage(call->arg_type)))
        return none;
    Bounds bounds = expr_bounds(call->args[0], plan->columns.items);
    bool skips_rows = bounds.may_be_null || node->aggregate.aggregates.items[rank.member].filter;
    if (skips_rows || !bounds.has_range || bounds.min < 0 || bounds.max > UINT32_MAX) return none;
    rank.addend = member->arg;
    rank.max_addend = (uint64_t)bounds.max;
    return rank;
}

bool group_rank_scores(const GroupRank *rank, const GroupTable *table, RowSpan rows, Arena *scratch,
                       uint64_t **out, Error *err) {
    uint64_t *scores = arena_array(scratch, rows.count, sizeof *scores, err);
    TRY(*out = scores);
    for (uint32_t first = 0; rank->aggregates && first < rows.count; first += BATCH_MAX_ROWS) {
        uint32_t count = MIN(rows.count - first, BATCH_MAX_ROWS);
        States states = group_states(table, rows.first + first * rows.stride);
        Vector results;
        TRY(aggregate_set_finish(rank->aggregates, rank->member, states, count, scratch, &results,
                                 err));
        Storage storage = type_storage(results.type);
        for (uint32_t i = 0; i < count; i++) {
            Int128 result = storage_load_integer(storage, results.values, i);
            scores[first + i] = (uint64_t)MIN(result, (Int128)MAX_GROUP_SCORE);
        }
    }
    return true;
}

bool score_at_place(const uint64_t *scores, size_t count, size_t place, Arena *scratch,
                    uint64_t *out, Error *err) {
    *out = 0;
    if (count < place) return true;
    Selection selection = {0};
    TRY(selection_reset(&selection, count, scratch, err));
    memcpy(selection.words, scores, count * sizeof *scores);
    *out = selection_get(&selection, count - place);
    return true;
}
