// Changed copies of JSON values. Keys are written in any order, since a jsonb is normalised after.
#include "expr/functions/json/json_call.h"

static bool fail_invalid(const Call *call, const char *message) {
    return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE, "%s", message);
}

// Puts a comma before any item but the first of its container.
static void start_item(Buffer *out) {
    bool is_first = out->length == 0 || strchr("[{", out->data[out->length - 1]);
    if (!is_first) buffer_append_char(out, ',');
}

static void add_value(TextCursor value, Buffer *out) {
    start_item(out);
    buffer_append_cursor(out, value);
}

// Everything of the item but its value.
static void start_copy(const JsonItems *item, Buffer *out) {
    start_item(out);
    if (item->has_keys) buffer_append_cursor(out, (TextCursor){item->key.at, item->value.at});
}

static void copy_item(const JsonItems *item, Buffer *out) {
    start_copy(item, out);
    buffer_append_cursor(out, item->value);
}

static bool concatenate_text(const Call *call, size_t row, Buffer *out) {
    TextCursor values[] = {call_json(call, 0, row), call_json(call, 1, row)};
    bool merges = json_kind(values[0]) == JSON_OBJECT && json_kind(values[1]) == JSON_OBJECT;
    buffer_append_char(out, merges ? '{' : '[');
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        bool is_spliced = merges || json_kind(values[i]) == JSON_ARRAY;
        TextCursor items = is_spliced ? json_contents(values[i]) : values[i];
        if (!cursor_done(&items)) add_value(items, out);
    }
    buffer_append_char(out, merges ? '}' : ']');
    return true;
}
JSON_KERNEL(concatenate)

// ---- Deleting items

static bool is_named(const Call *call, size_t row, TextCursor item) {
    if (call->args[1].type.id != TYPE_LIST) return json_is_text(item, call_text(call, 1, row));
    PackedList keys = call_list(call, 1, row);
    for (uint32_t i = 0; i < keys.count; i++)
        if (!packed_list_is_null(&keys, i) && json_is_text(item, list_text(&keys, i))) return true;
    return false;
}

static bool delete_items_text(const Call *call, size_t row, Buffer *out) {
    TextCursor value = call_json(call, 0, row);
    if (json_is_scalar(value)) return fail_invalid(call, "cannot delete from scalar");
    bool by_index = call->args[1].type.id == TYPE_INT32;
    if (by_index && json_kind(value) == JSON_OBJECT)
        return fail_invalid(call, "cannot delete from object using integer index");
    int64_t index = by_index ? CALL_ARG(int32_t, call, 1, row) : 0;
    if (index < 0) index += json_count(value);

    buffer_append_char(out, value.at[0]);
    for (JsonItems items = json_items(value); json_next(&items); index--) {
        TextCursor name = items.has_keys ? items.key : items.value;
        if (by_index ? index != 0 : !is_named(call, row, name)) copy_item(&items, out);
    }
    buffer_append_char(out, value.end[-1]);
    return true;
}
JSON_KERNEL(delete_items)

// ---- Changes at the end of a path

typedef enum Action { DELETE, REPLACE, REPLACE_OR_ADD, INSERT_BEFORE, INSERT_AFTER } Action;

typedef struct Edit {
    const Call *call;
    Action action;
    PackedList path;
    TextCursor new_value;
    Buffer *out;
} Edit;

static bool edit_value(const Edit *edit, TextCursor value, uint32_t level);

static bool edit_item(const Edit *edit, const JsonItems *item, uint32_t level) {
    Buffer *out = edit->out;
    if (level + 1 < edit->path.count) {
        start_copy(item, out);
        return edit_value(edit, item->value, level + 1);
    }
    if (edit->action >= INSERT_BEFORE && item->has_keys)
        return fail_invalid(edit->call, "cannot replace existing key");
    if (edit->action == DELETE) return true;
    if (edit->action == INSERT_AFTER) copy_item(item, out);
    start_copy(item, out);
    buffer_append_cursor(out, edit->new_value);
    if (edit->action == INSERT_BEFORE) copy_item(item, out);
    return true;
}

static bool may_add(const Edit *edit, uint32_t level) {
    return edit->action >= REPLACE_OR_ADD && level + 1 == edit->path.count;
}

static bool edit_members(const Edit *edit, TextCursor object, uint32_t level) {
    TextCursor key = list_text(&edit->path, level);
    bool found = false;
    for (JsonItems items = json_items(object); json_next(&items);) {
        bool matches = json_is_text(items.key, key);
        if (matches)
            TRY(edit_item(edit, &items, level));
        else
            copy_item(&items, edit->out);
        found = found || matches;
    }
    if (found || !may_add(edit, level)) return true;
    start_item(edit->out);
    json_quote(key, edit->out);
    buffer_append_char(edit->out, ':');
    buffer_append_cursor(edit->out, edit->new_value);
    return true;
}

