// min, max and any_value: the aggregates that pick one of their values.
#include "expr/aggregates/ops.h"

typedef enum Pick { PICK_LOWEST = -1, PICK_ANY = 0, PICK_HIGHEST = 1 } Pick;

// Integers of up to 64 bits are ranked without a branch; see Extreme.

static uint64_t rank_flip(const AggregateCall *call, Pick pick) {
    uint64_t sign = type_storage(call->type) < STORAGE_U8 ? (uint64_t)INT64_MIN : 0;
    return pick == PICK_LOWEST ? ~sign : sign;
}

static bool update_rank(const AggregateCall *call, const AggregateInput *input, const void *values,
                        Pick pick) {
    accumulate_kernels()->extreme(type_storage(call->type), input->states, input->groups, values,
                                  input->count, rank_flip(call, pick));
    return true;
}

static bool merge_rank(const AggregateCall *call, const AggregateInput *input, States from,
                       Error *err) {
    UNUSED(call), UNUSED(err);
    for (size_t i = 0; i < input->count; i++) {
        Extreme *state = state_at(input->states, input->groups[i]);
        const Extreme *other = state_at(from, i);
        *state = (Extreme){MAX(state->rank, other->rank), state->seen | other->seen};
    }
    return true;
}

static bool finish_rank(const AggregateCall *call, States states, Vector *out, Pick pick) {
    Storage storage = type_storage(call->type);
    uint64_t flip = rank_flip(call, pick);
    for (size_t i = 0; i < out->value_count; i++) {
        const Extreme *state = state_at(states, i);
        storage_store_integer(storage, out->values, i, state->seen ? state->rank ^ flip : 0);
        if (!state->seen) bitmap_clear(out->validity, i);
    }
    return true;
}

// Other values are kept as they are, and compared.
typedef struct Choice {
    Datum value;
    uint32_t seen;
    uint32_t text_capacity; // Of the buffer that a long string points to, which the next may reuse.
} Choice;

static inline ALWAYS_INLINE bool improves(Storage storage, const Choice *state, const void *value,
                                          Pick pick) {
    if (!state->seen) return true;
    if (pick == PICK_ANY) return false;
    int order = storage_compare(storage, value, &state->value);
    // Among equal values that print differently, such as 0 and -0, PostgreSQL keeps the last.
    if (order == 0) return storage != STORAGE_STRING;
    return (order < 0) == (pick == PICK_LOWEST);
}

static bool keep_string(Choice *state, String string, Arena *heap, Error *err) {
    if (string_is_inline(&string)) {
        state->text_capacity = 0;
    } else {
        char *text = (char *)state->value.string.pointer;
        if (string.length > state->text_capacity) {
            // Doubling keeps a rising series of lengths from filling the heap.
            state->text_capacity = MAX(string.length, state->text_capacity * 2);
            TRY(text = arena_bytes(heap, state->text_capacity, err));
        }
        string.pointer = memcpy(text, string.pointer, string.length);
    }
    state->value.string = string;
    return true;
}

static inline ALWAYS_INLINE bool choose_loop(Storage storage, const AggregateInput *input,
                                             const uint8_t *values, Pick pick, Error *err) {
    size_t width = storage_width(storage);
    for (size_t i = 0; i < input->count; i++) {
        Choice *state = state_at(input->states, input->groups ? input->groups[i] : 0);
        const void *value = values + i * width;
        if (!improves(storage, state, value, pick)) continue;
        state->seen = true;
        if (storage == STORAGE_STRING)
            TRY(keep_string(state, *(const String *)value, input->heap, err));
        else
            memcpy(&state->value, value, width);
    }
    return true;
}

static bool update_choice(const AggregateCall *call, const AggregateInput *input,
                          const void *values, Pick pick, Error *err) {
    Storage storage = type_storage(call->type);
    if (storage == STORAGE_STRING) return choose_loop(STORAGE_STRING, input, values, pick, err);
    if (storage == STORAGE_F64) return choose_loop(STORAGE_F64, input, values, pick, err);
    if (storage == STORAGE_I128) return choose_loop(STORAGE_I128, input, values, pick, err);
    return choose_loop(storage, input, values, pick, err);
}

static bool merge_choice(const AggregateCall *call, const AggregateInput *input, States from,
                         Pick pick) {
    Storage storage = type_storage(call->type);
    for (size_t i = 0; i < input->count; i++) {
        Choice *state = state_at(input->states, input->groups[i]);
        const Choice *other = state_at(from, i);
        if (other->seen && improves(storage, state, &other->value, pick)) *state = *other;
    }
    return true;
}

static bool finish_choice(const AggregateCall *call, States states, Vector *out, Error *err) {
    UNUSED(err);
    size_t width = type_width(call->type);
    for (size_t i = 0; i < out->value_count; i++) {
        const Choice *state = state_at(states, i);
        memcpy((uint8_t *)out->values + i * width, &state->value, width);
        if (!state->seen) bitmap_clear(out->validity, i);
    }
    return true;
}

static bool is_ranked(Type type) {
    return storage_is_integer(type_storage(type)) && type_width(type) <= sizeof(uint64_t);
}

static bool update(const AggregateCall *call, const AggregateInput *input, const void *values,
                   Pick pick, Error *err) {
    if (is_ranked(call->type)) return update_rank(call, input, values, pick);
    return update_choice(call, input, values, pick, err);
}

static bool resolve(AggregateCall *call, const AggregateOps *ops) {
    TRY(call->arg_count == 1 && !type_is_nested(call->arg_type));
    if (call->arg_type.id == TYPE_UNKNOWN) call->arg_type = type_of(TYPE_TEXT);
    call->ops = ops;
    call->type = call->arg_type;
    call->state_bytes = is_ranked(call->type) ? sizeof(Extreme) : sizeof(Choice);
    return true;
}

// Fixes the pick for one function's operations.
#define PICKING_AGGREGATE(name, pick)                                                              \
    static bool update_##name(const AggregateCall *call, const AggregateInput *input,              \
                              const void *values, Error *err) {                                    \
        return update(call, input, values, pick, err);                                             \
    }                                                                                              \
    static bool merge_##name(const AggregateCall *call, const AggregateInput *input, States from,  \
                             Error *err) {                                                         \
        return is_ranked(call->type) ? merge_rank(call, input, from, err)                          \
                                     : merge_choice(call, input, from, pick);                      \
    }                                                                                              \
    static bool finish_##name(const AggregateCall *call, States states, Vector *out, Error *err) { \
        return is_ranked(call->type) ? finish_rank(call, states, out, pick)                        \
                                     : finish_choice(call, states, out, err);                      \
    }                                                                                              \
    static bool resolve_##name(AggregateCall *call) {                                              \
        static const AggregateOps ops = {update_##name, NULL, merge_##name, finish_##name};        \
        return resolve(call, &ops);                                                                \
    }

PICKING_AGGREGATE(min, PICK_LOWEST)
PICKING_AGGREGATE(max, PICK_HIGHEST)
PICKING_AGGREGATE(any, PICK_ANY)

const AggregateFunction extreme_aggregates[] = {
    {"min", resolve_min, RANGE_OF_ARGUMENT, "The lowest value that is not NULL."},
    {"max", resolve_max, RANGE_OF_ARGUMENT, "The highest value that is not NULL."},
    {"any_value", resolve_any, RANGE_OF_ARGUMENT, "Some value that is not NULL."},
    {0},
};
