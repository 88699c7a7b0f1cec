// The functions that take an SQL/JSON path. A constant path is parsed once for each batch.
#include "expr/functions/json/json_call.h"
#include "expr/functions/json/path.h"

#define SQLSTATE_SINGLETON_JSON_ITEM_REQUIRED "22038"

typedef enum Answer { ALL_ITEMS, ITEMS_AS_ARRAY, FIRST_ITEM, HAS_ITEMS, SOLE_BOOLEAN } Answer;

// The operators have no argument to say so, and are always silent.
static bool is_silent(const Call *call, size_t row) {
    return call->arg_count == 2 || CALL_ARG(bool, call, 3, row);
}

static bool search_row(const Call *call, size_t row, PathSearch *search, bool *is_complete) {
    if (!search->path.start || !call_arg_is_constant(call, 1))
        TRY(json_path_parse(call_text(call, 1, row), call->scratch, &search->path, call->err));
    search->root = call_json(call, 0, row);
    search->variables = call->arg_count > 2 ? call_json(call, 2, row) : cursor_over("{}");
    if (json_kind(search->variables) != JSON_OBJECT)
        return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "\"vars\" argument is not an object");
    *is_complete = json_path_search(search);
    return *is_complete || (is_silent(call, row) && json_path_may_ignore(call->err));
}

static bool add_items(const Call *call, void *context, size_t row, ListBuilder *out) {
    PathSearch *search = context;
    bool is_complete;
    TRY(search_row(call, row, search, &is_complete));
    for (uint32_t i = 0; i < search->found.count; i++) {
        String item = cursor_string(search->found.items[i]);
        list_builder_add(out, &item);
    }
    return true;
}

static bool put_array(const Call *call, size_t row, const PathSearch *search) {
    Buffer text = buffer_new(call->scratch);
    buffer_append_char(&text, '[');
    for (uint32_t i = 0; i < search->found.count; i++) {
        if (i > 0) buffer_append_char(&text, ',');
        buffer_append_cursor(&text, search->found.items[i]);
    }
    buffer_append_char(&text, ']');
    return call_put_written(call, row, &text);
}

static bool put_sole_boolean(const Call *call, size_t row, const PathSearch *search) {
    TextCursor item = search->found.count == 1 ? search->found.items[0] : cursor_over("[]");
    JsonKind kind = json_kind(item);
    if (kind != JSON_BOOLEAN && kind != JSON_NULL && !is_silent(call, row))
        return FAIL(call->err, SQLSTATE_SINGLETON_JSON_ITEM_REQUIRED,
                    "single boolean result is expected");
    bool is_true = *item.at == 't';
    return call_put(call, row, kind == JSON_BOOLEAN ? &is_true : NULL);
}

static bool answer_row(const Call *call, size_t row, PathSearch *search) {
    bool is_complete;
    TRY(search_row(call, row, search, &is_complete));
    bool has_items = search->found.count > 0;
    switch (call_variant(call)) {
    case ITEMS_AS_ARRAY: return put_array(call, row, search);
    case FIRST_ITEM: return call_put_json(call, row, has_items ? search->found.items : NULL);
    case HAS_ITEMS: return call_put(call, row, is_complete ? &has_items : NULL);
    default: return put_sole_boolean(call, row, search);
    }
}

static bool query(const Call *call) {
    PathSearch search = {.arena = call->scratch, .err = call->err};
    if (call_variant(call) == ALL_ITEMS) return call_each_list(call, add_items, &search);
    for (size_t row = 0; row < call->rows; row++)
        TRY(call_is_null(call, row) ? call_put(call, row, NULL) : answer_row(call, row, &search));
    return true;
}

#define PARAMETERS "(j jsonb, path text, vars jsonb = {}, silent boolean = false)"
enum { QUERIES = FUNCTION_CAN_FAIL | FUNCTION_MAY_BE_NULL };

// clang-format off
const Function json_path_functions[] = {
    {.name = "jsonb_path_query", .signature = PARAMETERS " -> jsonb[]", .kernel = query,
     .variant = ALL_ITEMS, .flags = FUNCTION_CAN_FAIL | FUNCTION_RETURNS_SET,
     .doc = "A row for each item that an SQL/JSON path gives. `vars` holds its variables, and "
            "`silent` ignores the errors of strict mode.",
     .example = "jsonb_path_query('[1, 5]', '$[*] ? (@ > $n)', '{\"n\": 2}')", .result = "5"},
    {.name = "jsonb_path_query_array", .signature = PARAMETERS " -> jsonb", .kernel = query,
     .variant = ITEMS_AS_ARRAY, .flags = FUNCTION_CAN_FAIL, .doc = "The items, as an array.",
     .example = "jsonb_path_query_array('[{\"a\": 1}, {\"a\": 2}]', '$.a')", .result = "[1, 2]"},
    {.name = "jsonb_path_query_first", .signature = PARAMETERS " -> jsonb", .kernel = query,
     .variant = FIRST_ITEM, .flags = QUERIES, .doc = "The first of the items, or NULL.",
     .example = "jsonb_path_query_first('[4, 5, 6]', '$[1 to last]')", .result = "5"},
    {.name = "jsonb_path_exists", .signature = PARAMETERS " -> boolean", .kernel = query,
     .variant = HAS_ITEMS, .flags = QUERIES, .doc = "Whether the path gives any item.",
     .example = "jsonb_path_exists('{\"a\": 1}', '$.b')", .result = "f"},
    {.name = "jsonb_path_match", .signature = PARAMETERS " -> boolean", .kernel = query,
     .variant = SOLE_BOOLEAN, .flags = QUERIES, .doc = "The value of a path that is a predicate.",
     .example = "jsonb_path_match('[1, 2]', '$.size() == 2')", .result = "t"},
    {.name = "@?", .signature = "(j jsonb, path text) -> boolean", .kernel = query,
     .variant = HAS_ITEMS, .flags = QUERIES, .doc = "A silent `jsonb_path_exists`.",
     .example = "'{\"a\": 1}'::jsonb @? '$.a'", .result = "t"},
    {.name = "@@", .signature = "(j jsonb, path text) -> boolean", .kernel = query,
     .variant = SOLE_BOOLEAN, .flags = QUERIES, .doc = "A silent `jsonb_path_match`.",
     .example = "'{\"a\": 1}'::jsonb @@ '$.a > 1'", .result = "f"},
    {0},
};
// clang-format on