// An index beyond either end adds there.
static bool edit_elements(const Edit *edit, TextCursor array, uint32_t level) {
    TextCursor step = list_text(&edit->path, level);
    int64_t index, position = 0;
    if (!json_path_index(step, &index))
        return FAIL(edit->call->err, SQLSTATE_INVALID_TEXT_REPRESENTATION,
                    "path element at position %u is not an integer: \"%.*s\"", level + 1,
                    QUOTED(step));
    if (index < 0) index += json_count(array);
    if (index < 0 && may_add(edit, level)) add_value(edit->new_value, edit->out);
    for (JsonItems items = json_items(array); json_next(&items); position++) {
        if (position == index)
            TRY(edit_item(edit, &items, level));
        else
            copy_item(&items, edit->out);
    }
    if (index >= position && may_add(edit, level)) add_value(edit->new_value, edit->out);
    return true;
}

static bool edit_value(const Edit *edit, TextCursor value, uint32_t level) {
    if (packed_list_is_null(&edit->path, level))
        return FAIL(edit->call->err, SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                    "path element at position %u is null", level + 1);
    if (json_is_scalar(value)) {
        buffer_append_cursor(edit->out, value);
        return true;
    }
    buffer_append_char(edit->out, value.at[0]);
    TRY(json_kind(value) == JSON_OBJECT ? edit_members(edit, value, level)
                                        : edit_elements(edit, value, level));
    buffer_append_char(edit->out, value.end[-1]);
    return true;
}

static bool edit_document(const Call *call, size_t row, Action action, TextCursor new_value,
                          Buffer *out) {
    TextCursor value = call_json(call, 0, row), items = json_contents(value);
    Edit edit = {call, action, call_list(call, 1, row), new_value, out};
    if (json_is_scalar(value))
        return fail_invalid(call, action == DELETE ? "cannot delete path in scalar"
                                                   : "cannot set path in scalar");
    if (edit.path.count > 0 && (action >= REPLACE_OR_ADD || !cursor_done(&items)))
        return edit_value(&edit, value, 0);
    buffer_append_cursor(out, value);
    return true;
}

// The variant is the action. A fourth argument that is true chooses the one after it.
static Action chosen_action(const Call *call, size_t row) {
    return call_variant(call) + CALL_ARG(bool, call, 3, row);
}

static bool edit_path_text(const Call *call, size_t row, Buffer *out) {
    if (call_variant(call) == DELETE) return edit_document(call, row, DELETE, (TextCursor){0}, out);
    return edit_document(call, row, chosen_action(call, row), call_json(call, 2, row), out);
}
JSON_KERNEL(edit_path)

static bool set_lax_text(const Call *call, size_t row, Buffer *out) {
    if (call_arg_is_null(call, 0, row) || call_arg_is_null(call, 1, row) ||
        call_arg_is_null(call, 3, row))
        return call_set_null(call, row);
    TextCursor treatment =
        call_arg_is_null(call, 4, row) ? cursor_over("") : call_text(call, 4, row);
    if (!call_arg_is_null(call, 2, row) && !call_arg_is_null(call, 4, row))
        return edit_path_text(call, row, out);
    if (cursor_equal(treatment, cursor_over("use_json_null")))
        return edit_document(call, row, chosen_action(call, row), cursor_over("null"), out);
    if (cursor_equal(treatment, cursor_over("delete_key")))
        return edit_document(call, row, DELETE, (TextCursor){0}, out);
    if (cursor_equal(treatment, cursor_over("raise_exception")))
        return FAIL(call->err, SQLSTATE_NULL_VALUE_NOT_ALLOWED, "JSON value must not be null");
    buffer_append_cursor(out, call_json(call, 0, row));
    return cursor_equal(treatment, cursor_over("return_target")) ||
           fail_invalid(call, "null_value_treatment must be \"delete_key\", \"return_target\", "
                              "\"use_json_null\", or \"raise_exception\"");
}
JSON_KERNEL(set_lax)

// ---- Other forms of the whole

static bool strip_nulls_text(const Call *call, size_t row, Buffer *out) {
    return json_compact(call_json(call, 0, row), true, out, call->err);
}
JSON_KERNEL(strip_nulls)

static void start_line(int depth, Buffer *out) {
    buffer_format(out, "\n%*s", 4 * depth, "");
}

