// Splits text into lists, and joins lists into text.
#include "base/utf8.h"
#include "expr/functions/hooks.h"
#include "expr/functions/nested/build.h"
#include "expr/functions/nested/list_call.h"
#include "expr/functions/text/characters.h"
#include "expr/functions/text_result.h"
#include "vector/text/text_format.h"

enum { ARG_VALUE, ARG_DELIMITER, ARG_NULL_TEXT };

// PostgreSQL splits into characters at a NULL, and not at all at ''. DuckDB does the reverse, and
// finds one part in an empty text.
enum { AS_POSTGRES, AS_DUCKDB };

static const String *optional_text(const Call *call, size_t arg, size_t row) {
    return arg < call->arg_count ? call_datum(call, arg, row) : NULL;
}

static void add_part(const char *text, const char *end, const String *null_text, ListBuilder *out) {
    String part = string_make(text, (size_t)(end - text));
    list_builder_add(out, null_text && string_equal(&part, null_text) ? NULL : &part);
}

static const char *find_delimiter(const char *at, const char *end, const String *delimiter) {
    const char *text = string_text(delimiter);
    size_t length = (size_t)(end - at);
    if (delimiter->length == 1) return memchr(at, text[0], length);
    return memmem(at, length, text, delimiter->length);
}

static bool split_list(const Call *call, size_t row, ListBuilder *out) {
    const String *text = call_datum(call, ARG_VALUE, row);
    if (!text) return call_set_null(call, row);
    const String *delimiter = call_datum(call, ARG_DELIMITER, row);
    const String *null_text = optional_text(call, ARG_NULL_TEXT, row);
    bool is_duckdb = call_variant(call) == AS_DUCKDB;
    if (text->length == 0 && !is_duckdb) return true;

    const char *at = string_text(text);
    const char *end = at + text->length;
    if (delimiter && delimiter->length > 0) {
        for (const char *next; (next = find_delimiter(at, end, delimiter));
             at = next + delimiter->length)
            add_part(at, next, null_text, out);
    } else if (is_duckdb == (delimiter != NULL)) {
        for (const char *next = at + 1; next < end; next++) {
            if (utf8_is_continuation(*next)) continue;
            add_part(at, next, null_text, out);
            at = next;
        }
    }
    add_part(at, end, null_text, out);
    return true;
}
LIST_KERNEL(split)

static bool join_row(const Call *call, size_t row, Buffer *out) {
    Type type = type_element(call->args[ARG_VALUE].type);
    PackedList list = call_list(call, ARG_VALUE, row);
    const String *null_text = optional_text(call, ARG_NULL_TEXT, row);
    bool is_first = true;
    for (uint32_t i = 0; i < list.count && out->length <= STRING_MAX_BYTES; i++) {
        Datum element;
        bool is_valid = packed_list_get(&list, i, &element);
        if (!is_valid && !null_text) continue;
        if (!is_first) append_string(out, call_string(call, ARG_DELIMITER, row));
        is_first = false;
        if (is_valid)
            text_format(type, &element, call_style(call), out);
        else
            append_string(out, null_text);
    }
    return true;
}

static bool join(const Call *call) {
    TRY(call_null_where_arg_is(call, ARG_VALUE) && call_null_where_arg_is(call, ARG_DELIMITER));
    return call_write_each_row(call, join_row);
}

static bool bind_join(BIND_PARAMETERS) {
    UNUSED(result);
    return (args[ARG_VALUE] = build_innermost_list(builder, args[ARG_VALUE])) != NULL;
}

// clang-format off
const Function list_text_functions[] = {
    {.name = "array_to_string",
     .signature = "(list array, delimiter text, null_text text = NULL) -> text", .kernel = join,
     .flags = FUNCTION_HANDLES_NULLS | FUNCTION_CAN_FAIL, .bind = bind_join,
     .doc = "Joins the text of the elements. NULLs are left out unless there is a `null_text`.",
     .example = "array_to_string(ARRAY[1, NULL, 3], '-', '?')", .result = "1-?-3"},
    {.name = "string_to_array",
     .signature = "(s text, delimiter text, null_text text = NULL) -> text[]", .kernel = split,
     .flags = FUNCTION_HANDLES_NULLS,
     .doc = "Splits `s` at each delimiter, or into characters if that is NULL. A part that equals "
            "`null_text` becomes NULL.",
     .example = "string_to_array('a,,b', ',', '')", .result = "{a,NULL,b}"},
    {.name = "string_to_table",
     .signature = "(s text, delimiter text, null_text text = NULL) -> text[]", .kernel = split,
     .flags = FUNCTION_HANDLES_NULLS | FUNCTION_RETURNS_SET,
     .doc = "A row for each element that `string_to_array` gives.",
     .example = "string_to_table('a', ',')", .result = "a"},
    {.name = "string_split", .signature = "(s text, delimiter text) -> text[]", .kernel = split,
     .variant = AS_DUCKDB, .flags = FUNCTION_HANDLES_NULLS,
     .doc = "Splits `s` at each delimiter, or into characters if that is empty.",
     .example = "string_split('a b', ' ')", .result = "{a,b}"},
    {.name = "str_split", .alias_of = "string_split"},
    {0},
};
// clang-format on
