// Treats lists as sets. Each list is hashed, so the time is linear, and a constant one only once
// for a batch.
#include "base/cancel_watch.h"
#include "expr/functions/hooks.h"
#include "expr/functions/nested/build.h"
#include "expr/functions/nested/elements.h"

// Asks about the elements of one list whether another holds them.
typedef struct Membership {
    Elements held, asked;
    KeySet set;
    bool is_filled;
} Membership;

static bool membership_begin(const Call *call, size_t held_arg, Membership *out) {
    *out = (Membership){0};
    return elements_of_arg(call, held_arg, &out->held) &&
           elements_of_arg(call, 1 - held_arg, &out->asked);
}

static bool fill_set(const Call *call, size_t row, Membership *membership) {
    const Elements *held = &membership->held;
    if (held->is_constant && membership->is_filled) return true;
    Span span = elements_span(held, row);
    TRY(key_set_clear(&membership->set, call, held->storage, span.end - span.first));
    for (uint32_t at = span.first; at < span.end; at++) {
        TRY(cancel_check_at(at, call->err));
        const void *key = elements_key(held, at);
        if (key) key_set_add(&membership->set, key);
    }
    membership->is_filled = true;
    return true;
}

static bool is_held(const Membership *membership, const void *key) {
    return key && *key_set_slot(&membership->set, key);
}

enum { HOLDS_ALL, HELD_BY, HOLDS_ALL_BUT_NULLS, HOLDS_ANY };

static bool compare_sets(const Call *call) {
    int variant = call_variant(call);
    bool wants_any = variant == HOLDS_ANY;
    Membership membership;
    bool holds_second = variant == HELD_BY || (wants_any && call_arg_is_constant(call, 1));
    TRY(membership_begin(call, holds_second, &membership));
    for (size_t row = 0; row < call->rows; row++) {
        TRY(fill_set(call, row, &membership));
        Span span = elements_span(&membership.asked, row);
        bool is_settled = false;
        for (uint32_t at = span.first; at < span.end && !is_settled; at++) {
            TRY(cancel_check_at(at, call->err));
            const void *key = elements_key(&membership.asked, at);
            if (key || variant != HOLDS_ALL_BUT_NULLS)
                is_settled = is_held(&membership, key) == wants_any;
        }
        CALL_RESULT(uint8_t, call, row) = is_settled == wants_any;
    }
    return true;
}

// The elements of the first argument, each once, that the second holds if there is one.
typedef struct Distinct {
    Membership membership;
    KeySet seen;
} Distinct;

static bool distinct_row(const Call *call, void *context, size_t row, ListBuilder *out) {
    Distinct *distinct = context;
    const Elements *elements = &distinct->membership.asked;
    Span span = elements_span(elements, row);
    bool intersects = call->arg_count > 1;
    if (intersects) TRY(fill_set(call, row, &distinct->membership));
    TRY(key_set_clear(&distinct->seen, call, elements->storage, span.end - span.first));
    for (uint32_t at = span.first; at < span.end; at++) {
        TRY(cancel_check_at(at, call->err));
        const void *key = elements_key(elements, at);
        bool is_wanted = intersects ? is_held(&distinct->membership, key) : key != NULL;
        if (is_wanted && key_set_add(&distinct->seen, key)) elements_copy(elements, at, out);
    }
    return true;
}

static bool distinct_elements(const Call *call) {
    Distinct distinct = {0};
    TRY(call->arg_count > 1 ? membership_begin(call, 1, &distinct.membership)
                            : elements_of_arg(call, 0, &distinct.membership.asked));
    return call_each_list(call, distinct_row, &distinct);
}

static bool count_distinct(const Call *call) {
    Elements elements;
    KeySet seen = {0};
    TRY(elements_of_arg(call, 0, &elements));
    for (size_t row = 0; row < call->rows; row++) {
        Span span = elements_span(&elements, row);
        TRY(key_set_clear(&seen, call, elements.storage, span.end - span.first));
        int64_t count = 0;
        for (uint32_t at = span.first; at < span.end; at++) {
            const void *key = elements_key(&elements, at);
            count += key && key_set_add(&seen, key);
        }
        CALL_RESULT(int64_t, call, row) = count;
    }
    return true;
}

static bool bind_sets(BIND_PARAMETERS) {
    TRY(unify_elements(builder, function, args, count, UINT32_MAX));
    if (result->id == TYPE_LIST) *result = args[0]->type;
    return build_check_comparable(builder, args[0]->type, false);
}

// PostgreSQL's operators take no notice of dimensions.
static bool bind_operator(BIND_PARAMETERS) {
    for (uint32_t i = 0; i < count; i++)
        TRY(args[i] = build_innermost_list(builder, args[i]));
    return bind_sets(builder, function, args, count, result);
}

// clang-format off
const Function list_set_functions[] = {
    {.name = "@>", .signature = "(a array, b array) -> boolean", .kernel = compare_sets,
     .variant = HOLDS_ALL, .bind = bind_operator,
     .doc = "Whether every element of `b` equals one of `a`. A NULL equals none.",
     .example = "ARRAY[1, 2, 3] @> ARRAY[3, 1, 3]", .result = "t"},
    {.name = "<@", .signature = "(a array, b array) -> boolean", .kernel = compare_sets,
     .variant = HELD_BY, .bind = bind_operator, .doc = "The same as `b @> a`.",
     .example = "ARRAY[1, 4] <@ ARRAY[1, 2]", .result = "f"},
    {.name = "&&", .signature = "(a array, b array) -> boolean", .kernel = compare_sets,
     .variant = HOLDS_ANY, .bind = bind_operator,
     .doc = "Whether the lists have an element in common.",
     .example = "ARRAY[1, 4] && ARRAY[2, 1]", .result = "t"},
    {.name = "list_has_all", .signature = "(a array, b array) -> boolean", .kernel = compare_sets,
     .variant = HOLDS_ALL_BUT_NULLS, .bind = bind_sets,
     .doc = "Whether `a` has every element of `b` that is not NULL.",
     .example = "list_has_all([1, 2], [2, NULL])", .result = "t"},
    {.name = "list_has_any", .signature = "(a array, b array) -> boolean", .kernel = compare_sets,
     .variant = HOLDS_ANY, .bind = bind_sets,
     .doc = "Whether the lists have an element in common that is not NULL.",
     .example = "list_has_any([1, NULL], [2, NULL])", .result = "f"},
    {.name = "list_distinct", .signature = "(list array) -> array", .kernel = distinct_elements,
     .bind = bind_sets, .doc = "The first of each element that is not NULL.",
     .example = "list_distinct([2, 1, NULL, 2])", .result = "{2,1}"},
    {.name = "list_unique", .signature = "(list array) -> bigint", .kernel = count_distinct,
     .bind = bind_sets, .doc = "The number of different elements that are not NULL.",
     .example = "list_unique([2, 1, NULL, 2])", .result = "2"},
    {.name = "list_intersect", .signature = "(a array, b array) -> array",
     .kernel = distinct_elements, .bind = bind_sets,
     .doc = "The elements of `list_distinct(a)` that `b` has too.",
     .example = "list_intersect([3, 1, 3, 2], [2, 3])", .result = "{3,2}"},
    {0},
};
// clang-format on
