#include "vector/json/value.h"

#include "base/cancel_watch.h"
#include "vector/map_keys.h"
#include "vector/packed.h"
#include "vector/text/text_format.h"

// ---- Writing

// ISO 8601: a T before the time, and minutes in the zone's offset.
static void write_timestamp(TypeId id, TextCursor text, Buffer *out) {
    const char *space = memchr(text.at, ' ', cursor_left(&text));
    if (space) {
        const char *era = text.end[-1] == 'C' ? text.end - strlen(" BC") : text.end;
        buffer_append_cursor(out, (TextCursor){text.at, space});
        buffer_append_char(out, 'T');
        buffer_append_cursor(out, (TextCursor){space + 1, era});
        if (id == TYPE_TIMESTAMPTZ && era[-3] != ':') buffer_append_text(out, ":00");
        text.at = era;
    }
    buffer_append_cursor(out, text);
}

static bool write_scalar(const JsonWriter *writer, Type type, const void *datum, bool is_key) {
    Buffer *out = writer->out;
    char local[2 * TEXT_FIXED_MAX_BYTES];
    Buffer printed = {.data = local, .capacity = sizeof local, .arena = out->arena};
    if (type_is_text(type)) {
        json_quote(string_cursor(datum), out);
        return true;
    }
    TextStyle style = *text_style_or_default(writer->style);
    style.dates = DATES_ISO;
    if (type.id == TYPE_BOOL)
        buffer_append_text(&printed, *(const uint8_t *)datum ? "true" : "false");
    else
        text_format(type, datum, &style, &printed);
    TRY(buffer_check(&printed, writer->err));

    TextCursor text = {printed.data, printed.data + printed.length};
    bool is_finite_number = type_is_number(type) && ascii_is_digit(text.end[-1]);
    if (!is_key && (is_finite_number || type.id == TYPE_BOOL)) {
        buffer_append_cursor(out, text);
    } else if (type_is_timestamp(type)) {
        buffer_append_char(out, '"');
        write_timestamp(type.id, text, out);
        buffer_append_char(out, '"');
    } else {
        json_quote(text, out);
    }
    return true;
}

bool json_write_key(const JsonWriter *writer, Type type, const void *datum) {
    if (type_is_nested(type) || type_is_json(type))
        return FAIL(writer->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "key value must be scalar, not array, composite, or json");
    TRY(write_scalar(writer, type, datum, true));
    buffer_append_text(writer->out, writer->colon);
    return true;
}

static bool write_inner(const JsonWriter *writer, Type type, bool is_valid, const Datum *datum) {
    JsonWriter inner = *writer;
    inner.comma = ",";
    inner.colon = ":";
    return json_write(&inner, type, is_valid ? datum : NULL);
}

static bool write_field(const JsonWriter *writer, Type type, const String *record, uint32_t index) {
    PackedField field = packed_field(type, index);
    Datum datum;
    bool is_valid = packed_field_get(&field, record, &datum);
    return write_inner(writer, type.children[index].type, is_valid, &datum);
}

static bool write_entry(const JsonWriter *writer, Type type, const String *entry) {
    PackedField field = packed_field(type, 0);
    Datum key;
    if (!packed_field_get(&field, entry, &key))
        return FAIL(writer->err, SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                    "null value not allowed for object key");
    return json_write_key(writer, type.children[0].type, &key) &&
           write_field(writer, type, entry, 1);
}

static bool write_list(const JsonWriter *writer, Type type, const String *value) {
    bool is_map = type.id == TYPE_MAP;
    Type element = type_element(type);
    PackedList list = packed_list(value, packed_width(element));
    buffer_append_char(writer->out, is_map ? '{' : '[');
    for (uint32_t i = 0; i < list.count; i++) {
        TRY(cancel_check_at(i, writer->err));
        if (i > 0) buffer_append_text(writer->out, writer->comma);
        Datum datum;
        bool is_valid = packed_list_get(&list, i, &datum);
        TRY(is_map ? write_entry(writer, element, &datum.string)
                   : write_inner(writer, element, is_valid, &datum));
    }
    buffer_append_char(writer->out, is_map ? '}' : ']');
    return true;
}

