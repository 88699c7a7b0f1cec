// bit_and, bit_or and bit_xor.
#include "expr/aggregates/ops.h"

typedef enum BitOperation { BIT_AND, BIT_OR, BIT_XOR } BitOperation;

typedef struct Bits {
    uint64_t bits, seen;
} Bits;

static inline void combine(BitOperation operation, Bits *state, uint64_t bits) {
    if (operation == BIT_AND) state->bits = state->seen ? state->bits & bits : bits;
    if (operation == BIT_OR) state->bits |= bits;
    if (operation == BIT_XOR) state->bits ^= bits;
    state->seen = true;
}

static inline ALWAYS_INLINE bool update(BitOperation operation, const AggregateInput *input,
                                        const Vector *arg) {
    Storage storage = type_storage(arg->type);
    for (size_t i = 0; i < input->count; i++)
        combine(operation, input_state(input, i),
                (uint64_t)storage_load_integer(storage, arg->values, i));
    return true;
}

#define BIT_UPDATE(name, operation)                                                                \
    static bool name(const AggregateCall *call, const AggregateInput *input, const Vector *args,   \
                     Error *err) {                                                                 \
        UNUSED(call), UNUSED(err);                                                                 \
        return update(operation, input, args);                                                     \
    }

BIT_UPDATE(update_and, BIT_AND)
BIT_UPDATE(update_or, BIT_OR)
BIT_UPDATE(update_xor, BIT_XOR)

static bool merge(const AggregateCall *call, const AggregateInput *input, States from, Error *err) {
    UNUSED(err);
    for (size_t i = 0; i < input->count; i++) {
        const Bits *other = state_at(from, i);
        if (other->seen) combine(call->variant, input_state(input, i), other->bits);
    }
    return true;
}

static bool finish(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                   Error *err) {
    UNUSED(scratch), UNUSED(err);
    Storage storage = type_storage(call->type);
    for (size_t i = 0; i < out->value_count; i++) {
        const Bits *state = state_at(states, i);
        storage_store_integer(storage, out->values, i, state->bits);
        if (!state->seen) bitmap_clear(out->validity, i);
    }
    return true;
}

static bool resolve(AggregateDraft *draft) {
    static const AggregateOps ops[] = {
        [BIT_AND] = {.update = update_and,
                     .merge = merge,
                     .finish = finish,
                     .split = split_as_itself},
        [BIT_OR] = {.update = update_or,
                    .merge = merge,
                    .finish = finish,
                    .split = split_as_itself},
        [BIT_XOR] = {.update = update_xor,
                     .merge = merge,
                     .finish = finish,
                     .split = split_as_itself},
    };
    AggregateCall *call = draft->call;
    call->ops = &ops[call->variant];
    call->type = draft->args[0]->type;
    call->state_bytes = sizeof(Bits);
    if (call->variant != BIT_XOR) call->flags = AGGREGATE_IGNORES_DUPLICATES;
    return type_is_integer(call->type) || draft_refuse(draft);
}

const AggregateFunction bit_aggregates[] = {
    {.name = "bit_and",
     .signature = "(x integer) -> integer",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve,
     .variant = BIT_AND,
     .range = RANGE_OF_TYPE,
     .doc = "The bits that are set in every value. These three take integers of any size.",
     .example = "SELECT bit_and(x) FROM (VALUES (6), (3)) t(x)",
     .result = "2"},
    {.name = "bit_or",
     .signature = "(x integer) -> integer",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve,
     .variant = BIT_OR,
     .range = RANGE_OF_TYPE,
     .doc = "The bits that are set in any value.",
     .example = "SELECT bit_or(x) FROM (VALUES (6), (3)) t(x)",
     .result = "7"},
    {.name = "bit_xor",
     .signature = "(x integer) -> integer",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve,
     .variant = BIT_XOR,
     .range = RANGE_OF_TYPE,
     .doc = "The bits that are set in an odd number of values.",
     .example = "SELECT bit_xor(x) FROM (VALUES (6), (3)) t(x)",
     .result = "5"},
    {0},
};
