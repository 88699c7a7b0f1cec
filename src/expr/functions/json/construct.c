// Makes JSON from SQL values. A json shows how it was made, so the spaces are PostgreSQL's.
#include "base/cancel_watch.h"
#include "expr/functions/hooks.h"
#include "expr/functions/json/json_call.h"
#include "vector/json/value.h"

// The variant of a function that has both PostgreSQL's spelling and DuckDB's.
enum { SPACED, COMPACT };

static JsonWriter new_writer(const Call *call, Buffer *out, const char *comma, const char *colon) {
    return (JsonWriter){out, call_style(call), comma, colon, call->err};
}

static JsonWriter compact_writer(const Call *call, Buffer *out) {
    return new_writer(call, out, ",", ":");
}

static JsonWriter spaced_writer(const Call *call, Buffer *out) {
    return new_writer(call, out, ", ", " : ");
}

static bool write_arg(const Call *call, size_t arg, size_t row, Buffer *out) {
    JsonWriter writer = compact_writer(call, out);
    return json_write(&writer, call->args[arg].type, call_datum(call, arg, row));
}

static bool bind_values(BIND_PARAMETERS) {
    UNUSED(result);
    for (uint32_t i = 0; i < count; i++)
        if (args[i]->type.id == TYPE_UNKNOWN)
            TRY(args[i] = build_cast(builder, args[i], type_of(TYPE_TEXT), CAST_IMPLICIT));
    return true;
}

static bool convert_text(const Call *call, size_t row, Buffer *out) {
    bool breaks_lines = call->arg_count > 1 && CALL_ARG(bool, call, 1, row);
    JsonWriter writer = new_writer(call, out, breaks_lines ? ",\n " : ",", ":");
    return json_write(&writer, call->args[0].type, call_datum(call, 0, row));
}
JSON_KERNEL(convert)

// ---- From arguments

static bool array_of_args_text(const Call *call, size_t row, Buffer *out) {
    buffer_append_char(out, '[');
    for (uint32_t arg = 0; arg < call->arg_count; arg++) {
        if (arg > 0) buffer_append_text(out, call_variant(call) == COMPACT ? "," : ", ");
        TRY(write_arg(call, arg, row, out));
    }
    buffer_append_char(out, ']');
    return true;
}
JSON_KERNEL(array_of_args)

static bool object_of_args_text(const Call *call, size_t row, Buffer *out) {
    if (call->arg_count % 2 != 0)
        return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "argument list must have even number of elements");
    JsonWriter writer =
        call_variant(call) == COMPACT ? compact_writer(call, out) : spaced_writer(call, out);
    buffer_append_char(out, '{');
    for (uint32_t arg = 0; arg < call->arg_count; arg += 2) {
        const void *key = call_datum(call, arg, row);
        if (!key)
            return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                        "argument %u: key must not be null", arg + 1);
        if (arg > 0) buffer_append_text(out, writer.comma);
        TRY(json_write_key(&writer, call->args[arg].type, key));
        TRY(write_arg(call, arg + 1, row, out));
    }
    buffer_append_char(out, '}');
    return true;
}
JSON_KERNEL(object_of_args)

// ---- From lists

typedef struct TypedList {
    Type element;
    PackedList items;
} TypedList;

static TypedList list_arg(const Call *call, size_t arg, size_t row) {
    return (TypedList){type_element(call->args[arg].type), call_list(call, arg, row)};
}

static bool write_element(const Call *call, const TypedList *list, uint32_t index, Buffer *out) {
    TRY(cancel_check_at(index, call->err));
    JsonWriter writer = compact_writer(call, out);
    Datum datum;
    bool is_valid = packed_list_get(&list->items, index, &datum);
    return json_write(&writer, list->element, is_valid ? &datum : NULL);
}

static bool aggregate_array_text(const Call *call, size_t row, Buffer *out) {
    TypedList list = list_arg(call, 0, row);
    buffer_append_char(out, '[');
    for (uint32_t i = 0; i < list.items.count; i++) {
        bool breaks_line = type_is_nested(list.element) && !packed_list_is_null(&list.items, i);
        if (i > 0) buffer_append_text(out, breaks_line ? ", \n " : ", ");
        TRY(write_element(call, &list, i, out));
    }
    buffer_append_char(out, ']');
    return true;
}
JSON_KERNEL(aggregate_array)

typedef struct Members {
    const Call *call;
    Buffer *out;
    const char *null_key_sqlstate;
    bool has_any;
} Members;

static bool add_member(Members *members, const TypedList *keys, uint32_t key_index,
                       const TypedList *values, uint32_t value_index) {
    JsonWriter writer = spaced_writer(members->call, members->out);
    Datum key;
    if (!packed_list_get(&keys->items, key_index, &key))
        return FAIL(writer.err, members->null_key_sqlstate,
                    "null value not allowed for object key");
    if (members->has_any) buffer_append_text(writer.out, writer.comma);
    members->has_any = true;
    return json_write_key(&writer, keys->element, &key) &&
           write_element(members->call, values, value_index, writer.out);
}

