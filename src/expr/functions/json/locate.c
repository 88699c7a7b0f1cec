// DuckDB's functions, which take JSON as text too and locate a part of it by `$.a.b[0]`, by
// `/a/b/0`, by a key or by an index.
#include "expr/functions/json/json_call.h"
#include "vector/json.h"

// A path is read to its end even after a step has found nothing, so that a bad one always fails.
typedef struct Search {
    const Call *call;
    TextCursor path, value;
    bool found;
} Search;

static void enter_member(Search *search, TextCursor key) {
    search->found = search->found && json_member(search->value, key, true, &search->value);
}

static void enter_element(Search *search, int64_t index) {
    search->found = search->found && json_element(search->value, index, &search->value);
}

static bool fail_path(const Search *search) {
    return FAIL(search->call->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                "invalid JSON path at \"%.*s\"", QUOTED(search->path));
}

static bool is_in_bare_key(char character) {
    return character != '.' && character != '[';
}

static bool is_in_quoted_key(char character) {
    return character != '"';
}

static bool follow_key(Search *search) {
    TextCursor *path = &search->path;
    bool is_quoted = cursor_accept(path, '"');
    TextCursor key =
        is_quoted ? cursor_take(path, is_in_quoted_key) : cursor_take(path, is_in_bare_key);
    if (is_quoted ? !cursor_accept(path, '"') : cursor_done(&key)) return fail_path(search);
    enter_member(search, key);
    return true;
}

// [n], or [-n] or [#-n] from the end.
static bool follow_index(Search *search) {
    TextCursor *path = &search->path;
    if (cursor_peek(path, 1) == '-') cursor_accept(path, '#');
    int64_t sign = cursor_accept(path, '-') ? -1 : 1;
    Int128 index;
    if (cursor_take_number(path, &index) == 0 || !cursor_accept(path, ']'))
        return fail_path(search);
    enter_element(search, sign * (int64_t)MIN(index, INT32_MAX));
    return true;
}

static bool follow_steps(Search *search) {
    TextCursor *path = &search->path;
    while (!cursor_done(path)) {
        if (cursor_peek(path, 1) == '*')
            return FAIL(search->call->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                        "a wildcard in the path of %s is not supported yet",
                        search->call->expr->function->name);
        if (cursor_accept(path, '.'))
            TRY(follow_key(search));
        else
            TRY(cursor_accept(path, '[') ? follow_index(search) : fail_path(search));
    }
    return true;
}

// In a step of a JSON pointer, ~0 stands for a tilde and ~1 for a slash.
static bool follow_pointer(Search *search) {
    TextCursor *path = &search->path;
    char *text = arena_bytes(search->call->scratch, cursor_left(path), search->call->err);
    TRY(text);
    while (cursor_accept(path, '/')) {
        char *end = text;
        while (!cursor_done(path) && *path->at != '/') {
            char character = *path->at++;
            if (character == '~' && !cursor_accept(path, '0') && cursor_accept(path, '1'))
                character = '/';
            *end++ = character;
        }
        int64_t index;
        TextCursor step = {text, end};
        if (json_kind(search->value) == JSON_ARRAY && json_path_index(step, &index) && index >= 0)
            enter_element(search, index);
        else
            enter_member(search, step);
    }
    return true;
}

static bool follow_path(Search *search, size_t row) {
    const Call *call = search->call;
    if (call->args[1].type.id == TYPE_INT64) {
        enter_element(search, CALL_ARG(int64_t, call, 1, row));
        return true;
    }
    search->path = call_text(call, 1, row);
    if (cursor_peek(&search->path, 0) == '/') return follow_pointer(search);
    if (cursor_accept(&search->path, '$') || cursor_done(&search->path))
        return follow_steps(search);
    enter_member(search, search->path);
    return true;
}

static bool locate(const Call *call, size_t row, Search *out) {
    *out = (Search){.call = call, .value = call_json(call, 0, row), .found = true};
    return call->arg_count == 1 || follow_path(out, row);
}

// ---- What is made of the part

static bool extract_text(const Call *call, size_t row, Buffer *out) {
    Search search;
    TRY(locate(call, row, &search));
    JsonKind kind = json_kind(search.value);
    bool as_text = call->result->type.id == TYPE_TEXT;
    if (!search.found || (as_text && kind == JSON_NULL)) return call_set_null(call, row);
    if (!as_text || kind != JSON_STRING) return json_compact(search.value, false, out, call->err);
    TRY(json_unquote(search.value, call->scratch, &search.value, call->err));
    buffer_append_cursor(out, search.value);
    return true;
}
JSON_KERNEL(extract)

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

// clang-format off
const Function json_locate_functions[] = {
    {.name = "json_extract", .signature = "(j any, path text) -> json", .kernel = extract, LOCATES,
     .doc = "The part of JSON or text at a path such as `$.a[0]` or `/a/0`, a key or an index.",
     .example = "json_extract('{\"a\": [[1, 2]]}', '$.a[0]')", .result = "[1,2]"},
    {.name = "json_extract", .signature = "(j any, index bigint) -> json", .kernel = extract,
     LOCATES},
    {.name = "json_extract_string", .signature = "(j any, path text) -> text", .kernel = extract,
     LOCATES, .doc = "As `json_extract`, but as text.",
     .example = "json_extract_string('{\"a\": \"x\"}', '$.a')", .result = "x"},
    {.name = "json_extract_string", .signature = "(j any, index bigint) -> text", .kernel = extract,
     LOCATES},
    {.name = "->", .signature = "(j text, path text) -> json", .kernel = extract, LOCATES,
     .doc = "On text, this is `json_extract`.", .example = "'[[4]]' -> '$[0][0]'", .result = "4"},
    {.name = "->", .signature = "(j text, index bigint) -> json", .kernel = extract, LOCATES},
    {.name = "->>", .signature = "(j text, path text) -> text", .kernel = extract, LOCATES,
     .doc = "On text, this is `json_extract_string`.",
     .example = "'{\"a\": \"x\"}' ->> '$.a'", .result = "x"},
    {.name = "->>", .signature = "(j text, index bigint) -> text", .kernel = extract, LOCATES},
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
