// The functions that give a row for each item of an array or an object.
#include "expr/functions/hooks.h"
#include "expr/functions/json/json_call.h"

// The variant: whether values keep the argument's type.
enum { AS_JSON, AS_TEXT };

static bool open_items(const Call *call, size_t row, JsonKind wanted, JsonItems *out) {
    TextCursor value = call_json(call, 0, row);
    *out = json_items(value);
    return json_kind(value) == wanted ||
           FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE, "cannot call %s on a %s%s",
                call->expr->function->name, json_is_scalar(value) ? "scalar" : "non-",
                json_is_scalar(value) ? "" : json_kind_name(wanted));
}

static bool add_part(const Call *call, TextCursor part, ListBuilder *out) {
    String string;
    bool is_null;
    TRY(json_part_as(call, type_element(call->result->type).id, part, &string, &is_null));
    list_builder_add(out, is_null ? NULL : &string);
    return true;
}

static bool elements_list(const Call *call, size_t row, ListBuilder *out) {
    JsonItems items;
    TRY(open_items(call, row, JSON_ARRAY, &items));
    while (json_next(&items))
        TRY(add_part(call, items.value, out));
    return true;
}
LIST_KERNEL(elements)

static bool keys_list(const Call *call, size_t row, ListBuilder *out) {
    JsonItems items;
    TRY(open_items(call, row, JSON_OBJECT, &items));
    while (json_next(&items))
        TRY(add_part(call, items.key, out));
    return true;
}
LIST_KERNEL(keys)

static bool members_list(const Call *call, size_t row, ListBuilder *out) {
    Type pair = type_element(call->result->type);
    JsonItems items;
    TRY(open_items(call, row, JSON_OBJECT, &items));
    while (json_next(&items)) {
        String key, value, packed;
        bool is_null;
        TRY(json_part_as(call, TYPE_TEXT, items.key, &key, &is_null));
        TRY(json_part_as(call, pair.children[1].type.id, items.value, &value, &is_null));
        const void *fields[] = {&key, is_null ? NULL : &value};
        TRY(packed_struct_make(pair, fields, call->scratch, &packed, call->err));
        list_builder_add(out, &packed);
    }
    return true;
}
LIST_KERNEL(members)

static bool bind_members(BIND_PARAMETERS) {
    Type text = type_of(TYPE_TEXT), pair;
    Field fields[] = {{"key", text},
                      {"value", function->variant == AS_TEXT ? text : args[0]->type}};
    return type_struct(fields, COUNT_OF(fields), builder->arena, &pair, builder->err) &&
           type_list(pair, builder->arena, result, builder->err);
}

enum { EXPANDS = FUNCTION_RETURNS_SET | FUNCTION_CAN_FAIL };

// clang-format off
const Function json_expand_functions[] = {
    {.name = "json_array_elements", .signature = "(j json) -> json[]", .kernel = elements,
     .flags = EXPANDS, .doc = "A row for each element of an array, in the column `value`.",
     .example = "json_array_elements('[\"x\"]')", .result = "\"x\""},
    {.name = "jsonb_array_elements", .signature = "(j jsonb) -> jsonb[]", .kernel = elements,
     .flags = EXPANDS, .doc = "The same for a jsonb.",
     .example = "jsonb_array_elements('[[1,2]]')", .result = "[1, 2]"},
    {.name = "json_array_elements_text", .signature = "(j json) -> text[]", .kernel = elements,
     .flags = EXPANDS, .doc = "As `json_array_elements`, but as text.",
     .example = "json_array_elements_text('[\"x\"]')", .result = "x"},
    {.name = "jsonb_array_elements_text", .signature = "(j jsonb) -> text[]", .kernel = elements,
     .flags = EXPANDS, .doc = "The same for a jsonb.",
     .example = "jsonb_array_elements_text('[\"x\"]')", .result = "x"},
    {.name = "json_each", .signature = "(j json) -> array", .kernel = members, .flags = EXPANDS,
     .bind = bind_members,
     .doc = "A row for each member of an object, in the columns `key` and `value`.",
     .example = "json_each('{\"a\": 1}')", .result = "(a,1)"},
    {.name = "jsonb_each", .signature = "(j jsonb) -> array", .kernel = members, .flags = EXPANDS,
     .bind = bind_members, .doc = "The same for a jsonb.",
     .example = "jsonb_each('{\"a\": 1e1}')", .result = "(a,10)"},
    {.name = "json_each_text", .signature = "(j json) -> array", .kernel = members,
     .variant = AS_TEXT, .flags = EXPANDS, .bind = bind_members,
     .doc = "As `json_each`, but with the values as text.",
     .example = "json_each_text('{\"a\": \"x\"}')", .result = "(a,x)"},
    {.name = "jsonb_each_text", .signature = "(j jsonb) -> array", .kernel = members,
     .variant = AS_TEXT, .flags = EXPANDS, .bind = bind_members, .doc = "The same for a jsonb.",
     .example = "jsonb_each_text('{\"a\": \"x\"}')", .result = "(a,x)"},
    {.name = "json_object_keys", .signature = "(j json) -> text[]", .kernel = keys,
     .flags = EXPANDS, .doc = "A row for each key of an object.",
     .example = "json_object_keys('{\"a\": 1}')", .result = "a"},
    {.name = "jsonb_object_keys", .signature = "(j jsonb) -> text[]", .kernel = keys,
     .flags = EXPANDS, .doc = "The same for a jsonb.",
     .example = "jsonb_object_keys('{\"a\": 1}')", .result = "a"},
    {0},
};
// clang-format on
