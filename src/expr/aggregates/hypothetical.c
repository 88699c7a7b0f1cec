// The rank that one more row would have in its group. A call's sort keys are that row's values, and
// then as many of the group's own.
#include "expr/aggregates/ops.h"
#include "expr/aggregates/state/keys.h"

typedef enum Measure { RANK, DENSE_RANK, PERCENT_RANK, CUME_DIST } Measure;

// How many of the group's rows there are in all, before the new row, and level with it.
typedef struct Standing {
    uint64_t count, before, peers;
} Standing;

static bool update(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                   Error *err) {
    AggregateCall half = *call;
    half.arg_count = half.order_count = call->order_count / 2;
    const String *new_keys, *keys;
    TRY(keys_for_order(&half, args, input->count, input->scratch, &new_keys, err));
    TRY(keys_for_order(&half, args + half.arg_count, input->count, input->scratch, &keys, err));
    for (size_t i = 0; i < input->count; i++) {
        Standing *state = input_state(input, i);
        int order = key_compare(&keys[i], &new_keys[i]);
        state->count++;
        state->before += order < 0;
        state->peers += order == 0;
    }
    return true;
}

static bool merge(const AggregateCall *call, const AggregateInput *input, States from, Error *err) {
    UNUSED(call), UNUSED(err);
    for (size_t i = 0; i < input->count; i++) {
        Standing *state = input_state(input, i);
        const Standing *other = state_at(from, i);
        state->count += other->count;
        state->before += other->before;
        state->peers += other->peers;
    }
    return true;
}

static bool finish(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                   Error *err) {
    UNUSED(scratch), UNUSED(err);
    double *shares = out->values;
    for (size_t i = 0; i < out->value_count; i++) {
        const Standing *state = state_at(states, i);
        if (call->variant == PERCENT_RANK)
            shares[i] = (double)state->before / (double)MAX(state->count, 1);
        else if (call->variant == CUME_DIST)
            shares[i] = (double)(state->before + state->peers + 1) / (double)(state->count + 1);
        else
            ((uint64_t *)out->values)[i] = state->before + 1;
    }
    return true;
}

static bool resolve(AggregateDraft *draft) {
    static const AggregateOps ops = {.update = update, .merge = merge, .finish = finish};
    const ExprBuilder *builder = draft->builder;
    const AggregateRequest *request = draft->request;
    uint32_t count = request->keys.count;
    if (request->args.count != count) return draft_refuse(draft);
    const Expr *(*pairs)[2] = arena_array(builder->arena, count, sizeof *pairs, builder->err);
    TRY(pairs);
    for (uint32_t i = 0; i < count; i++) {
        pairs[i][0] = request->args.items[i];
        pairs[i][1] = request->keys.items[i];
        TRY(build_common_type(builder, pairs[i], 2, "WITHIN GROUP"));
    }
    for (uint32_t side = 0; side < 2; side++)
        for (uint32_t i = 0; i < count; i++)
            TRY(draft_add_key(draft, pairs[i][side], request->order[i]));

    AggregateCall *call = draft->call;
    call->ops = &ops;
    call->state_bytes = sizeof(Standing);
    call->type = type_of(call->variant <= DENSE_RANK ? TYPE_INT64 : TYPE_FLOAT64);
    call->flags = AGGREGATE_HYPOTHETICAL;
    if (call->variant == DENSE_RANK) call->flags |= AGGREGATE_NEEDS_DISTINCT;
    return true;
}

#define HYPOTHETICAL(function, measure, type, bounds, value)                                       \
    {                                                                                              \
        .name = (function),                                                                        \
        .signature = "(value any, ...) WITHIN GROUP (ORDER BY x, ...) -> " type,                   \
        .max_args = ANY_ARGUMENT_COUNT, .within_group = true, .resolve = resolve,                  \
        .variant = (measure), .range = (bounds),                                                   \
        .doc = "What the window function `" function "` would give for one more row with these "   \
               "values.",                                                                          \
        .example = "SELECT " function "(3) WITHIN GROUP (ORDER BY x) "                             \
                   "FROM (VALUES (1), (1), (3), (5)) t(x)",                                        \
        .result = (value)                                                                          \
    }

const AggregateFunction hypothetical_aggregates[] = {
    HYPOTHETICAL("rank", RANK, "bigint", RANGE_OF_RANK, "3"),
    HYPOTHETICAL("dense_rank", DENSE_RANK, "bigint", RANGE_OF_RANK, "2"),
    HYPOTHETICAL("percent_rank", PERCENT_RANK, "double", RANGE_OF_COUNT, "0.5"),
    HYPOTHETICAL("cume_dist", CUME_DIST, "double", RANGE_OF_RANK, "0.8"),
    {0},
};
