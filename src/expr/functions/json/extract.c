// Takes one part of a JSON value, and tells what a value is. A part borrows from the whole.
#include "expr/functions/json/simple_path.h"

// Where PostgreSQL finds no member, a key such as `$.a.b` is tried as a path, as DuckDB reads it.
static bool find_as_path(const Call *call, size_t row, TextCursor *part) {
    TextCursor key = call_text(call, 1, row);
    if (cursor_peek(&key, 0) != '$' || cursor_left(&key) == 1) return false;
    Error ignored;
    Search search = {call, key, call_json(call, 0, row), .found = true, .err = &ignored};
    TRY(simple_path_follow(&search) && search.found);
    *part = search.value;
    return true;
}

static bool member_row(const Call *call, size_t row) {
    TextCursor part;
    bool found = json_member(call_json(call, 0, row), call_text(call, 1, row), call_has_jsonb(call),
                             &part) ||
                 find_as_path(call, row, &part);
    return call_put_json(call, row, found ? &part : NULL);
}

static bool member(const Call *call) {
    if (call->result->type.id == TYPE_LIST) return simple_path_list(call);
    return call_each_row(call, member_row);
}

static bool element_row(const Call *call, size_t row) {
    TextCursor value = call_json(call, 0, row);
    int32_t index = CALL_ARG(int32_t, call, 1, row);
    // To PostgreSQL, a jsonb scalar is an array of one.
    bool found = call_has_jsonb(call) && json_is_scalar(value) ? index == 0 || index == -1
                                                               : json_element(value, index, &value);
    return call_put_json(call, row, found ? &value : NULL);
}
ROW_KERNEL(element)

static bool descend(const Call *call, TextCursor step, TextCursor *value) {
    int64_t index;
    if (json_kind(*value) == JSON_OBJECT)
        return json_member(*value, step, call_has_jsonb(call), value);
    return json_path_index(step, &index) && json_element(*value, index, value);
}

static bool at_path_row(const Call *call, size_t row) {
    TextCursor value = call_json(call, 0, row);
    PackedList path = call_list(call, 1, row);
    bool found = true;
    for (uint32_t i = 0; found && i < path.count; i++)
        found = !packed_list_is_null(&path, i) && descend(call, list_text(&path, i), &value);
    return call_put_json(call, row, found ? &value : NULL);
}
ROW_KERNEL(at_path)

static bool at_steps_row(const Call *call, size_t row) {
    TextCursor value = call_json(call, 0, row);
    bool found = true;
    for (uint32_t arg = 1; found && arg < call->arg_count; arg++)
        found = descend(call, call_text(call, arg, row), &value);
    if (!found && call->arg_count == 2) found = find_as_path(call, row, &value);
    return call_put_json(call, row, found ? &value : NULL);
}
ROW_KERNEL(at_steps)

static bool kind_row(const Call *call, size_t row) {
    const char *name = json_kind_name(json_kind(call_json(call, 0, row)));
    CALL_RESULT(String, call, row) = cursor_string(cursor_over(name));
    return true;
}
ROW_KERNEL(kind)

static bool array_length_row(const Call *call, size_t row) {
    TextCursor value = call_json(call, 0, row);
    if (json_kind(value) != JSON_ARRAY)
        return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE, "cannot get array length of a %s",
                    json_is_scalar(value) ? "scalar" : "non-array");
    CALL_RESULT(int32_t, call, row) = (int32_t)json_count(value);
    return true;
}
ROW_KERNEL(array_length)

// Only a json can hold an escape that text cannot.
enum { FINDS = FUNCTION_MAY_BE_NULL, FINDS_AND_UNQUOTES = FINDS | FUNCTION_CAN_FAIL };

