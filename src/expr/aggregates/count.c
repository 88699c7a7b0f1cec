// count and count_if. The state is the count.
#include "expr/aggregates/ops.h"

static bool update(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                   Error *err) {
    UNUSED(call), UNUSED(args), UNUSED(err);
    accumulate_kernels()->count(input->states, input->groups, input->count);
    return true;
}

static bool update_if(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                      Error *err) {
    UNUSED(call), UNUSED(err);
    accumulate_kernels()->count_true(input->states, input->groups, args->values, input->count);
    return true;
}

static bool add_counts(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                       Error *err) {
    UNUSED(call), UNUSED(err);
    const uint64_t *counts = args->values;
    for (size_t i = 0; i < input->count; i++)
        *(uint64_t *)input_state(input, i) += counts[i];
    return true;
}

static void update_runs(const AggregateInput *input, const uint32_t *run_ends) {
    accumulate_kernels()->count_runs(input->states, input->groups, run_ends, input->count);
}

static bool merge(const AggregateCall *call, const AggregateInput *input, States from, Error *err) {
    UNUSED(call), UNUSED(err);
    accumulate_kernels()->merge_counts(input->states, input->groups, from, input->count);
    return true;
}

static bool finish(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                   Error *err) {
    UNUSED(call), UNUSED(scratch), UNUSED(err);
    uint64_t *counts = out->values;
    for (size_t i = 0, count = out->value_count; i < count; i++)
        counts[i] = *(const uint64_t *)state_at(states, i);
    return true;
}

static void split(AggregateCall *partial, AggregateCall *combining) {
    static const AggregateOps ops = {
        .update = add_counts, .merge = merge, .finish = finish, .split = split};
    UNUSED(partial);
    combining->name = "sum";
    combining->ops = &ops;
}

static bool resolve_count(AggregateDraft *draft) {
    static const AggregateOps ops = {.update = update,
                                     .merge = merge,
                                     .finish = finish,
                                     .update_runs = update_runs,
                                     .split = split};
    draft->call->ops = &ops;
    draft->call->type = type_of(TYPE_INT64);
    draft->call->state_bytes = sizeof(uint64_t);
    return draft->arg_count == 0 || draft_settle(draft, 0);
}

static bool resolve_count_if(AggregateDraft *draft) {
    static const AggregateOps ops = {
        .update = update_if, .merge = merge, .finish = finish, .split = split};
    TRY(draft_cast(draft, 0, type_of(TYPE_BOOL)) && resolve_count(draft));
    draft->call->ops = &ops;
    return true;
}

const AggregateFunction count_aggregates[] = {
    {.name = "count",
     .signature = "(* or x any) -> bigint",
     .max_args = 1,
     .resolve = resolve_count,
     .range = RANGE_OF_COUNT,
     .doc = "The number of rows, or of values that are not NULL.",
     .example = "SELECT count(x) FROM (VALUES (7), (NULL), (9)) t(x)",
     .result = "2"},
    {.name = "count_if",
     .aliases = "countif",
     .signature = "(condition boolean) -> bigint",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve_count_if,
     .range = RANGE_OF_COUNT,
     .doc = "The number of values that are true.",
     .example = "SELECT count_if(x > 3) FROM generate_series(1, 5) x",
     .result = "2"},
    {0},
};
