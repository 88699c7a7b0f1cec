// Looks for one value among the elements of a list, or among the keys of a map.
#include "expr/functions/hooks.h"
#include "expr/functions/nested/elements.h"
#include "kernel/compare.h"
#include "vector/system_type.h"

enum { ARG_LIST, ARG_SOUGHT, ARG_START = 2, ARG_REPLACEMENT = 2 };

// A NULL that is sought matches the elements that are NULL.
typedef struct Search {
    const Call *call;
    Elements elements;
    Vector sought;
    uint8_t *matches; // For each element.
    bool is_done;     // For all rows at once, since they seek the same value.
} Search;

static void mark_matches(const Search *search, Span span, size_t sought_at) {
    const Elements *elements = &search->elements;
    const void *sought = datum_at(&search->sought, sought_at);
    Operand keys = {(const char *)elements->keys.values + span.first * elements->key_width, false};
    if (sought && span.end > span.first)
        compare_kernels()->compare(elements->storage, COMPARE_EQUAL, keys, (Operand){sought, true},
                                   span.end - span.first, search->matches + span.first);
    for (uint32_t i = span.first; (!sought || elements->keys.validity) && i < span.end; i++) {
        bool is_valid = validity_get(elements->keys.validity, i);
        search->matches[i] = sought ? is_valid && search->matches[i] : !is_valid;
    }
}

static bool search_begin(const Call *call, Search *out) {
    *out = (Search){.call = call,
                    .sought = call_values(call, ARG_SOUGHT),
                    .is_done = call_arg_is_constant(call, ARG_SOUGHT)};
    TRY(elements_of_arg(call, ARG_LIST, &out->elements));
    TRY(comparison_keys(call, &out->sought, &out->sought));
    uint32_t count = out->elements.values.value_count;
    TRY(out->matches = arena_buffer(call->scratch, count, 1, call->err));
    if (out->is_done) mark_matches(out, (Span){0, count}, 0);
    return call_null_where_arg_is(call, ARG_LIST);
}

// Makes `matches` hold for the elements of the row's list.
static bool search_row(const Search *search, size_t row, Span *out) {
    *out = elements_span(&search->elements, row);
    if (!search->is_done) mark_matches(search, *out, row);
    return out->end - out->first <= BATCH_MAX_ROWS || call_check_cancelled(search->call);
}

// The first match in the span, or its end.
static uint32_t first_match(const Search *search, Span span) {
    while (span.first < span.end && !search->matches[span.first])
        span.first++;
    return span.first;
}

static bool contains(const Call *call) {
    Search search;
    TRY(search_begin(call, &search));
    for (size_t row = 0; row < call->rows; row++) {
        Span span;
        TRY(search_row(&search, row, &span));
        CALL_RESULT(uint8_t, call, row) = first_match(&search, span) < span.end;
        if (span.first < span.end && call_arg_is_null(call, ARG_SOUGHT, row))
            TRY(call_set_null(call, row));
    }
    return true;
}

static bool position(const Call *call) {
    Search search;
    TRY(search_begin(call, &search));
    int32_t first = type_first_subscript(call->args[0].type);
    for (size_t row = 0; row < call->rows; row++) {
        Span span;
        TRY(search_row(&search, row, &span));
        Span rest = span;
        if (call->arg_count > ARG_START && span.end > span.first) {
            if (call_arg_is_null(call, ARG_START, row))
                return FAIL(call->err, SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                            "initial position must not be null");
            uint32_t skipped =
                (uint32_t)MAX(CALL_ARG(int32_t, call, ARG_START, row), first) - first;
            rest.first += MIN(skipped, span.end - span.first);
        }
        uint32_t at = first_match(&search, rest);
        CALL_RESULT(uint32_t, call, row) = at - span.first + first;
        if (at == span.end) TRY(call_set_null(call, row));
    }
    return true;
}

// The value of the map's entry at `at`.
static const void *entry_value(const Search *search, const PackedField *place, uint32_t at,
                               Datum *room) {
    const String *entry = (const String *)search->elements.values.values + at;
    return packed_field_get(place, entry, room) ? room : NULL;
}

static bool map_value(const Call *call) {
    Search search;
    TRY(search_begin(call, &search));
    PackedField place = packed_field(search.elements.values.type, 1);
    for (size_t row = 0; row < call->rows; row++) {
        Span span;
        TRY(search_row(&search, row, &span));
        uint32_t at = first_match(&search, span);
        Datum value;
        TRY(call_put(call, row, at < span.end ? entry_value(&search, &place, at, &value) : NULL));
    }
    return true;
}

// What becomes of each element in the list that is given back.
enum { LIST_POSITIONS, REMOVE_MATCHES, REPLACE_MATCHES, LIST_MAP_VALUES };

static bool rebuild_row(const Call *call, void *context, size_t row, ListBuilder *out) {
    const Search *search = context;
    Span span;
    TRY(search_row(search, row, &span));
    int variant = call_variant(call);
    for (uint32_t at = span.first; at < span.end; at++) {
        if (!search->matches[at]) {
            if (variant == REMOVE_MATCHES || variant == REPLACE_MATCHES)
                elements_copy(&search->elements, at, out);
        } else if (variant == LIST_POSITIONS) {
            list_builder_add(out, &(uint32_t){at - span.first + 1});
        } else if (variant == REPLACE_MATCHES) {
            list_builder_add(out, call_datum(call, ARG_REPLACEMENT, row));
        } else if (variant == LIST_MAP_VALUES) {
            PackedField place = packed_field(search->elements.values.type, 1);
            list_builder_add(out, entry_value(search, &place, at, &(Datum){0}));
        }
    }
    return true;
}