static bool fail_shape(const Call *call, const char *message) {
    return FAIL(call->err, SQLSTATE_ARRAY_SUBSCRIPT_ERROR, "%s", message);
}

static bool add_parallel_lists(Members *members, size_t row) {
    TypedList keys = list_arg(members->call, 0, row), values = list_arg(members->call, 1, row);
    if (keys.items.count != values.items.count)
        return fail_shape(members->call, "mismatched array dimensions");
    for (uint32_t i = 0; i < keys.items.count; i++)
        TRY(add_member(members, &keys, i, &values, i));
    return true;
}

// Keys and values in turn, or a list of two for each member.
static bool add_pairs(Members *members, const TypedList *list) {
    if (list->element.id != TYPE_LIST) {
        if (list->items.count % 2 != 0)
            return fail_shape(members->call, "array must have even number of elements");
        for (uint32_t i = 0; i < list->items.count; i += 2)
            TRY(add_member(members, list, i, list, i + 1));
        return true;
    }
    Type element = type_element(list->element);
    for (uint32_t i = 0; i < list->items.count; i++) {
        String packed = packed_list_string(&list->items, i);
        TypedList pair = {element, packed_list(&packed, packed_width(element))};
        if (pair.items.count != 2) return fail_shape(members->call, "array must have two columns");
        TRY(add_member(members, &pair, 0, &pair, 1));
    }
    return true;
}

static bool aggregate_object_text(const Call *call, size_t row, Buffer *out) {
    Members members = {call, out, SQLSTATE_INVALID_PARAMETER_VALUE};
    buffer_append_text(out, "{ ");
    TRY(add_parallel_lists(&members, row));
    buffer_append_text(out, " }");
    return true;
}
JSON_KERNEL(aggregate_object)

// PostgreSQL's json_object takes arrays of text, and DuckDB's takes keys and values in turn.
static bool object_text(const Call *call, size_t row, Buffer *out) {
    if (call->arg_count > 2 || call->args[0].type.id != TYPE_LIST)
        return object_of_args_text(call, row, out);
    if (call_arg_is_null(call, 0, row) || call_arg_is_null(call, call->arg_count - 1, row))
        return call_set_null(call, row);
    Members members = {call, out, SQLSTATE_NULL_VALUE_NOT_ALLOWED};
    TypedList first = list_arg(call, 0, row);
    buffer_append_char(out, '{');
    TRY(call->arg_count == 1 ? add_pairs(&members, &first) : add_parallel_lists(&members, row));
    buffer_append_char(out, '}');
    return true;
}
JSON_KERNEL(object)

// Of a list, or of the list that a quoted literal spells.
static uint32_t dimensions(const Expr *arg) {
    if (arg->type.id != TYPE_UNKNOWN || arg->kind != EXPR_CONSTANT)
        return type_list_depth(arg->type);
    if (arg->value.is_null) return 1;
    TextCursor text = cursor_trim(string_cursor(&arg->value.as.string));
    uint32_t count = 0;
    for (; cursor_accept(&text, '{'); count++)
        cursor_skip_spaces(&text);
    return count;
}

static bool bind_object(BIND_PARAMETERS) {
    uint32_t depth = dimensions(args[0]);
    if (count > 2 || (count == 2 && depth == 0))
        return bind_values(builder, function, args, count, result);
    if (depth > (count == 1 ? 2 : 1))
        return FAIL_AT(builder->err, builder->position, SQLSTATE_ARRAY_SUBSCRIPT_ERROR,
                       "wrong number of array subscripts");
    Type type = type_of(TYPE_TEXT);
    for (uint32_t i = 0; i < MAX(depth, 1); i++)
        TRY(type_list(type, builder->arena, &type, builder->err));
    for (uint32_t i = 0; i < count; i++)
        TRY(args[i] = build_cast(builder, args[i], type, CAST_EXPLICIT));
    return true;
}

enum { TAKES_NULLS = FUNCTION_CAN_FAIL | FUNCTION_HANDLES_NULLS };