// clang-format off
const Function json_extract_functions[] = {
    {.name = "->", .signature = "(j json, key text) -> json", .kernel = member,
     .bind = simple_path_bind, .flags = FINDS,
     .doc = "The object's member, or NULL. A missing key such as `$.a[0]` is tried as a path.",
     .example = "'{\"a\": \"x\"}'::json -> 'a'", .result = "\"x\""},
    {.name = "->", .signature = "(j jsonb, key text) -> jsonb", .kernel = member,
     .bind = simple_path_bind, .flags = FINDS},
    {.name = "->", .signature = "(j json, index integer) -> json", .kernel = element, .flags = FINDS,
     .doc = "The array's element, from 0, or NULL. A negative index counts from the end.",
     .example = "'[4, 5, 6]'::json -> -1", .result = "6"},
    {.name = "->", .signature = "(j jsonb, index integer) -> jsonb", .kernel = element,
     .flags = FINDS},
    {.name = "->>", .signature = "(j json, key text) -> text", .kernel = member,
     .bind = simple_path_bind, .flags = FINDS_AND_UNQUOTES,
     .doc = "As `->`, but as text: a string loses its quotes, and a null is NULL.",
     .example = "'{\"a\": \"x\"}'::json ->> 'a'", .result = "x"},
    {.name = "->>", .signature = "(j jsonb, key text) -> text", .kernel = member,
     .bind = simple_path_bind, .flags = FINDS},
    {.name = "->>", .signature = "(j json, index integer) -> text", .kernel = element,
     .flags = FINDS_AND_UNQUOTES},
    {.name = "->>", .signature = "(j jsonb, index integer) -> text", .kernel = element,
     .flags = FINDS},
    {.name = "#>", .signature = "(j json, path text[]) -> json", .kernel = at_path, .flags = FINDS,
     .doc = "The part at the end of a path of keys and indexes, or NULL.",
     .example = "'{\"a\": [1, \"x\"]}'::json #> '{a,1}'", .result = "\"x\""},
    {.name = "#>", .signature = "(j jsonb, path text[]) -> jsonb", .kernel = at_path,
     .flags = FINDS},
    {.name = "#>>", .signature = "(j json, path text[]) -> text", .kernel = at_path,
     .flags = FINDS_AND_UNQUOTES, .doc = "As `#>`, but as text.",
     .example = "'{\"a\": [1, \"x\"]}'::json #>> '{a,1}'", .result = "x"},
    {.name = "#>>", .signature = "(j jsonb, path text[]) -> text", .kernel = at_path,
     .flags = FINDS},
    {.name = "json_extract_path", .signature = "(j json, step text...) -> json", .kernel = at_steps,
     .flags = FINDS, .doc = "As `#>`, with an argument for each step.",
     .example = "json_extract_path('{\"a\": [1, 2]}', 'a', '1')", .result = "2"},
    {.name = "jsonb_extract_path", .signature = "(j jsonb, step text...) -> jsonb",
     .kernel = at_steps, .flags = FINDS, .doc = "The same for a jsonb.",
     .example = "jsonb_extract_path('{\"a\": [1,2]}', 'a')", .result = "[1, 2]"},
    {.name = "json_extract_path_text", .signature = "(j json, step text...) -> text",
     .kernel = at_steps, .flags = FINDS_AND_UNQUOTES,
     .doc = "As `#>>`, with an argument for each step.",
     .example = "json_extract_path_text('{\"a\": \"x\"}', 'a')", .result = "x"},
    {.name = "jsonb_extract_path_text", .signature = "(j jsonb, step text...) -> text",
     .kernel = at_steps, .flags = FINDS, .doc = "The same for a jsonb.",
     .example = "jsonb_extract_path_text('{\"a\": \"x\"}', 'a')", .result = "x"},
    {.name = "json_typeof", .signature = "(j json) -> text", .kernel = kind,
     .doc = "One of object, array, string, number, boolean and null.",
     .example = "json_typeof('-1.5')", .result = "number"},
    {.name = "jsonb_typeof", .signature = "(j jsonb) -> text", .kernel = kind,
     .doc = "The same for a jsonb.", .example = "jsonb_typeof('[]')", .result = "array"},
    {.name = "json_array_length", .signature = "(j any) -> integer", .kernel = array_length,
     .flags = FUNCTION_CAN_FAIL, .bind = json_bind_document,
     .doc = "The number of elements of an array, given as JSON or text.",
     .example = "json_array_length('[1, [2, 3]]')", .result = "2"},
    {.name = "jsonb_array_length", .signature = "(j jsonb) -> integer", .kernel = array_length,
     .flags = FUNCTION_CAN_FAIL, .doc = "The same for a jsonb.",
     .example = "jsonb_array_length('[]')", .result = "0"},
    {0},
};
// clang-format on
