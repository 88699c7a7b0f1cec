#include "expr/aggregates/pick.h"

#include "expr/aggregates/held.h"
#include "expr/aggregates/keys.h"

typedef struct Pick {
    Held value; // Not set if it is NULL.
    Held key;   // Set once a row has been seen.
    uint64_t position;
} Pick;

// Of rows at the same position, the candidate came later.
static inline bool wins(const Pick *state, const String *key, uint64_t position, bool wants_last) {
    if (!state->key.is_set) return true;
    int order = key_compare(key, &state->key.value.string);
    bool is_later = order != 0 ? order > 0 : position >= state->position;
    return is_later == wants_last;
}

// `value` is NULL for a NULL.
static bool take(Pick *state, Storage storage, const void *value, const String *key,
                 uint64_t position, Arena *heap, Error *err) {
    state->position = position;
    state->value.is_set = false;
    if (value) TRY(held_set(&state->value, storage, value, heap, err));
    return held_set(&state->key, STORAGE_STRING, key, heap, err);
}

static bool update(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                   Error *err) {
    const String *keys;
    TRY(keys_for_order(call, args, input->count, input->scratch, &keys, err));
    Storage storage = type_storage(call->type);
    size_t width = storage_width(storage);
    for (size_t i = 0; i < input->count; i++) {
        Pick *state = input_state(input, i);
        uint64_t position = input_position(input, i);
        if (!wins(state, &keys[i], position, call->descending)) continue;
        const char *value =
            validity_get(args->validity, i) ? (char *)args->values + i * width : NULL;
        TRY(take(state, storage, value, &keys[i], position, input->heap, err));
    }
    return true;
}

static bool merge(const AggregateCall *call, const AggregateInput *input, States from, Error *err) {
    Storage storage = type_storage(call->type);
    for (size_t i = 0; i < input->count; i++) {
        Pick *state = input_state(input, i);
        const Pick *other = state_at(from, i);
        const String *key = &other->key.value.string;
        if (!other->key.is_set || !wins(state, key, other->position, call->descending)) continue;
        const Datum *value = other->value.is_set ? &other->value.value : NULL;
        TRY(take(state, storage, value, key, other->position, input->heap, err));
    }
    return true;
}

static bool finish(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                   Error *err) {
    Storage storage = type_storage(call->type);
    for (size_t i = 0; i < out->value_count; i++) {
        const Pick *state = state_at(states, i);
        TRY(held_give(&state->value, storage, out, i, scratch, err));
    }
    return true;
}

static void save(const AggregateCall *call, const void *state, Buffer *out) {
    const Pick *pick = state;
    string_save(&pick->key.value.string, out);
    if (type_storage(call->type) == STORAGE_STRING) string_save(&pick->value.value.string, out);
}

static void restore(const AggregateCall *call, void *state, char *saved) {
    Pick *pick = state;
    string_restore(&pick->key.value.string, &saved);
    if (type_storage(call->type) == STORAGE_STRING)
        string_restore(&pick->value.value.string, &saved);
}

void pick_use(AggregateDraft *draft) {
    static const AggregateOps ops = {
        .update = update, .merge = merge, .finish = finish, .save = save, .restore = restore};
    draft->call->ops = &ops;
    draft->call->type = draft->args[0]->type;
    draft->call->state_bytes = sizeof(Pick);
}

static bool resolve_end(AggregateDraft *draft) {
    TRY(draft_settle(draft, 0));
    pick_use(draft);
    draft->call->strict_count = 0;
    return draft_follow_order(draft);
}

// The second argument becomes the first sort key. The variant says whether the highest is wanted.
static bool resolve_by(AggregateDraft *draft) {
    TRY(draft_settle(draft, 0) && draft_settle(draft, 1));
    pick_use(draft);
    draft->arg_count = 1;
    AggregateOrder order = {.descending = draft->call->variant};
    return draft_add_key(draft, draft->args[1], order) && draft_follow_order(draft);
}

const AggregateFunction pick_aggregates[] = {
    {.name = "first",
     .aliases = "arbitrary",
     .signature = "(x any) -> any",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve_end,
     .range = RANGE_OF_ARGUMENT,
     .doc = "The value of the first row, even if it is NULL.",
     .example = "SELECT first(x ORDER BY x DESC) FROM generate_series(1, 3) x",
     .result = "3"},
    {.name = "last",
     .signature = "(x any) -> any",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve_end,
     .descending = true,
     .range = RANGE_OF_ARGUMENT,
     .doc = "The value of the last row, even if it is NULL.",
     .example = "SELECT last(x) FROM generate_series(1, 3) x",
     .result = "3"},
    {.name = "arg_min",
     .aliases = "min_by argmin",
     .signature = "(x any, key any) -> any",
     .min_args = 2,
     .max_args = 2,
     .resolve = resolve_by,
     .variant = false,
     .doc = "`x` of the first row that has the lowest `key`. Skips rows where either is NULL.",
     .example = "SELECT arg_min(item, price) FROM (VALUES ('pen', 3), ('ink', 9)) t(item, price)",
     .result = "pen"},
    {.name = "arg_max",
     .aliases = "max_by argmax",
     .signature = "(x any, key any) -> any",
     .min_args = 2,
     .max_args = 2,
     .resolve = resolve_by,
     .variant = true,
     .doc = "`x` of the first row that has the highest `key`. Skips rows where either is NULL.",
     .example = "SELECT arg_max(item, price) FROM (VALUES ('pen', 3), ('ink', 9)) t(item, price)",
     .result = "ink"},
    {0},
};
