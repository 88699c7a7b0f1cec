// Makes maps and takes them apart. A map has the bytes of the list of its entries.
#include "expr/functions/hooks.h"
#include "expr/functions/nested/elements.h"

// Checks the maps that the call has made.
static bool check_keys(const Call *call) {
    Call made = *call;
    made.args = call->result;
    Elements entries;
    KeySet seen = {0};
    TRY(elements_of_arg(&made, 0, &entries));
    for (size_t row = 0; row < call->rows; row++) {
        Span span = elements_span(&entries, row);
        TRY(key_set_clear(&seen, call, entries.storage, span.end - span.first));
        for (uint32_t at = span.first; at < span.end; at++) {
            const void *key = elements_key(&entries, at);
            if (!key)
                return FAIL(call->err, SQLSTATE_NULL_VALUE_NOT_ALLOWED, "map keys cannot be NULL");
            if (!key_set_add(&seen, key))
                return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE, "map keys must be unique");
        }
    }
    return true;
}

static bool from_lists(const Call *call) {
    for (size_t row = 0; row < call->rows; row++)
        if (!call_is_null(call, row) && packed_list_count(call_string(call, 0, row)) !=
                                            packed_list_count(call_string(call, 1, row)))
            return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                        "a map needs as many values as keys");
    return list_zip(call) && check_keys(call);
}

static bool settle_map(const ExprBuilder *builder, Type key, Type value, Type *out) {
    return build_check_comparable(builder, key, false) &&
           type_map(key, value, builder->arena, out, builder->err);
}

static bool bind_from_lists(BIND_PARAMETERS) {
    return settle_map(builder, type_element(args[0]->type), type_element(args[1]->type), result);
}

static bool bind_empty(BIND_PARAMETERS) {
    UNUSED(args);
    return settle_map(builder, type_of(TYPE_UNKNOWN), type_of(TYPE_UNKNOWN), result);
}

static bool from_entries(const Call *call) {
    return call_same_bytes(call) && check_keys(call);
}

static bool bind_from_entries(BIND_PARAMETERS) {
    Type entry = type_element(args[0]->type);
    if (entry.id != TYPE_STRUCT || entry.child_count != 2)
        return FAIL_AT(builder->err, builder->position, SQLSTATE_DATATYPE_MISMATCH,
                       "the entries of a map must be structs of two fields");
    return settle_map(builder, entry.children[0].type, entry.children[1].type, result);
}

enum { KEYS, VALUES, ENTRIES }; // The first two are the fields of an entry.

static bool list_field(const Call *call) {
    Vector maps = call_values(call, 0);
    Vector parts;
    uint32_t *offsets;
    TRY(packed_lists_unpack(&maps, call->scratch, &offsets, &parts, call->err));
    TRY(packed_structs_unpack(&parts, (uint32_t)call_variant(call), call->scratch, &parts,
                              call->err));
    return packed_lists_pack(&parts, offsets, call->rows, call->scratch, call->result->values,
                             call->err);
}

static bool bind_parts(BIND_PARAMETERS) {
    Type part = type_element(args[0]->type);
    if (function->variant != ENTRIES) part = part.children[function->variant].type;
    return type_list(part, builder->arena, result, builder->err);
}

// For each key, the set ends up with its last occurrence, and so with the entry that wins.
typedef struct Merger {
    Elements *maps;
    KeySet latest, given;
} Merger;

static void add_entry_of(const Call *call, const Merger *merger, const void *key,
                         ListBuilder *out) {
    for (const Elements *map = merger->maps; map < merger->maps + call->arg_count; map++) {
        size_t at = ((uintptr_t)key - (uintptr_t)map->keys.values) / map->key_width;
        if (at >= map->values.value_count) continue;
        elements_copy(map, (uint32_t)at, out);
        return;
    }
}

static bool merge_row(const Call *call, void *context, size_t row, ListBuilder *out) {
    Merger *merger = context;
    const Elements *end = merger->maps + call->arg_count;
    size_t total = 0;
    bool has_map = false;
    for (size_t arg = 0; arg < call->arg_count; arg++) {
        Span span = elements_span(&merger->maps[arg], row);
        total += span.end - span.first;
        has_map |= !call_arg_is_null(call, arg, row);
    }
    TRY(key_set_clear(&merger->latest, call, merger->maps->storage, total));
    TRY(key_set_clear(&merger->given, call, merger->maps->storage, total));
    for (const Elements *map = merger->maps; map < end; map++)
        for (Span span = elements_span(map, row); span.first < span.end; span.first++) {
            const void *key = elements_key(map, span.first);
            *key_set_slot(&merger->latest, key) = key;
        }
    for (const Elements *map = merger->maps; map < end; map++)
        for (Span span = elements_span(map, row); span.first < span.end; span.first++) {
            const void *key = *key_set_slot(&merger->latest, elements_key(map, span.first));
            if (key_set_add(&merger->given, key)) add_entry_of(call, merger, key, out);
        }
    return has_map || call_set_null(call, row);
}

static bool merge(const Call *call) {
    Merger merger = {.maps =
                         arena_array(call->scratch, call->arg_count, sizeof(Elements), call->err)};
    TRY(merger.maps);
    for (size_t arg = 0; arg < call->arg_count; arg++)
        TRY(elements_of_arg(call, arg, &merger.maps[arg]));
    return call_each_list(call, merge_row, &merger);
}

// clang-format off
const Function map_functions[] = {
    {.name = "map", .signature = "(keys array, values array) -> map", .kernel = from_lists,
     .flags = FUNCTION_CAN_FAIL, .bind = bind_from_lists,
     .doc = "The map of these keys, which are all different and not NULL, to these values.",
     .example = "map(['a', 'b'], [1, 2])['b']", .result = "2"},
    {.name = "map", .signature = "() -> map", .kernel = call_empty_lists, .bind = bind_empty,
     .example = "map()", .result = "{}"},
    {.name = "map_from_entries", .signature = "(entries array) -> map", .kernel = from_entries,
     .flags = FUNCTION_CAN_FAIL, .bind = bind_from_entries,
     .doc = "The map of a list of structs of a key and a value.",
     .example = "map_from_entries([('a', 1)])['a']", .result = "1"},
    {.name = "map_keys", .signature = "(m map) -> array", .kernel = list_field, .variant = KEYS,
     .bind = bind_parts, .doc = "The keys, in the order in which they were given.",
     .example = "map_keys(MAP {'b': 1, 'a': 2})", .result = "{b,a}"},
    {.name = "map_values", .signature = "(m map) -> array", .kernel = list_field, .variant = VALUES,
     .bind = bind_parts, .doc = "The values, in the order of their keys.",
     .example = "map_values(MAP {'b': 1, 'a': 2})", .result = "{1,2}"},
    {.name = "map_entries", .signature = "(m map) -> array", .kernel = call_same_bytes,
     .variant = ENTRIES, .bind = bind_parts, .doc = "A list of structs of `key` and `value`.",
     .example = "map_entries(MAP {'a': 1})", .result = "{\"(a,1)\"}"},
    {.name = "map_concat", .signature = "(m map...) -> map", .kernel = merge,
     .flags = FUNCTION_HANDLES_NULLS | FUNCTION_CAN_FAIL, .bind = bind_common_type,
     .doc = "The entries of all the maps. Of equal keys, the last gives the value.",
     .example = "map_values(map_concat(MAP {'a': 1, 'b': 2}, MAP {'a': 3}))", .result = "{3,2}"},
    {0},
};
// clang-format on
