#include "lake/delta/partition_values.h"

#include "base/code_point.h"
#include "base/transient.h"
#include "lake/document.h"
#include "vector/json/scan.h"
#include "vector/text/text_format.h"

enum { SPELT_BYTE_LENGTH = 6 }; // As in \u00FF.

// As json_unquote, but a NUL is a byte like any other.
static TextCursor unquote_bytes(TextCursor string, char *out) {
    char *next = out;
    for (TextCursor rest = json_contents(string); !cursor_done(&rest);) {
        if (*rest.at == '\\')
            next += code_point_write((uint32_t)json_take_escape(&rest), next);
        else
            *next++ = *rest.at++;
    }
    return (TextCursor){out, next};
}

static bool is_spelt_out(TextCursor text) {
    for (; cursor_left(&text) >= SPELT_BYTE_LENGTH; text.at += SPELT_BYTE_LENGTH) {
        TextCursor escape = text;
        TRY(memcmp(text.at, "\\u00", 4) == 0 && json_take_escape(&escape) != JSON_NOT_AN_ESCAPE);
    }
    return cursor_done(&text);
}

// Spark writes the bytes as they are. delta-rs spells each as an escape, and escapes that again.
static bool read_bytes(TextCursor string, Arena *arena, String *out, Error *err) {
    char *bytes = arena_bytes(arena, cursor_left(&string), err);
    TRY(bytes);
    TextCursor text = unquote_bytes(string, bytes);
    size_t length = cursor_left(&text);
    if (is_spelt_out(text))
        for (length = 0; !cursor_done(&text); length++)
            bytes[length] = (char)json_take_escape(&text);
    *out = string_make(bytes, length);
    return true;
}

// A timestamp without a zone was in that of its writer, which nothing records. It is taken for UTC.
static bool read_value(Type type, TextCursor json, Arena *arena, Value *out, Error *err) {
    *out = value_null(type);
    if (json_kind(json) == JSON_NULL || json_is_text(json, cursor_over(""))) return true;
    if (!type_is_text(type) && json_is_text(json, cursor_over("__HIVE_DEFAULT_PARTITION__")))
        return true;
    out->is_null = false;
    if (json_kind(json) == JSON_STRING) {
        if (type.id == TYPE_BYTEA) return read_bytes(json, arena, &out->as.string, err);
        TRY(json_unquote(json, arena, &json, err));
    }
    return text_parse(type, json.at, cursor_left(&json), NULL, arena, &out->as, err);
}

static bool is_name_in_any_case(TextCursor key, const char *name) {
    TextCursor text = json_contents(key);
    for (; !cursor_done(&text) && *name; text.at++, name++)
        TRY(ascii_lower(*text.at) == ascii_lower(*name));
    return cursor_done(&text) && !*name;
}

static TextCursor find_value(TextCursor json, const char *name) {
    TextCursor found = cursor_over("null");
    if (json_kind(json) != JSON_OBJECT || json_member(json, cursor_over(name), true, &found))
        return found;
    for (JsonItems items = json_items(json); json_next(&items);)
        if (is_name_in_any_case(items.key, name)) return items.value;
    return found;
}

bool delta_read_partition(const DeltaSchema *schema, TextCursor json, Arena *arena,
                          const FileConstant **out, Error *err) {
    FileConstant *constants = arena_array(arena, schema->partition_count, sizeof *constants, err);
    TRY(*out = constants);
    for (uint32_t i = 0; i < schema->partition_count; i++) {
        const ListedColumn *column = &schema->columns[schema->partition[i]];
        const PhysicalPath *path = column->details;
        constants[i].column = schema->partition[i];
        if (read_value(column->type, find_value(json, path->name), arena, &constants[i].value, err))
            continue;
        TRY(!error_is_transient(err));
        error_context(err, "partition column \"%s\"", column->name);
        return document_fail_as_damage(err);
    }
    return true;
}
