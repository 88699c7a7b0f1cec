// A jsonb as a whole: from text, as an order key, and as a number or a boolean.
#include "vector/json/json.h"

#include "base/big_endian.h"
#include "vector/json/scan.h"
#include "vector/text/number_text.h"
#include "vector/text/text_format.h"
#include "vector/vector.h"

bool json_check_length(size_t length, Error *err) {
    return length <= STRING_MAX_BYTES ||
           FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "JSON value is longer than 1 GiB");
}

bool jsonb_parse(const char *text, size_t length, Arena *arena, String *out, Error *err) {
    // Most values fit, with the room that sorting their keys takes, and leave no waste in `arena`.
    char local[4 * KIB];
    Buffer buffer = {.data = local, .capacity = sizeof local, .arena = arena};
    TRY(jsonb_append(text, length, &buffer, err) && json_check_length(buffer.length, err));
    *out = string_make(buffer.data, buffer.length);
    return buffer.data != local || string_keep(out, arena, err);
}

// ---- Order keys. A value's kind comes first, then a container's count, and then its contents.

// A jsonb has no zero byte, and each of its escapes stands for one byte.
static void append_string_key(TextCursor string, Buffer *out) {
    TextCursor rest = json_contents(string);
    while (!cursor_done(&rest)) {
        const char *escape = memchr(rest.at, '\\', cursor_left(&rest));
        TextCursor plain = {rest.at, escape ? escape : rest.end};
        buffer_append_cursor(out, plain);
        rest.at = plain.end;
        if (escape) buffer_append_char(out, (char)json_take_escape(&rest));
    }
    buffer_append_char(out, '\0');
}

static void append_number_key(TextCursor text, Buffer *out) {
    JsonbNumber number = jsonb_number(text);
    buffer_append_char(out, (char)(number.sign + 1));
    size_t start = out->length;
    buffer_append_be32(out, (uint32_t)cursor_left(&number.whole));
    buffer_append_cursor(out, number.whole);
    buffer_append_cursor(out, number.fraction);
    buffer_append_char(out, '\0');
    for (size_t i = start; number.sign < 0 && i < out->length; i++)
        out->data[i] = (char)~out->data[i];
}

static void append_key(TextCursor value, Buffer *out) {
    JsonKind kind = json_kind(value);
    buffer_append_char(out, (char)(kind + 1));
    switch (kind) {
    case JSON_NULL: break;
    case JSON_STRING: append_string_key(value, out); break;
    case JSON_NUMBER: append_number_key(value, out); break;
    case JSON_BOOLEAN: buffer_append_char(out, *value.at); break;
    case JSON_ARRAY:
    case JSON_OBJECT:
        buffer_append_be32(out, json_count(value));
        for (JsonItems items = json_items(value); json_next(&items);) {
            if (items.has_keys) append_string_key(items.key, out);
            append_key(items.value, out);
        }
    }
}

void jsonb_order_key_append(const String *jsonb, Buffer *out) {
    TextCursor value = string_cursor(jsonb);
    // PostgreSQL puts an empty array before everything, unless it lies within another value.
    if (cursor_is_word(value, "[]"))
        buffer_append_char(out, '\0');
    else
        append_key(value, out);
}

// ---- Casts

bool json_round(TextCursor number, Type type, Datum *out, Error *err) {
    Int128 rounded;
    char digits[TEXT_FIXED_MAX_BYTES];
    if (!numeric_parse(type_numeric(NUMERIC_MAX_DIGITS, 0), number, &rounded, err) ||
        !integer_parse(type, (TextCursor){digits, numeric_write(digits, rounded, 0)}, &rounded,
                       err))
        return FAIL(err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE, "%s out of range",
                    type_id_name(type.id));
    *out = value_integer(type, rounded).as;
    return true;
}

bool jsonb_to_scalar(const String *jsonb, Type type, Arena *arena, Datum *out, Error *err) {
    TextCursor value = string_cursor(jsonb);
    JsonKind kind = json_kind(value);
    if (kind != (type.id == TYPE_BOOL ? JSON_BOOLEAN : JSON_NUMBER))
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "cannot cast jsonb %s to type %s",
                    kind == JSON_NUMBER ? "numeric" : json_kind_name(kind), type_id_name(type.id));
    if (type_is_integer(type)) return json_round(value, type, out, err);
    return text_parse(type, value.at, cursor_left(&value), NULL, arena, out, err);
}
