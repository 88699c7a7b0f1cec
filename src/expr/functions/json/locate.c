// DuckDB's functions, which take JSON as text too and locate a part of it by `$.a.b[0]`, by
// `/a/b/0`, by a key or by an index.
#include "expr/functions/json/simple_path.h"
#include "vector/json/json.h"

static bool locate(const Call *call, size_t row, Search *out) {
    *out =
        (Search){.call = call, .value = call_json(call, 0, row), .found = true, .err = call->err};
    if (call->arg_count == 1) return true;
    if (call->args[1].type.id == TYPE_INT64) {
        out->found = json_element(out->value, CALL_ARG(int64_t, call, 1, row), &out->value);
        return true;
    }
    out->path = call_text(call, 1, row);
    return simple_path_follow(out);
}

// ---- What is made of the part

// Borrows from the document, unless the part has spaces or escapes that could be left out.
static bool extract_row(const Call *call, size_t row, Buffer *compact) {
    Search search;
    TRY(locate(call, row, &search));
    JsonKind kind = json_kind(search.value);
    bool is_plain = kind == JSON_STRING ? call->result->type.id == TYPE_TEXT : kind < JSON_ARRAY;
    if (!search.found || is_plain)
        return call_put_json(call, row, search.found ? &search.value : NULL);
    compact->length = 0;
    return json_compact(search.value, false, compact, call->err) &&
           call_put_written(call, row, compact);
}

static bool extract(const Call *call) {
    if (call->result->type.id == TYPE_LIST) return simple_path_list(call);
    Buffer compact = buffer_new(call->scratch);
    for (size_t row = 0; row < call->rows; row++)
        TRY(call_is_null(call, row) ? call_put(call, row, NULL) : extract_row(call, row, &compact));
    return true;
}

static bool exists_row(const Call *call, size_t row) {
    Search search;
    TRY(locate(call, row, &search));
    CALL_RESULT(bool, call, row) = search.found;
    return true;
}
ROW_KERNEL(exists)

static bool length_row(const Call *call, size_t row) {
    Search search;
    TRY(locate(call, row, &search));
    int32_t count = json_kind(search.value) == JSON_ARRAY ? (int32_t)json_count(search.value) : 0;
    return call_put(call, row, search.found ? &count : NULL);
}
ROW_KERNEL(length)

static const char *number_type(TextCursor number) {
    bool negative = cursor_accept(&number, '-');
    Int128 magnitude;
    cursor_take_number(&number, &magnitude);
    if (!cursor_done(&number) || (negative ? -magnitude < INT64_MIN : magnitude > UINT64_MAX))
        return "DOUBLE";
    return negative ? "BIGINT" : "UBIGINT";
}

static bool part_type_text(const Call *call, size_t row, Buffer *out) {
    static const char *const names[] = {
        [JSON_NULL] = "NULL",   [JSON_STRING] = "VARCHAR", [JSON_BOOLEAN] = "BOOLEAN",
        [JSON_ARRAY] = "ARRAY", [JSON_OBJECT] = "OBJECT",
    };
    Search search;
    TRY(locate(call, row, &search));
    if (!search.found) return call_set_null(call, row);
    JsonKind kind = json_kind(search.value);
    buffer_append_text(out, kind == JSON_NUMBER ? number_type(search.value) : names[kind]);
    return true;
}
JSON_KERNEL(part_type)

static bool keys_list(const Call *call, size_t row, ListBuilder *out) {
    Search search;
    TRY(locate(call, row, &search));
    if (!search.found) return call_set_null(call, row);
    for (JsonItems items = json_items(search.value); items.has_keys && json_next(&items);) {
        TRY(json_unquote(items.key, call->scratch, &items.key, call->err));
        String key = cursor_string(items.key);
        list_builder_add(out, &key);
    }
    return true;
}
LIST_KERNEL(keys)