static bool rebuild(const Call *call) {
    Search search;
    return search_begin(call, &search) && call_each_list(call, rebuild_row, &search);
}

static bool bind_search(BIND_PARAMETERS) {
    bool replaces = function->variant == REPLACE_MATCHES;
    if (type_list_depth(args[ARG_LIST]->type) > type_list_depth(args[ARG_SOUGHT]->type) + 1 &&
        args[ARG_SOUGHT]->type.id != TYPE_UNKNOWN)
        return FAIL_AT(builder->err, builder->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "searching for elements in multidimensional arrays is not supported");
    SystemType tag = args[ARG_LIST]->type.system;
    TRY(unify_elements(builder, function, args, replaces ? 3 : 2, 1U << ARG_LIST));
    if (function->kernel == position) { // The tag says where the subscripts start.
        Type list = args[ARG_LIST]->type;
        list.system = tag;
        TRY(args[ARG_LIST] = build_cast(builder, args[ARG_LIST], list, CAST_EXPLICIT));
    }
    if (replaces || function->variant == REMOVE_MATCHES) *result = args[ARG_LIST]->type;
    return build_check_comparable(builder, args[ARG_SOUGHT]->type, false);
}

// The map's keys are cast if the one that is sought is of a wider type.
static bool bind_key(BIND_PARAMETERS) {
    const Field *entry = type_element(args[ARG_LIST]->type).children;
    const Expr *keys[] = {build_null(builder, entry[0].type), args[ARG_SOUGHT]};
    Type map;
    TRY(keys[0] && build_common_type(builder, keys, 2, function->name));
    TRY(type_map(keys[0]->type, entry[1].type, builder->arena, &map, builder->err));
    TRY(args[ARG_LIST] = build_cast(builder, args[ARG_LIST], map, CAST_EXPLICIT));
    args[ARG_SOUGHT] = keys[1];
    if (function->kernel == map_value) *result = entry[1].type;
    return function->kernel != rebuild ||
           type_list(entry[1].type, builder->arena, result, builder->err);
}

enum { MATCHES_NULLS = FUNCTION_HANDLES_NULLS | FUNCTION_MAY_BE_NULL };

// clang-format off
const Function search_functions[] = {
    {.name = "list_contains", .signature = "(list array, x any) -> boolean", .kernel = contains,
     .flags = MATCHES_NULLS, .bind = bind_search,
     .doc = "Whether an element equals `x`. Unlike `= ANY`, it takes no notice of NULL elements.",
     .example = "list_contains([1, NULL], 2)", .result = "f"},
    {.name = "array_position", .signature = "(list array, x any) -> integer", .kernel = position,
     .flags = MATCHES_NULLS, .bind = bind_search,
     .doc = "Where `x`, which may be NULL, first comes, from `start` on. NULL if it does not.",
     .example = "array_position(ARRAY['a', 'b', 'a'], 'b')", .result = "2"},
    {.name = "array_position", .signature = "(list array, x any, start integer) -> integer",
     .kernel = position, .flags = MATCHES_NULLS | FUNCTION_CAN_FAIL, .bind = bind_search,
     .example = "array_position(ARRAY['a', 'b', 'a'], 'a', 2)", .result = "3"},
    {.name = "array_positions", .signature = "(list array, x any) -> integer[]", .kernel = rebuild,
     .variant = LIST_POSITIONS, .flags = MATCHES_NULLS, .bind = bind_search,
     .doc = "Every position of `x`, which may be NULL.",
     .example = "array_positions(ARRAY[7, 8, 7], 7)", .result = "{1,3}"},
    {.name = "array_remove", .signature = "(list array, x any) -> array", .kernel = rebuild,
     .variant = REMOVE_MATCHES, .flags = MATCHES_NULLS, .bind = bind_search,
     .doc = "The list without the elements that are `x`, which may be NULL.",
     .example = "array_remove(ARRAY[1, NULL, 2], NULL)", .result = "{1,2}"},
    {.name = "array_replace", .signature = "(list array, x any, y any) -> array", .kernel = rebuild,
     .variant = REPLACE_MATCHES, .flags = MATCHES_NULLS, .bind = bind_search,
     .doc = "The list with `y` in place of each `x`. Either may be NULL.",
     .example = "array_replace(ARRAY[1, 2, 1], 1, 0)", .result = "{0,2,0}"},
    {.name = "map_contains", .signature = "(m map, key any) -> boolean", .kernel = contains,
     .flags = MATCHES_NULLS, .bind = bind_key, .doc = "Whether the map has the key.",
     .example = "map_contains(MAP {'a': 1}, 'b')", .result = "f"},
    {.name = "map_extract_value", .signature = "(m map, key any) -> any", .kernel = map_value,
     .flags = MATCHES_NULLS, .bind = bind_key,
     .doc = "The key's value or NULL, as `m[key]` gives.",
     .example = "map_extract_value(MAP {'a': 1}, 'a')", .result = "1"},
    {.name = "map_extract", .signature = "(m map, key any) -> array", .kernel = rebuild,
     .variant = LIST_MAP_VALUES, .flags = MATCHES_NULLS, .bind = bind_key,
     .doc = "A list of the key's value, which is empty if the map lacks the key.",
     .example = "map_extract(MAP {'a': 1}, 'a')", .result = "{1}"},
    {.name = "list_position", .alias_of = "array_position"},
    {.name = "contains", .alias_of = "list_contains"},
    {0},
};
// clang-format on
