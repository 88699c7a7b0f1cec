#include "expr/aggregates/pick.h"

bool pick_take(Pick *pick, Storage storage, const PickRow *row, Arena *heap, Error *err) {
    pick->position = row->position;
    pick->value.is_set = false;
    if (row->value) TRY(held_set(&pick->value, storage, row->value, heap, err));
    return held_set(&pick->key, STORAGE_STRING, row->key, heap, err);
}

static bool update(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                   Error *err) {
    const String *keys;
    TRY(keys_for_order(call, args, input->count, input->scratch, &keys, err));
    Storage storage = type_storage(call->type);
    size_t width = storage_width(storage);
    for (size_t i = 0; i < input->count; i++) {
        Pick *state = input_state(input, i);
        PickRow row = {.key = &keys[i], .position = input_position(input, i)};
        if (!pick_loses_to(state, &row, call->descending)) continue;
        if (validity_get(args->validity, i)) row.value = (char *)args->values + i * width;
        TRY(pick_take(state, storage, &row, input->heap, err));
    }
    return true;
}

static bool merge(const AggregateCall *call, const AggregateInput *input, States from, Error *err) {
    Storage storage = type_storage(call->type);
    for (size_t i = 0; i < input->count; i++) {
        Pick *state = input_state(input, i);
        const Pick *other = state_at(from, i);
        PickRow row = pick_row(other);
        if (other->key.is_set && pick_loses_to(state, &row, call->descending))
            TRY(pick_take(state, storage, &row, input->heap, err));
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

void pick_save(const AggregateCall *call, const void *pick, Buffer *out) {
    const Pick *own = pick;
    string_save(&own->key.value.string, out);
    if (type_storage(call->arg_type) == STORAGE_STRING) string_save(&own->value.value.string, out);
}

void pick_restore(const AggregateCall *call, Pick *pick, char **saved) {
    string_restore(&pick->key.value.string, saved);
    if (type_storage(call->arg_type) == STORAGE_STRING)
        string_restore(&pick->value.value.string, saved);
}

static void restore(const AggregateCall *call, void *state, char *saved) {
    pick_restore(call, state, &saved);
}

void pick_use(AggregateDraft *draft) {
    static const AggregateOps ops = {
        .update = update, .merge = merge, .finish = finish, .save = pick_save, .restore = restore};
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
    if (draft->arg_count == 3) TRY(top_use(draft));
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
     .signature = "(x any, key any [, n bigint])",
     .min_args = 2,
     .max_args = 3,
     .resolve = resolve_by,
     .variant = false,
     .doc = "`x` of the first row that has the lowest `key`. Skips rows where either is NULL. With "
            "`n`, an array from that many rows.",
     .example = "SELECT arg_min(item, price) FROM (VALUES ('pen', 3), ('ink', 9)) t(item, price)",
     .result = "pen"},
    {.name = "arg_max",
     .aliases = "max_by argmax",
     .signature = "(x any, key any [, n bigint])",
     .min_args = 2,
     .max_args = 3,
     .resolve = resolve_by,
     .variant = true,
     .doc = "`x` of the first row that has the highest `key`. Skips rows where either is NULL. "
            "With `n`, an array from that many rows.",
     .example = "SELECT arg_max(item, price) FROM (VALUES ('pen', 3), ('ink', 9)) t(item, price)",
     .result = "ink"},
    {0},
};
