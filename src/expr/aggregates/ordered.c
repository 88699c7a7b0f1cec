// ORDER BY for a function whose state takes rows only as they come, such as a sum of floats. The
// rows are kept as records, and each group's are given to that function once they are sorted.
#include "expr/aggregates/ordered.h"

#include "expr/aggregates/records.h"

typedef struct Replay {
    const AggregateCall *inner;
    States states; // One for each group.
    Vector args[RECORD_MAX_VALUES];
    Arena *scratch;
} Replay;

static bool replay_group(void *context, const Records *records, size_t row, Error *err) {
    const Replay *replay = context;
    AggregateInput input = {.states = {state_at(replay->states, row), replay->states.stride},
                            .heap = replay->scratch,
                            .scratch = replay->scratch};
    for (size_t first = 0; first < records->count; first += input.count) {
        input.count = MIN(records->count - first, BATCH_MAX_ROWS);
        for (uint32_t arg = 0; arg < records->shape.value_count; arg++) {
            size_t width = records->shape.widths[arg];
            for (size_t i = 0; i < input.count; i++) {
                const void *value = records_value(records, first + i, arg);
                assert(value);
                memcpy((char *)replay->args[arg].values + i * width, value, width);
            }
        }
        TRY(replay->inner->ops->update(replay->inner, &input, replay->args, err));
    }
    return true;
}

static bool finish(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                   Error *err) {
    const AggregateCall *inner = call->inner;
    Replay replay = {.inner = inner, .scratch = scratch};
    size_t words = replay.states.stride = divide_up(inner->state_bytes, sizeof(uint64_t));
    TRY(replay.states.first =
            arena_array(scratch, out->value_count, words * sizeof(uint64_t), err));
    for (uint32_t arg = 0; arg < inner->arg_count; arg++)
        TRY(vector_alloc(inner->args[arg]->type, BATCH_MAX_ROWS, scratch, &replay.args[arg], err));
    TRY(records_visit(call, states, out->value_count, replay_group, &replay, scratch, err));
    return inner->ops->finish(inner, replay.states, out, scratch, err);
}

bool ordered_wrap(AggregateDraft *draft) {
    const ExprBuilder *builder = draft->builder;
    AggregateCall *call = draft->call;
    assert(call->strict_count == call->arg_count);
    TRY(call->inner = arena_copy(builder->arena, call, sizeof *call, builder->err));
    call->flags = 0;
    call->statistic = STATISTIC_NONE;
    return records_use(draft, finish) && draft_follow_order(draft);
}