// clang-format off
const Function json_construct_functions[] = {
    {.name = "to_json", .signature = "(value any) -> json", .kernel = convert,
     .flags = FUNCTION_CAN_FAIL, .bind = bind_values,
     .doc = "Any value as JSON. A list is an array, and a struct or a map is an object.",
     .example = "to_json(timestamp '2024-03-01 10:00')", .result = "\"2024-03-01T10:00:00\""},
    {.name = "to_jsonb", .signature = "(value any) -> jsonb", .kernel = convert,
     .flags = FUNCTION_CAN_FAIL, .bind = bind_values, .doc = "The same as a jsonb.",
     .example = "to_jsonb(ARRAY[1, NULL])", .result = "[1, null]"},
    {.name = "row_to_json", .signature = "(r record, pretty boolean = false) -> json",
     .kernel = convert, .flags = FUNCTION_CAN_FAIL,
     .doc = "As `to_json`, with a line for each field if `pretty`.",
     .example = "row_to_json(ROW(1, 'x'))", .result = "{\"f1\":1,\"f2\":\"x\"}"},
    {.name = "array_to_json", .signature = "(list array, pretty boolean = false) -> json",
     .kernel = convert, .flags = FUNCTION_CAN_FAIL,
     .doc = "As `to_json`, with a line for each element if `pretty`.",
     .example = "array_to_json(ARRAY[1, 2])", .result = "[1,2]"},
    {.name = "json_build_array", .signature = "(value any...) -> json", .kernel = array_of_args,
     .flags = TAKES_NULLS, .bind = bind_values, .doc = "An array of the values.",
     .example = "json_build_array(1, 'x', NULL)", .result = "[1, \"x\", null]"},
    {.name = "json_build_array", .signature = "() -> json", .kernel = array_of_args},
    {.name = "jsonb_build_array", .signature = "(value any...) -> jsonb", .kernel = array_of_args,
     .flags = TAKES_NULLS, .bind = bind_values, .doc = "The same as a jsonb.",
     .example = "jsonb_build_array(true)", .result = "[true]"},
    {.name = "jsonb_build_array", .signature = "() -> jsonb", .kernel = array_of_args},
    {.name = "json_array", .signature = "(value any...) -> json", .kernel = array_of_args,
     .variant = COMPACT, .flags = TAKES_NULLS, .bind = bind_values,
     .doc = "As `json_build_array`, without spaces.",
     .example = "json_array(1, 'x')", .result = "[1,\"x\"]"},
    {.name = "json_array", .signature = "() -> json", .kernel = array_of_args},
    {.name = "json_build_object", .signature = "(key_or_value any...) -> json",
     .kernel = object_of_args, .flags = TAKES_NULLS, .bind = bind_values,
     .doc = "An object of keys and values, given in turn.",
     .example = "json_build_object('b', 1, 'a', 2)", .result = "{\"b\" : 1, \"a\" : 2}"},
    {.name = "json_build_object", .signature = "() -> json", .kernel = object_of_args},
    {.name = "jsonb_build_object", .signature = "(key_or_value any...) -> jsonb",
     .kernel = object_of_args, .flags = TAKES_NULLS, .bind = bind_values,
     .doc = "The same as a jsonb.",
     .example = "jsonb_build_object('b', 1, 'a', 2)", .result = "{\"a\": 2, \"b\": 1}"},
    {.name = "jsonb_build_object", .signature = "() -> jsonb", .kernel = object_of_args},
    {.name = "json_object", .signature = "(argument any...) -> json", .kernel = object,
     .variant = COMPACT, .flags = TAKES_NULLS | FUNCTION_MAY_BE_NULL, .bind = bind_object,
     .doc = "An object of strings, from one array of keys and values in turn or from an array of "
            "each. Other arguments are as for `json_build_object`.",
     .example = "json_object('{a,1}')", .result = "{\"a\" : \"1\"}"},
    {.name = "json_object", .signature = "() -> json", .kernel = object_of_args},
    {.name = "jsonb_object", .signature = "(argument any...) -> jsonb", .kernel = object,
     .flags = TAKES_NULLS | FUNCTION_MAY_BE_NULL, .bind = bind_object,
     .doc = "The same as a jsonb.",
     .example = "jsonb_object('{a}', '{1}')", .result = "{\"a\": \"1\"}"},
    {.name = "list_to_json", .signature = "(list array) -> json", .kernel = aggregate_array,
     .flags = FUNCTION_CAN_FAIL, .doc = "What `json_agg` makes of the elements.",
     .example = "list_to_json([1, 2])", .result = "[1, 2]"},
    {.name = "lists_to_json", .signature = "(keys array, values array) -> json",
     .kernel = aggregate_object, .flags = FUNCTION_CAN_FAIL,
     .doc = "What `json_object_agg` makes of the keys and values.",
     .example = "lists_to_json(['a'], [1])", .result = "{ \"a\" : 1 }"},
    {.name = "lists_to_jsonb", .signature = "(keys array, values array) -> jsonb",
     .kernel = aggregate_object, .flags = FUNCTION_CAN_FAIL, .doc = "The same as a jsonb.",
     .example = "lists_to_jsonb(['a'], [1])", .result = "{\"a\": 1}"},
    {.name = "json_quote", .alias_of = "to_json"},
    {0},
};
// clang-format on
