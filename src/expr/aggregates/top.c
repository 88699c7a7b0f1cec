// The values of a group's first n rows, for min, max, arg_min and arg_max with a count. The state
// is a binary heap of picks with the last of those rows at its root.
#include "base/stable_sort.h"
#include "expr/aggregates/pick.h"
#include "expr/aggregates/state/keys.h"
#include "expr/parameters.h"
#include "vector/packed.h"

enum { FIRST_CAPACITY = 4, MAX_COUNT = 1000 * 1000 };

typedef struct Top {
    Pick *picks;
    uint32_t count, capacity;
} Top;

static int compare_picks(const void *a, const void *b) {
    const Pick *left = a, *right = b;
    int order = key_compare(&left->key.value.string, &right->key.value.string);
    if (order != 0) return order;
    return (left->position > right->position) - (left->position < right->position);
}

// Swaps the two unless the child comes first already.
static bool swap_if_later(Pick *child, Pick *parent) {
    if (compare_picks(child, parent) <= 0) return false;
    Pick later = *child;
    *child = *parent;
    *parent = later;
    return true;
}

static void sift_up(Top *top, size_t at) {
    while (at > 0 && swap_if_later(&top->picks[at], &top->picks[(at - 1) / 2]))
        at = (at - 1) / 2;
}

static void sift_down(Top *top) {
    Pick *picks = top->picks;
    for (size_t child = 1; child < top->count; child = 2 * child + 1) {
        child += child + 1 < top->count && compare_picks(&picks[child + 1], &picks[child]) > 0;
        if (!swap_if_later(&picks[child], &picks[(child - 1) / 2])) return;
    }
}

static bool grow(Top *top, uint32_t limit, Arena *heap, Error *err) {
    top->capacity = MIN(MAX(2 * top->capacity, FIRST_CAPACITY), limit);
    Pick *picks = arena_array(heap, top->capacity, sizeof *picks, err);
    TRY(picks);
    if (top->count > 0) memcpy(picks, top->picks, top->count * sizeof *picks);
    top->picks = picks;
    return true;
}

static bool offer(const AggregateCall *call, Top *top, const PickRow *row, Arena *heap,
                  Error *err) {
    uint32_t limit = (uint32_t)call->parameter->value.as.i64;
    if (top->count == limit) {
        if (!pick_loses_to(top->picks, row, false)) return true;
        TRY(pick_take(top->picks, type_storage(call->arg_type), row, heap, err));
        sift_down(top);
        return true;
    }
    if (top->count == top->capacity) TRY(grow(top, limit, heap, err));
    TRY(pick_take(&top->picks[top->count], type_storage(call->arg_type), row, heap, err));
    sift_up(top, top->count++);
    return true;
}

static bool update(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                   Error *err) {
    const String *keys;
    TRY(keys_for_order(call, args, input->count, input->scratch, &keys, err));
    size_t width = type_width(call->arg_type);
    for (size_t i = 0; i < input->count; i++) {
        PickRow row = {(char *)args->values + i * width, &keys[i], input_position(input, i)};
        TRY(offer(call, input_state(input, i), &row, input->heap, err));
    }
    return true;
}

static bool merge(const AggregateCall *call, const AggregateInput *input, States from, Error *err) {
    for (size_t i = 0; i < input->count; i++) {
        const Top *other = state_at(from, i);
        for (uint32_t at = 0; at < other->count; at++) {
            PickRow row = pick_row(&other->picks[at]);
            TRY(offer(call, input_state(input, i), &row, input->heap, err));
        }
    }
    return true;
}

static bool finish(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                   Error *err) {
    ListBuilder values = list_builder_new(call->arg_type, scratch);
    for (size_t row = 0; row < out->value_count; row++) {
        const Top *top = state_at(states, row);
        if (top->count > 0) {
            Pick *sorted = arena_copy(scratch, top->picks, top->count * sizeof *sorted, err);
            TRY(sorted);
            stable_sort(sorted, top->count, sizeof *sorted, compare_picks);
            for (uint32_t i = 0; i < top->count; i++)
                list_builder_add(&values, &sorted[i].value.value);
        } else {
            bitmap_clear(out->validity, row);
        }
        TRY(list_builder_finish(&values, scratch, (String *)out->values + row, err));
    }
    return true;
}

static void save(const AggregateCall *call, const void *state, Buffer *out) {
    const Top *top = state;
    if (top->count > 0) buffer_append(out, top->picks, top->count * sizeof(Pick));
    for (uint32_t i = 0; i < top->count; i++)
        pick_save(call, &top->picks[i], out);
}

static void restore(const AggregateCall *call, void *state, char *saved) {
    Top *top = state;
    top->picks = (Pick *)saved;
    saved += top->count * sizeof(Pick);
    for (uint32_t i = 0; i < top->count; i++)
        pick_restore(call, &top->picks[i], &saved);
}

bool top_take_count(AggregateDraft *draft) {
    const ExprBuilder *builder = draft->builder;
    AggregateCall *call = draft->call;
    TRY(draft_cast(draft, draft->arg_count - 1, type_of(TYPE_INT64)));
    bool is_pending = expr_has_placeholder(draft->args[draft->arg_count - 1]);
    TRY(draft_take_parameter(draft));
    const Value *count = call->parameter ? &call->parameter->value : NULL;
    if (!is_pending && (!count || count->is_null || count->as.i64 < 1 || count->as.i64 > MAX_COUNT))
        return FAIL_AT(builder->err, builder->position, SQLSTATE_INVALID_PARAMETER_VALUE,
                       "the count of %s must be a constant from 1 to %d", call->name, MAX_COUNT);
    call->range = RANGE_UNKNOWN;
    return type_list(draft->args[0]->type, builder->arena, &call->type, builder->err);
}

bool top_use(AggregateDraft *draft) {
    static const AggregateOps ops = {
        .update = update, .merge = merge, .finish = finish, .save = save, .restore = restore};
    AggregateCall *call = draft->call;
    TRY(top_take_count(draft));
    call->ops = &ops;
    call->state_bytes = sizeof(Top);
    call->strict_count = draft->arg_count;
    call->flags = AGGREGATE_GROWS | AGGREGATE_SHAPED_BY_PARAMETER;
    return true;
}