static bool write_struct(const JsonWriter *writer, Type type, const String *value) {
    buffer_append_char(writer->out, '{');
    for (uint32_t i = 0; i < type.child_count; i++) {
        if (i > 0) buffer_append_text(writer->out, writer->comma);
        json_quote(cursor_over(type.children[i].name), writer->out);
        buffer_append_text(writer->out, writer->colon);
        TRY(write_field(writer, type, value, i));
    }
    buffer_append_char(writer->out, '}');
    return true;
}

bool json_write(const JsonWriter *writer, Type type, const void *datum) {
    if (!datum || type_is_json(type)) {
        buffer_append_cursor(writer->out, datum ? string_cursor(datum) : cursor_over("null"));
        return true;
    }
    if (type.id == TYPE_STRUCT) return write_struct(writer, type, datum);
    if (type_is_nested(type)) return write_list(writer, type, datum);
    return write_scalar(writer, type, datum, false);
}

// ---- Reading

static bool read_list(Type type, TextCursor array, const TextStyle *style, Arena *arena,
                      String *out, Error *err) {
    if (json_kind(array) != JSON_ARRAY)
        return FAIL(err, SQLSTATE_INVALID_TEXT_REPRESENTATION, "expected JSON array");
    ListBuilder builder = list_builder_new(type_element(type), arena);
    for (JsonItems items = json_items(array); json_next(&items);) {
        Datum element;
        bool is_null = json_kind(items.value) == JSON_NULL;
        if (!is_null) TRY(json_read(type_element(type), items.value, style, arena, &element, err));
        list_builder_add(&builder, is_null ? NULL : &element);
    }
    return list_builder_finish(&builder, arena, out, err);
}

static bool read_struct(Type type, TextCursor object, const TextStyle *style, Arena *arena,
                        String *out, Error *err) {
    if (json_kind(object) != JSON_OBJECT)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "cannot make a record from a JSON %s",
                    json_kind_name(json_kind(object)));
    Datum *datums = arena_array(arena, type.child_count, sizeof *datums, err);
    const void **fields = (const void **)arena_array(arena, type.child_count, sizeof *fields, err);
    TRY(datums && fields);
    for (uint32_t i = 0; i < type.child_count; i++) {
        const Field *field = &type.children[i];
        TextCursor value;
        if (!json_member(object, cursor_over(field->name), false, &value)) continue;
        if (json_kind(value) == JSON_NULL) continue;
        TRY(json_read(field->type, value, style, arena, &datums[i], err));
        fields[i] = &datums[i];
    }
    return packed_struct_make(type, fields, arena, out, err);
}

static bool read_map(Type type, TextCursor object, const TextStyle *style, Arena *arena,
                     String *out, Error *err) {
    if (json_kind(object) != JSON_OBJECT)
        return FAIL(err, SQLSTATE_INVALID_TEXT_REPRESENTATION, "expected JSON object");
    Type entry = type_element(type);
    ListBuilder builder = list_builder_new(entry, arena);
    for (JsonItems items = json_items(object); json_next(&items);) {
        Datum key, value;
        String packed;
        bool is_null = json_kind(items.value) == JSON_NULL;
        TRY(json_read(entry.children[0].type, items.key, style, arena, &key, err));
        if (!is_null)
            TRY(json_read(entry.children[1].type, items.value, style, arena, &value, err));
        const void *pair[] = {&key, is_null ? NULL : &value};
        TRY(packed_struct_make(entry, pair, arena, &packed, err));
        list_builder_add(&builder, &packed);
    }
    return list_builder_finish(&builder, arena, out, err) && map_check_keys(type, out, arena, err);
}

bool json_read(Type type, TextCursor value, const TextStyle *style, Arena *arena, Datum *out,
               Error *err) {
    if (json_kind(value) == JSON_STRING && !type_is_json(type)) {
        TRY(json_unquote(value, arena, &value, err));
    } else if (type.id == TYPE_LIST) {
        return read_list(type, value, style, arena, &out->string, err);
    } else if (type.id == TYPE_STRUCT) {
        return read_struct(type, value, style, arena, &out->string, err);
    } else if (type.id == TYPE_MAP) {
        return read_map(type, value, style, arena, &out->string, err);
    }
    return text_parse(type, value.at, cursor_left(&value), style, arena, out, err);
}