static void write_indented(TextCursor value, int depth, Buffer *out) {
    if (json_is_scalar(value)) {
        buffer_append_cursor(out, value);
        return;
    }
    buffer_append_char(out, value.at[0]);
    for (JsonItems items = json_items(value); json_next(&items);) {
        start_item(out);
        start_line(depth + 1, out);
        if (items.has_keys) buffer_append_cursor(out, (TextCursor){items.key.at, items.value.at});
        write_indented(items.value, depth + 1, out);
    }
    start_line(depth, out);
    buffer_append_char(out, value.end[-1]);
}

static bool pretty_text(const Call *call, size_t row, Buffer *out) {
    write_indented(call_json(call, 0, row), 0, out);
    return true;
}
JSON_KERNEL(pretty)

// clang-format off
const Function json_modify_functions[] = {
    {.name = "||", .signature = "(a jsonb, b jsonb) -> jsonb", .kernel = concatenate,
     .flags = FUNCTION_CAN_FAIL,
     .doc = "Merges two objects, where the members of `b` win, or else joins as arrays.",
     .example = "'{\"a\": 1, \"b\": 2}'::jsonb || '{\"a\": 3}'", .result = "{\"a\": 3, \"b\": 2}"},
    {.name = "-", .signature = "(j jsonb, key text) -> jsonb", .kernel = delete_items,
     .flags = FUNCTION_CAN_FAIL,
     .doc = "Without the member, the strings of an array that equal `key`, or the element.",
     .example = "'{\"a\": 1, \"b\": 2}'::jsonb - 'a'", .result = "{\"b\": 2}"},
    {.name = "-", .signature = "(j jsonb, keys text[]) -> jsonb", .kernel = delete_items,
     .flags = FUNCTION_CAN_FAIL},
    {.name = "-", .signature = "(j jsonb, index integer) -> jsonb", .kernel = delete_items,
     .flags = FUNCTION_CAN_FAIL},
    {.name = "#-", .signature = "(j jsonb, path text[]) -> jsonb", .kernel = edit_path,
     .variant = DELETE, .flags = FUNCTION_CAN_FAIL, .doc = "Without the part at `path`.",
     .example = "'{\"a\": [1, 2]}'::jsonb #- '{a,0}'", .result = "{\"a\": [2]}"},
    {.name = "jsonb_set",
     .signature = "(j jsonb, path text[], replacement jsonb, create_if_missing boolean = true) "
                  "-> jsonb",
     .kernel = edit_path, .variant = REPLACE, .flags = FUNCTION_CAN_FAIL,
     .doc = "Replaces the part at `path`, or adds it if only the last step is missing.",
     .example = "jsonb_set('{\"a\": [1, 2]}', '{a,1}', '9')", .result = "{\"a\": [1, 9]}"},
    {.name = "jsonb_set_lax",
     .signature = "(j jsonb, path text[], replacement jsonb, create_if_missing boolean = true, "
                  "null_value_treatment text = use_json_null) -> jsonb",
     .kernel = set_lax, .variant = REPLACE,
     .flags = FUNCTION_CAN_FAIL | FUNCTION_HANDLES_NULLS | FUNCTION_MAY_BE_NULL,
     .doc = "As `jsonb_set`. For a NULL replacement it does as it is told: `use_json_null`, "
            "`delete_key`, `return_target` or `raise_exception`.",
     .example = "jsonb_set_lax('{\"a\": 1}', '{a}', NULL)", .result = "{\"a\": null}"},
    {.name = "jsonb_insert",
     .signature = "(j jsonb, path text[], replacement jsonb, insert_after boolean = false) -> jsonb",
     .kernel = edit_path, .variant = INSERT_BEFORE, .flags = FUNCTION_CAN_FAIL,
     .doc = "Adds a new member at `path`, or an element beside the one there.",
     .example = "jsonb_insert('[1, 2]', '{1}', '9')", .result = "[1, 9, 2]"},
    {.name = "json_strip_nulls", .signature = "(j json) -> json", .kernel = strip_nulls,
     .flags = FUNCTION_CAN_FAIL, .doc = "Without the members that are null, at every level.",
     .example = "json_strip_nulls('{\"a\": null, \"b\": [null]}')", .result = "{\"b\":[null]}"},
    {.name = "jsonb_strip_nulls", .signature = "(j jsonb) -> jsonb", .kernel = strip_nulls,
     .doc = "The same for a jsonb.",
     .example = "jsonb_strip_nulls('[{\"a\": null}]')", .result = "[{}]"},
    {.name = "jsonb_pretty", .signature = "(j jsonb) -> text", .kernel = pretty,
     .flags = FUNCTION_CAN_FAIL, .doc = "The text with an indented line for each item.",
     .example = "replace(jsonb_pretty('[1, 2]'), E'\\n', '/')", .result = "[/    1,/    2/]"},
    {0},
};
// clang-format on
