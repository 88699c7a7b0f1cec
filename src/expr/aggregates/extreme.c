// min and max, any_value, and bool_and and bool_or, which are the min and max of booleans.
#include "expr/aggregates/pick.h"
#include "expr/aggregates/state/held.h"
#include "kernel/narrow.h"
#include "vector/order_key.h"

// Integers of up to 64 bits are ranked without a branch; see Extreme.

static uint64_t rank_flip(const AggregateCall *call) {
    uint64_t sign = type_storage(call->type) < STORAGE_U8 ? (uint64_t)INT64_MIN : 0;
    return call->descending ? sign : ~sign;
}

// Values compare many at a time at their own width, so only the winner is ranked.
static void rank_batch(const AggregateCall *call, States states, const void *values, size_t count) {
    Storage storage = type_storage(call->type);
    Datum lowest;
    Datum highest;
    narrow_kernels()->min_max(storage, values, count, &lowest, &highest);
    accumulate_kernels()->extreme(storage, states, NULL, call->descending ? &highest : &lowest, 1,
                                  rank_flip(call));
}

static bool update_rank(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                        Error *err) {
    UNUSED(err);
    if (!input->groups && input->count > 1)
        rank_batch(call, input->states, args->values, input->count);
    else
        accumulate_kernels()->extreme(type_storage(call->type), input->states, input->groups,
                                      args->values, input->count, rank_flip(call));
    return true;
}

