// Whether a jsonb holds another, or has a key.
#include "expr/functions/json/json_call.h"

static bool contains(TextCursor whole, TextCursor part);

static bool has_element(TextCursor array, TextCursor part) {
    for (JsonItems items = json_items(array); json_next(&items);)
        if (contains(items.value, part)) return true;
    return false;
}

// Both objects have their keys in the same order, so one pass over each is enough.
static bool contains_members(TextCursor whole, TextCursor part) {
    JsonItems held = json_items(whole);
    for (JsonItems wanted = json_items(part); json_next(&wanted);) {
        do {
            if (!json_next(&held)) return false;
        } while (!cursor_equal(held.key, wanted.key));
        if (!contains(held.value, wanted.value)) return false;
    }
    return true;
}

static bool contains(TextCursor whole, TextCursor part) {
    if (json_kind(whole) != json_kind(part)) return false;
    switch (json_kind(part)) {
    case JSON_OBJECT: return contains_members(whole, part);
    case JSON_ARRAY:
        for (JsonItems wanted = json_items(part); json_next(&wanted);)
            if (!has_element(whole, wanted.value)) return false;
        return true;
    case JSON_NUMBER: return jsonb_compare_numbers(whole, part) == 0;
    default: return cursor_equal(whole, part);
    }
}

// The variant is the number of the argument that is the whole.
static bool containment_row(const Call *call, size_t row) {
    size_t whole_arg = (size_t)call_variant(call);
    TextCursor whole = call_json(call, whole_arg, row), part = call_json(call, 1 - whole_arg, row);
    bool seeks_element = json_kind(whole) == JSON_ARRAY && json_is_scalar(part);
    CALL_RESULT(bool, call, row) = seeks_element ? has_element(whole, part) : contains(whole, part);
    return true;
}
ROW_KERNEL(containment)

static bool has_key(TextCursor value, TextCursor key) {
    if (json_is_scalar(value)) return json_is_text(value, key);
    for (JsonItems items = json_items(value); json_next(&items);)
        if (json_is_text(items.has_keys ? items.key : items.value, key)) return true;
    return false;
}

static bool has_one_key_row(const Call *call, size_t row) {
    CALL_RESULT(bool, call, row) = has_key(call_json(call, 0, row), call_text(call, 1, row));
    return true;
}
ROW_KERNEL(has_one_key)

enum { ANY_KEY, ALL_KEYS };

static bool has_keys_row(const Call *call, size_t row) {
    TextCursor value = call_json(call, 0, row);
    PackedList keys = call_list(call, 1, row);
    bool wants_all = call_variant(call) == ALL_KEYS, answer = wants_all;
    for (uint32_t i = 0; answer == wants_all && i < keys.count; i++)
        if (!packed_list_is_null(&keys, i)) answer = has_key(value, list_text(&keys, i));
    CALL_RESULT(bool, call, row) = answer;
    return true;
}
ROW_KERNEL(has_keys)

// clang-format off
const Function json_contain_functions[] = {
    {.name = "@>", .signature = "(whole jsonb, part jsonb) -> boolean", .kernel = containment,
     .doc = "Whether `whole` has every member and element of `part`, at every level.",
     .example = "'{\"a\": [1, 2], \"b\": 3}'::jsonb @> '{\"a\": [2]}'", .result = "t"},
    {.name = "<@", .signature = "(part jsonb, whole jsonb) -> boolean", .kernel = containment,
     .variant = 1, .doc = "As `@>`, the other way round.",
     .example = "'[3]'::jsonb <@ '[1, 2]'", .result = "f"},
    {.name = "?", .signature = "(j jsonb, key text) -> boolean", .kernel = has_one_key,
     .doc = "Whether `key` is a key of the object, or a string in the array.",
     .example = "'{\"a\": null}'::jsonb ? 'a'", .result = "t"},
    {.name = "?|", .signature = "(j jsonb, keys text[]) -> boolean", .kernel = has_keys,
     .variant = ANY_KEY, .doc = "As `?`, for any of the keys.",
     .example = "'{\"a\": 1}'::jsonb ?| '{a,b}'", .result = "t"},
    {.name = "?&", .signature = "(j jsonb, keys text[]) -> boolean", .kernel = has_keys,
     .variant = ALL_KEYS, .doc = "As `?`, for all of the keys.",
     .example = "'{\"a\": 1}'::jsonb ?& '{a,b}'", .result = "f"},
    {.name = "jsonb_exists", .alias_of = "?"},
    {.name = "jsonb_exists_any", .alias_of = "?|"},
    {.name = "jsonb_exists_all", .alias_of = "?&"},
    {0},
};
// clang-format on
