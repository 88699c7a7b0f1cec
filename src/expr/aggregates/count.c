// count and count_if. The state is the count.
#include "expr/aggregates/ops.h"

static bool update(const AggregateCall *call, const AggregateInput *input, const void *values,
                   Error *err) {
    UNUSED(call), UNUSED(values), UNUSED(err);
    accumulate_kernels()->count(input->states, input->groups, input->count);
    return true;
}

static bool update_if(const AggregateCall *call, const AggregateInput *input, const void *values,
                      Error *err) {
    UNUSED(call), UNUSED(err);
    accumulate_kernels()->count_true(input->states, input->groups, values, input->count);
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

static bool finish(const AggregateCall *call, States states, Vector *out, Error *err) {
    UNUSED(call), UNUSED(err);
    uint64_t *counts = out->values;
    for (size_t i = 0, count = out->value_count; i < count; i++)
        counts[i] = *(const uint64_t *)state_at(states, i);
    return true;
}

static bool resolve_count(AggregateCall *call) {
    static const AggregateOps rows = {update, update_runs, merge, finish};
    static const AggregateOps values = {update, NULL, merge, finish};
    call->ops = call->arg_count == 0 ? &rows : &values;
    call->type = type_of(TYPE_INT64);
    call->state_bytes = sizeof(uint64_t);
    return true;
}

static bool resolve_count_if(AggregateCall *call) {
    static const AggregateOps ops = {update_if, NULL, merge, finish};
    TRY(call->arg_count == 1 && cast_context(call->arg_type, type_of(TYPE_BOOL)) == CAST_IMPLICIT);
    TRY(resolve_count(call));
    call->ops = &ops;
    call->arg_type = type_of(TYPE_BOOL);
    return true;
}

const AggregateFunction count_aggregates[] = {
    {"count", resolve_count, RANGE_OF_COUNT, "The number of rows, or of values that are not NULL."},
    {"count_if", resolve_count_if, RANGE_OF_COUNT, "The number of values that are true."},
    {0},
};