static bool rank_runs(const AggregateCall *call, States states, const Vector *runs) {
    rank_batch(call, states, runs->values, runs->value_count);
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

static bool finish_rank(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                        Error *err) {
    UNUSED(scratch), UNUSED(err);
    Storage storage = type_storage(call->type);
    uint64_t flip = rank_flip(call);
    for (size_t i = 0; i < out->value_count; i++) {
        const Extreme *state = state_at(states, i);
        storage_store_integer(storage, out->values, i, state->seen ? state->rank ^ flip : 0);
        if (!state->seen) bitmap_clear(out->validity, i);
    }
    return true;
}

// Other values are held as they are, and compared.

typedef enum Wanted { WANTED_LOWEST, WANTED_HIGHEST, WANTED_ANY } Wanted;

static inline ALWAYS_INLINE bool improves(Storage storage, const Held *state, const void *value,
                                          Wanted wanted) {
    if (!state->is_set) return true;
    if (wanted == WANTED_ANY) return false;
    int order = storage_compare(storage, value, &state->value);
    // Among equal values that print differently, such as 0 and -0, PostgreSQL keeps the last.
    if (order == 0) return storage != STORAGE_STRING;
    return (order < 0) == (wanted == WANTED_LOWEST);
}

// A group's text lies apart from its state, so a comparison would wait for one and then the other.
enum { PREFETCH_ROWS = 12 };

static inline ALWAYS_INLINE void prefetch_text(const AggregateInput *input, const String *strings,
                                               size_t row) {
    if (row + 2UL * PREFETCH_ROWS >= input->count) return;
    __builtin_prefetch(input_state(input, row + 2UL * PREFETCH_ROWS));
    const Held *soon = input_state(input, row + PREFETCH_ROWS);
    __builtin_prefetch(soon->value.string.pointer);
    __builtin_prefetch(strings[row + PREFETCH_ROWS].pointer);
}

static inline ALWAYS_INLINE bool choose_loop(Storage storage, const AggregateInput *input,
                                             const uint8_t *values, Wanted wanted, Error *err) {
    size_t width = storage_width(storage);
    for (size_t i = 0; i < input->count; i++) {
        if (storage == STORAGE_STRING) prefetch_text(input, (const String *)values, i);
        Held *state = input_state(input, i);
        const void *value = values + i * width;
        if (improves(storage, state, value, wanted))
            TRY(held_set(state, storage, value, input->heap, err));
    }
    return true;
}

static bool choose(const AggregateInput *input, const Vector *arg, Wanted wanted, Error *err) {
    Storage storage = type_storage(arg->type);
    const uint8_t *values = arg->values;
    if (storage == STORAGE_STRING) return choose_loop(STORAGE_STRING, input, values, wanted, err);
    if (storage == STORAGE_F64) return choose_loop(STORAGE_F64, input, values, wanted, err);
    if (storage == STORAGE_I128) return choose_loop(STORAGE_I128, input, values, wanted, err);
    return choose_loop(storage, input, values, wanted, err);
}

static bool update_held(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                        Error *err) {
    return choose(input, args, call->variant, err);
}

// It is a function of its own so that any_value does not share the state of min.
static bool update_any(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                       Error *err) {
    UNUSED(call);
    return choose(input, args, WANTED_ANY, err);
}

static bool merge_held(const AggregateCall *call, const AggregateInput *input, States from,
                       Error *err) {
    Storage storage = type_storage(call->type);
    for (size_t i = 0; i < input->count; i++) {
        Held *state = state_at(input->states, input->groups[i]);
        const Held *other = state_at(from, i);
        if (other->is_set && improves(storage, state, &other->value, call->variant))
            TRY(held_set(state, storage, &other->value, input->heap, err));
    }
    return true;
}

static bool finish_held(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                        Error *err) {
    Storage storage = type_storage(call->type);
    for (size_t i = 0; i < out->value_count; i++)
        TRY(held_give(state_at(states, i), storage, out, i, scratch, err));
    return true;
}

static void save_text(const AggregateCall *call, const void *state, Buffer *out) {
    UNUSED(call);
    string_save(&((const Held *)state)->value.string, out);
}

static void restore_text(const AggregateCall *call, void *state, char *saved) {
    UNUSED(call);
    string_restore(&((Held *)state)->value.string, &saved);
}

// `held_ops` serve the values that have no ranks.
static bool use_ops(AggregateDraft *draft, const AggregateOps *held_ops) {
    static const AggregateOps ranked_ops = {.update = update_rank,
                                            .merge = merge_rank,
                                            .finish = finish_rank,
                                            .take_runs = rank_runs,
                                            .split = split_as_itself};
    AggregateCall *call = draft->call;
    call->type = draft->args[0]->type;
    bool is_ranked =
        storage_is_integer(type_storage(call->type)) && type_width(call->type) <= sizeof(uint64_t);
    call->ops = is_ranked ? &ranked_ops : held_ops;
    call->state_bytes = is_ranked ? sizeof(Extreme) : sizeof(Held);
    call->flags = AGGREGATE_IGNORES_DUPLICATES;
    if (type_storage(call->type) != STORAGE_STRING) return true;
    AggregateOps text_ops = *held_ops;
    text_ops.save = save_text;
    text_ops.restore = restore_text;
    call->ops = arena_copy(draft->builder->arena, &text_ops, sizeof text_ops, draft->builder->err);
    return call->ops != NULL;
}

static bool resolve_extreme(AggregateDraft *draft) {
    static const AggregateOps ops = {.update = update_held,
                                     .merge = merge_held,
                                     .finish = finish_held,
                                     .split = split_as_itself};
    Type type = draft->args[0]->type;
    if (type.id == TYPE_UNKNOWN || type.id == TYPE_VARCHAR)
        TRY(draft_cast(draft, 0, type_of(TYPE_TEXT)));
    TRY(build_check_comparable(draft->builder, type, true));
    if (draft->arg_count == 2) {
        AggregateOrder order = {.descending = draft->call->descending};
        return top_use(draft) && draft_add_key(draft, draft->args[0], order);
    }
    TRY(use_ops(draft, &ops));
    if (!type_needs_order_key(type)) return true;
    pick_use(draft);
    return draft_add_key(draft, draft->args[0], (AggregateOrder){0});
}

static bool resolve_any(AggregateDraft *draft) {
    static const AggregateOps ops = {
        .update = update_any, .merge = merge_held, .finish = finish_held, .split = split_as_itself};
    TRY(draft_settle(draft, 0));
    if (draft->request->keys.count == 0) return use_ops(draft, &ops);
    pick_use(draft);
    return draft_follow_order(draft);
}

static bool resolve_boolean(AggregateDraft *draft) {
    return draft_cast(draft, 0, type_of(TYPE_BOOL)) && resolve_extreme(draft);
}

const AggregateFunction extreme_aggregates[] = {
    {.name = "min",
     .signature = "(x any [, n bigint])",
     .min_args = 1,
     .max_args = 2,
     .resolve = resolve_extreme,
     .variant = WANTED_LOWEST,
     .range = RANGE_OF_ARGUMENT,
     .doc = "The lowest value, or an array of the `n` lowest.",
     .example = "SELECT min(x) FROM (VALUES ('pen'), ('ink')) t(x)",
     .result = "ink"},
    {.name = "max",
     .signature = "(x any [, n bigint])",
     .min_args = 1,
     .max_args = 2,
     .resolve = resolve_extreme,
     .variant = WANTED_HIGHEST,
     .descending = true,
     .range = RANGE_OF_ARGUMENT,
     .doc = "The highest value, or an array of the `n` highest.",
     .example = "SELECT max(x) FROM (VALUES ('pen'), ('ink')) t(x)",
     .result = "pen"},
    {.name = "any_value",
     .signature = "(x any) -> any",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve_any,
     .variant = WANTED_ANY,
     .range = RANGE_OF_ARGUMENT,
     .doc = "Some value that is not NULL. With `ORDER BY` it is the first such.",
     .example = "SELECT any_value(x) FROM (VALUES (NULL), (7)) t(x)",
     .result = "7"},
    {.name = "bool_and",
     .aliases = "every",
     .signature = "(x boolean) -> boolean",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve_boolean,
     .variant = WANTED_LOWEST,
     .range = RANGE_OF_ARGUMENT,
     .doc = "Whether all values are true.",
     .example = "SELECT bool_and(x > 1) FROM generate_series(1, 3) x",
     .result = "f"},
    {.name = "bool_or",
     .signature = "(x boolean) -> boolean",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve_boolean,
     .variant = WANTED_HIGHEST,
     .descending = true,
     .range = RANGE_OF_ARGUMENT,
     .doc = "Whether any value is true.",
     .example = "SELECT bool_or(x > 1) FROM generate_series(1, 3) x",
     .result = "t"},
    {0},
};
