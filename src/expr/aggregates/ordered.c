// ORDER BY for a function whose state takes rows only as they come, such as a sum of floats. The
// rows are kept as records, and each group's are given to that function once they are sorted.
#include "expr/aggregates/ordered.h"

#include "expr/aggregates/state/records.h"

typedef struct Replay {
    const AggregateCall *inner;
    States states; // One for each group.
    Vector args[RECORD_MAX_VALUES];
    Arena *heap, *scratch;
} Replay;

static bool read_arguments(const Replay *replay, const Records *records, size_t first, size_t count,
                           Error *err) {
    for (size_t i = 0; i < count; i++) {
        const uint64_t *record;
        TRY(records_get(records, first + i, &record, err));
        for (uint32_t arg = 0; arg < records->shape.value_count; arg++) {
            const Vector *vector = &replay->args[arg];
            size_t width = records->shape.widths[arg];
            const void *value = record_value(records, record, arg);
            assert(value);
            void *copy = memcpy((char *)vector->values + i * width, value, width);
            if (records->stored && type_storage(vector->type) == STORAGE_STRING)
                TRY(string_keep(copy, replay->scratch, err));
        }
    }
    return true;
}

static bool replay_group(void *context, const Records *records, size_t row, Error *err) {
    const Replay *replay = context;
    AggregateInput input = {.states = {state_at(replay->states, row), replay->states.stride},
                            .heap = replay->heap,
                            .scratch = replay->scratch};
    for (size_t first = 0; first < records->count; first += input.count) {
        arena_reset(replay->scratch);
        input.count = MIN(records->count - first, BATCH_MAX_ROWS);
        TRY(read_arguments(replay, records, first, input.count, err));
        TRY(replay->inner->ops->update(replay->inner, &input, replay->args, err));
    }
    return true;
}

static bool finish(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                   Error *err) {
    const AggregateCall *inner = call->inner;
    Replay replay = {.inner = inner, .heap = scratch};
    TRY(replay.scratch = arena_child(scratch, NULL, err));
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