static bool valid_row(const Call *call, size_t row) {
    const String *text = call_string(call, 0, row);
    Error ignored;
    CALL_RESULT(bool, call, row) = json_validate(string_text(text), text->length, &ignored);
    return true;
}
ROW_KERNEL(valid)

#define LOCATES .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL, .bind = json_bind_document
#define EXTRACTS                                                                                   \
    .kernel = extract, .flags = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL, .bind = simple_path_bind

// clang-format off
const Function json_locate_functions[] = {
    {.name = "json_extract", .signature = "(j any, path text) -> json", EXTRACTS,
     .doc = "The part of JSON or text at a path such as `$.a[0]` or `/a/0`, a key or an index. "
            "With `[*]` or `.*` in a constant path, or with a list of paths, it is a list.",
     .example = "json_extract('{\"a\": [[1, 2]]}', '$.a[0]')", .result = "[1,2]"},
    {.name = "json_extract", .signature = "(j any, index bigint) -> json", EXTRACTS},
    {.name = "json_extract", .signature = "(j any, paths text[]) -> json", EXTRACTS},
    {.name = "json_extract_string", .signature = "(j any, path text) -> text", EXTRACTS, .doc = "As `json_extract`, but as text.",
     .example = "json_extract_string('{\"a\": \"x\"}', '$.a')", .result = "x"},
    {.name = "json_extract_string", .signature = "(j any, index bigint) -> text", EXTRACTS},
    {.name = "json_extract_string", .signature = "(j any, paths text[]) -> text", EXTRACTS},
    {.name = "->", .signature = "(j text, path text) -> json", EXTRACTS,
     .doc = "On text, this is `json_extract`.", .example = "'[[4]]' -> '$[0][0]'", .result = "4"},
    {.name = "->", .signature = "(j text, index bigint) -> json", EXTRACTS},
    {.name = "->>", .signature = "(j text, path text) -> text", EXTRACTS,
     .doc = "On text, this is `json_extract_string`.",
     .example = "'{\"a\": \"x\"}' ->> '$.a'", .result = "x"},
    {.name = "->>", .signature = "(j text, index bigint) -> text", EXTRACTS},
    {.name = "json", .signature = "(j any) -> json", .kernel = extract, LOCATES,
     .doc = "JSON or text as JSON without spaces.", .example = "json('[1, 2]')", .result = "[1,2]"},
    {.name = "json_exists", .signature = "(j any, path text) -> boolean", .kernel = exists, LOCATES,
     .doc = "Whether `json_extract` finds a part.",
     .example = "json_exists('{\"a\": null}', '$.a')", .result = "t"},
    {.name = "json_array_length", .signature = "(j any, path text) -> integer", .kernel = length,
     LOCATES, .doc = "The number of elements of the part at `path`, or 0 if it is no array.",
     .example = "json_array_length('{\"a\": [1, 2]}', '$.a')", .result = "2"},
    {.name = "json_type", .signature = "(j any) -> text", .kernel = part_type, LOCATES,
     .doc = "One of OBJECT, ARRAY, VARCHAR, UBIGINT, BIGINT, DOUBLE, BOOLEAN and NULL.",
     .example = "json_type('-1')", .result = "BIGINT"},
    {.name = "json_type", .signature = "(j any, path text) -> text", .kernel = part_type, LOCATES},
    {.name = "json_keys", .signature = "(j any) -> text[]", .kernel = keys, LOCATES,
     .doc = "The keys of an object, as a list.",
     .example = "json_keys('{\"b\": 1, \"a\": 2}')", .result = "{b,a}"},
    {.name = "json_keys", .signature = "(j any, path text) -> text[]", .kernel = keys, LOCATES},
    {.name = "json_valid", .signature = "(s text) -> boolean", .kernel = valid,
     .doc = "Whether the text is JSON.", .example = "json_valid('[1,]')", .result = "f"},
    {.name = "json_valid", .signature = "(j json) -> boolean", .kernel = valid},
    {0},
};
// clang-format on
